use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use crate::batch;
use crate::failure::{Result, Status};
use crate::output::summary::Summary;
use crate::output::terminal::{self, BOLD, DIM, PLAIN};
use crate::project::{files, vetted};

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

#[derive(Serialize)]
struct Listed {
    file: String,
    entries: Vec<Summary>,
}

impl List {
    pub(crate) fn run(self) -> Result<Status> {
        let mut all = Vec::new();
        let status = batch::each(files::cassettes(&self.paths)?, listed, |_, listed| {
            if self.json {
                all.push(listed?);
            } else {
                print(&listed?)?;
            }
            Ok(Status::Success)
        });
        if self.json {
            terminal::text(terminal::to_json(&all)?)?;
        }
        Ok(status)
    }
}

fn listed(path: &Path) -> Result<Listed> {
    let entries = vetted::load(path)?
        .entries()
        .iter()
        .map(Summary::of)
        .collect();
    Ok(Listed {
        file: path.display().to_string(),
        entries,
    })
}

fn print(Listed { file, entries }: &Listed) -> Result<()> {
    terminal::line(&[
        (BOLD, file),
        (PLAIN, "  "),
        (DIM, &terminal::counted(entries.len(), "call")),
    ])?;
    entries.iter().try_for_each(|entry| {
        let (style, outcome) = entry.outcome();
        let call = format!("  {}  ", entry.call());
        terminal::line(&[
            (PLAIN, "  "),
            (style, &format!("{outcome:3}")),
            (PLAIN, &call),
            (DIM, &entry.size()),
        ])
    })
}
