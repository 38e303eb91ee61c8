//! `cargo cassette list`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use crate::batch;
use crate::failure::{Result, Status};
use crate::output::summary::{ACCEPTED, EntrySummary};
use crate::output::terminal::{self, BOLD, DIM, PLAIN, YELLOW};
use crate::project::files;

const EXAMPLES: &str = "\
Examples:
  cargo cassette list
  cargo cassette list --json tests/cassettes/github";

/// List cassettes and the calls that they hold
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct List {
    /// Cassettes, or folders of them [default: the current package's]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One cassette and its calls.
#[derive(Serialize)]
struct Listing {
    file: String,
    entries: Vec<EntrySummary>,
}

impl List {
    pub(crate) fn run(self) -> Result<Status> {
        let mut all = Vec::new();
        let status = batch::each(files::cassettes(&self.paths)?, listing, |_, listing| {
            if self.json {
                all.push(listing?);
            } else {
                print(&listing?)?;
            }
            Ok(Status::Success)
        });
        if self.json {
            terminal::text(terminal::to_json(&all)?)?;
        }
        Ok(status)
    }
}

fn listing(path: &Path) -> Result<Listing> {
    let entries = files::load_vetted(path)?
        .entries()
        .iter()
        .map(EntrySummary::of)
        .collect();
    Ok(Listing {
        file: path.display().to_string(),
        entries,
    })
}

fn print(Listing { file, entries }: &Listing) -> Result<()> {
    terminal::line(&[
        (BOLD, file),
        (PLAIN, "  "),
        (DIM, &terminal::counted(entries.len(), "call")),
    ])?;
    entries.iter().try_for_each(|entry| {
        let (style, outcome) = entry.outcome();
        let mark = if entry.accepted {
            format!(" {ACCEPTED}")
        } else {
            String::new()
        };
        let call = format!("  {}  ", entry.call());
        terminal::line(&[
            (PLAIN, "  "),
            (style, &format!("{outcome:3}")),
            (PLAIN, &call),
            (DIM, &entry.size()),
            (YELLOW, &mark),
        ])
    })
}
