//! `cargo cassette trust`.

use std::ffi::OsString;

use clap::Args;

use crate::failure::{Result, Status};
use crate::{program, trust};

const EXAMPLES: &str = "\
Examples:
  RECORD=1 cargo cassette trust -- cargo test
  cargo cassette trust -- cargo nextest run
  cargo cassette trust -- cargo cassette faults";

/// Run tests whose clients have their roots built in, as ureq and minreq do
///
/// What the command builds with Cargo gets one more root in webpki-roots: that of an authority whose
/// key is made on this machine. The key and all that is built stay in target/cassette-trust, so
/// other builds and Cargo.lock don't change.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Trust {
    /// The command that builds and runs the tests
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Trust {
    pub(crate) fn run(self) -> Result<Status> {
        let mut command = program::command(&self.command);
        if !trust::is_on() {
            trust::turn_on(&mut command)?;
        }
        program::hand_over(command)
    }
}
