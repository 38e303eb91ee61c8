//! The command line.

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    check, completions, diff, exec, export, faults, import, list, prune, review, scrub, serve,
    show, trust,
};
use crate::failure::{Result, Status};

const AFTER_HELP: &str = "\
Examples:
  RECORD=1 cargo cassette exec api.json -- curl https://example.com/
  cargo cassette serve api.json
  cargo cassette check

Environment:
  RECORD        replay (the default), 1 or record, auto, verify or live; read by serve and exec
  CASSETTE_DIR  where a package keeps its cassettes, instead of tests/cassettes
  NO_COLOR      turns colour off

Exit codes:
  0 success, 1 findings (a miss, a secret, a difference, a bad file), 2 misuse";

/// Serve, check, import and maintain cassettes
#[derive(Debug, Parser)]
#[command(name = "cargo-cassette", bin_name = "cargo cassette", version, after_help = AFTER_HELP)]
enum Command {
    Serve(serve::Serve),
    Exec(exec::Exec),
    List(list::List),
    Show(show::Show),
    Diff(diff::Diff),
    Review(review::Review),
    Check(check::Check),
    Scrub(scrub::Scrub),
    Prune(prune::Prune),
    Faults(Box<faults::Faults>),
    Trust(trust::Trust),
    Import(import::Import),
    Export(export::Export),
    Completions(completions::Completions),
}

/// Does what the arguments of this process ask for.
pub(crate) fn run() -> Result<Status> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    match arguments.get(1).map(|first| first.to_string_lossy()) {
        // Cargo passes a subcommand its own name first.
        Some(first) if first == "cassette" => drop(arguments.remove(1)),
        // It passes a wrapper of rustc the compiler first.
        Some(first) if crate::trust::is_on() && !Command::may_start_with(&first) => {
            return crate::trust::compile(arguments.split_off(1));
        }
        _ => {}
    }
    Command::parse_from(arguments).run()
}

impl Command {
    fn may_start_with(word: &str) -> bool {
        word.starts_with('-') || word == "help" || Self::has_subcommand(word)
    }

    fn run(self) -> Result<Status> {
        match self {
            Self::Serve(command) => command.run(),
            Self::Exec(command) => command.run(),
            Self::List(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Review(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Scrub(command) => command.run(),
            Self::Prune(command) => command.run(),
            Self::Faults(command) => command.run(),
            Self::Trust(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Completions(command) => command.run(Self::command()),
        }
    }
}
