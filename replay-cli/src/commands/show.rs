//! `cargo cassette show`.

use std::path::PathBuf;

use bytes::Bytes;
use clap::Args;
use replay_runtime::{Entry, Headers};

use crate::failure::{Result, Status};
use crate::output::readable;
use crate::output::summary::EntrySummary;
use crate::output::terminal::{self, BOLD, DIM, PLAIN, RED};
use crate::project::files;
use crate::stored_body;

const EXAMPLES: &str = "\
Examples:
  cargo cassette show tests/cassettes/github/latest_release.json | less";

/// Print each request and response of a cassette, with decoded bodies
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Show {
    /// The cassette
    file: PathBuf,
}

impl Show {
    pub(crate) fn run(self) -> Result<Status> {
        files::load_vetted(&self.file)?
            .entries()
            .iter()
            .try_for_each(print_entry)?;
        Ok(Status::Success)
    }
}

fn print_entry(entry: &Entry) -> Result<()> {
    let summary = EntrySummary::of(entry);
    let response = entry.response();
    terminal::line(&[(BOLD, "> "), (BOLD, &summary.call())])?;
    if let Some(request) = entry.request() {
        print_headers("> ", request.headers())?;
        print_body(request.headers(), std::slice::from_ref(request.body()))?;
    }
    let (style, outcome) = summary.outcome();
    terminal::line(&[
        (BOLD, "< "),
        (style.bold(), &outcome),
        (PLAIN, "  "),
        (DIM, &summary.size()),
    ])?;
    print_headers("< ", response.headers())?;
    if stored_body::declares_compression(response.headers()) {
        print_body(response.headers(), &[response.body()])?;
    } else {
        print_body(response.headers(), response.chunks())?;
    }
    print_headers("< trailer ", response.trailers())?;
    if let Some(error) = response.error() {
        terminal::line(&[(RED, &format!("< error: {error}"))])?;
    }
    terminal::line(&[])
}

fn print_headers(prefix: &str, headers: &Headers) -> Result<()> {
    headers.iter().try_for_each(|(name, value)| {
        terminal::line(&[
            (DIM, &format!("{prefix}{name}: ")),
            (PLAIN, &String::from_utf8_lossy(value)),
        ])
    })
}

/// Indented, so that no line of a body can pose as a header or a call.
fn print_body(headers: &Headers, chunks: &[Bytes]) -> Result<()> {
    let indent = |line: &str| match line {
        "" => String::new(),
        _ => format!("    {line}"),
    };
    for chunk in chunks.iter().filter(|chunk| !chunk.is_empty()) {
        let lines: Vec<_> = readable::body(headers, chunk).lines().map(indent).collect();
        terminal::text(lines.join("\n"))?;
    }
    Ok(())
}
