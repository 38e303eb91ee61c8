//! The command line.

use clap::{CommandFactory, Parser};

use crate::commands::{
    check, completions, diff, exec, export, faults, import, list, prune, scrub, serve, show,
};
use crate::failure::{Result, Status};

const AFTER_HELP: &str = "\
Examples:
  RECORD=1 cargo cassette exec api.json -- curl https://example.com/
  cargo cassette serve api.json
  cargo cassette check

Environment:
  RECORD        replay (the default), 1 or record, auto, or verify; read by serve and exec
  CASSETTE_DIR  where a package keeps its cassettes, instead of tests/cassettes
  NO_COLOR      turns colour off

Exit codes:
  0 success, 1 findings (a miss, a secret, a difference, a bad file), 2 misuse";

/// Serve, check, import and maintain cassettes
#[derive(Debug, Parser)]
#[command(name = "cargo-cassette", bin_name = "cargo cassette", version, after_help = AFTER_HELP)]
pub(crate) enum Command {
    Serve(serve::Serve),
    Exec(exec::Exec),
    List(list::List),
    Show(show::Show),
    Diff(diff::Diff),
    Check(check::Check),
    Scrub(scrub::Scrub),
    Prune(prune::Prune),
    Faults(Box<faults::Faults>),
    Import(import::Import),
    Export(export::Export),
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn from_env() -> Self {
        let mut arguments: Vec<_> = std::env::args_os().collect();
        // Cargo passes a subcommand its own name first.
        if arguments.get(1).is_some_and(|first| first == "cassette") {
            arguments.remove(1);
        }
        Self::parse_from(arguments)
    }

    pub(crate) fn run(self) -> Result<Status> {
        match self {
            Self::Serve(command) => command.run(),
            Self::Exec(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Scrub(command) => command.run(),
            Self::Prune(command) => command.run(),
            Self::Faults(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Completions(command) => command.run(Self::command()),
        }
    }
}
