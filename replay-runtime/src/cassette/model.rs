//! A cassette as plain data.

use super::entry::Entry;
use crate::settings::Summary;

/// The recorded calls of one test.
#[derive(Clone, Debug, Default)]
pub struct Cassette {
    pub(crate) entries: Vec<Entry>,
    pub(crate) policy: Summary,
    /// It came from a recording, which has scanned it.
    pub(super) is_scanned: bool,
}

impl Cassette {
    /// The calls, in the order they began.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

impl PartialEq for Cassette {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries && self.policy == other.policy
    }
}

impl Eq for Cassette {}
