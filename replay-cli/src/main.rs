//! `cargo cassette`: serve, check, import and maintain the cassettes of `replay-runtime`.

mod batch;
mod cli;
mod coding;
mod commands;
mod document;
mod failure;
mod formats;
mod output;
mod project;
mod session;
mod signals;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::Command::from_env()
        .run()
        .unwrap_or_else(|failure| failure.report())
        .into()
}
