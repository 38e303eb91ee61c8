//! `cargo cassette`: serve, check, import and maintain the cassettes of `replay-runtime`.

mod batch;
mod cli;
mod commands;
mod document;
mod failure;
mod formats;
mod limits;
mod output;
mod program;
mod project;
mod review;
mod session;
mod signals;
mod stored_body;
mod sweep;
mod transcript;
mod trust;

use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::run() {
        Ok(status) => status.into(),
        Err(failure) => {
            output::terminal::error(&failure);
            failure.status.into()
        }
    }
}
