//! What `#[cassette]` leaves in an executable, so that its tests can be known without running them.

use memchr::{memchr, memmem};

const END: u8 = 2;
const LONGEST_TEXT: usize = 4096;

/// A kind of text that the macro puts between a start of its own and the byte 2.
#[derive(Clone, Copy, Debug)]
pub enum Marker {
    /// The name of a test's cassette, or the test's path if it gives none.
    Cassette,
    /// The path of a test, starting with its crate.
    Test,
}

impl Marker {
    fn start(self) -> &'static str {
        match self {
            Self::Cassette => "\u{1}cassette-owner:",
            Self::Test => "\u{1}cassette-test:",
        }
    }

    /// The text of each such marker in an executable.
    pub fn find_in(self, executable: &[u8]) -> impl Iterator<Item = &str> {
        memmem::find_iter(executable, self.start()).filter_map(move |at| {
            let rest = &executable[at + self.start().len()..];
            let length = memchr(END, &rest[..rest.len().min(LONGEST_TEXT)])?;
            str::from_utf8(&rest[..length]).ok()
        })
    }

    /// The text inside one marker.
    pub(super) fn unwrap(self, marked: &str) -> &str {
        marked
            .trim_start_matches(self.start())
            .trim_end_matches(char::from(END))
    }
}
