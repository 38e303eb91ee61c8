//! `cargo cassette show`.

use std::path::PathBuf;

use clap::Args;

use crate::failure::{Result, Status};
use crate::output::page::Layout;
use crate::project::files;
use crate::transcript::calls;

const EXAMPLES: &str = "\
Examples:
  cargo cassette show tests/cassettes/github/latest_release.json | less
  cargo cassette show --markdown tests/cassettes/agent/books_a_trip.json";

/// Print a cassette as a transcript
///
/// A stream is printed as its joined text, a chat's history only where it grows, and SQL as SQL.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Show {
    /// The cassette
    file: PathBuf,
    #[command(flatten)]
    layout: Layout,
}

impl Show {
    pub(crate) fn run(self) -> Result<Status> {
        let lines = calls::of(&files::load_vetted(&self.file)?, self.layout.full);
        let title = self.file.display().to_string();
        self.layout
            .print(self.layout.markdown.then_some(&title), "text", &lines)?;
        Ok(Status::Success)
    }
}
