//! `cargo cassette export`.

use std::fs;
use std::path::PathBuf;

use clap::Args;

use crate::failure::{Failure, Result, Status};
use crate::formats::har;
use crate::output::terminal::{self, counted};
use crate::project::files;

const EXAMPLES: &str = "\
Examples:
  cargo cassette export api.json --har > api.har
  cargo cassette export api.json --har -o api.har --force";

/// Write a cassette's HTTP calls as HAR, for a browser's network panel
///
/// Importing the result gives the same exchanges.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Export {
    /// The cassette
    file: PathBuf,
    /// Write HAR 1.2
    #[arg(long, required = true)]
    har: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

impl Export {
    pub(crate) fn run(self) -> Result<Status> {
        let cassette = files::load_vetted(&self.file)?;
        let entries = cassette.entries().iter().filter_map(|entry| {
            let request = entry
                .request()
                .filter(|request| request.protocol() == "http")?;
            Some(har::entry(request, entry.response()))
        });
        let entries: Vec<_> = entries.collect();
        let skipped = cassette.entries().len() - entries.len();
        if skipped > 0 {
            if entries.is_empty() {
                let cause = "nothing to export: each call is sealed or not HTTP";
                return Err(Failure::finding(cause).in_file(&self.file));
            }
            let calls = counted(skipped, "call");
            terminal::warning(format!("skipped {calls}: sealed or not HTTP"));
        }
        let json = terminal::to_json(&har::log(entries))?;
        match &self.output {
            Some(path) => {
                if !self.force {
                    files::refuse_overwrite(path)?;
                }
                fs::write(path, json + "\n").map_err(|error| Failure::io(path, &error))?;
            }
            None => terminal::text(json)?,
        }
        Ok(Status::Success)
    }
}
