//! `cargo cassette scrub`.

use std::path::{Path, PathBuf};

use clap::Args;
use replay_runtime::{Cassette, CassetteStore, FileStore, Finding};

use crate::batch;
use crate::failure::{Failure, Result, Status};
use crate::output::findings;
use crate::output::terminal::{self, GREEN, PLAIN, counted};
use crate::project::files;

const EXAMPLES: &str = "\
Examples:
  cargo cassette scrub
  cargo cassette scrub tests/cassettes/login.json";

/// Apply today's redaction and cassette.toml to old cassettes, offline
///
/// A cassette that needs no change is not written. A secret that was ever committed is still in the
/// repository's history: revoke it.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Scrub {
    /// Cassettes, or folders of them [default: the current package's]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Scrub {
    pub(crate) fn run(self) -> Result<Status> {
        let mut cassettes = files::cassettes(&self.paths)?;
        // A shared set-up is replaced along with the cassettes that name it.
        cassettes.retain(|file| {
            !file
                .as_ref()
                .is_ok_and(|path| replay_runtime::__cli::is_set_up_file(path))
        });
        let total = cassettes.len();
        let mut rewritten = 0;
        let status = batch::each(cassettes, scrub, |path, scrubbed| {
            if let Some((old, replaced)) = scrubbed? {
                findings::print_replaced(path, &replaced, |entry| {
                    old.entries().get(entry)?.line()
                })?;
                terminal::line(&[(GREEN, "rewrote "), (PLAIN, &path.display().to_string())])?;
                rewritten += 1;
            }
            Ok(Status::Success)
        });
        terminal::text(format!("rewrote {rewritten} of {}", counted(total, "file")))?;
        Ok(status)
    }
}

/// The old cassette and what was replaced in it, if the file had to change.
fn scrub(path: &Path) -> Result<Option<(Cassette, Vec<Finding>)>> {
    let old = files::load(path)?;
    let (new, replaced) = old
        .scrub(&files::settings_for(path)?)
        .map_err(|error| Failure::from(error).in_file(path))?;
    if new == old {
        return Ok(None);
    }
    FileStore::new(path).save(&new)?;
    Ok(Some((old, replaced)))
}
