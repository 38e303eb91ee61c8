//! `cargo cassette`: serve, check, import and maintain the cassettes of `replay-runtime`.

mod cli;
mod coding;
mod commands;
mod document;
mod failure;
mod files;
mod findings;
mod formats;
mod owners;
mod readable;
mod session;
mod signals;
mod summary;
mod terminal;
mod vetted;
mod workspace;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::Command::from_env().run().unwrap_or_else(|failure| failure.report()).into()
}
