use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use crate::batch;
use crate::failure::{Failure, Result, Status};
use crate::output::terminal::{self, BOLD, PLAIN, counted};
use crate::project::files;

const EXAMPLES: &str = "\
Examples:
  cargo cassette check
  cargo cassette check --json tests/cassettes/login.json";

/// Check that cassettes load and hold no secret, hand edits included
///
/// For CI and pre-commit hooks. Exits with 1 if it finds anything, and never prints a secret.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Check {
    /// Cassettes, or folders of them [default: the current package's]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    files: usize,
    findings: Vec<Problem>,
}

#[derive(Serialize)]
struct Problem {
    file: String,
    line: Option<usize>,
    /// `secret`, or `unreadable` for a file that could not be checked.
    kind: &'static str,
    place: Option<String>,
    message: String,
}

impl Check {
    pub(crate) fn run(self) -> Result<Status> {
        let mut report = Report::default();
        let status = batch::each(files::cassettes(&self.paths)?, secrets, |path, checked| {
            report.files += 1;
            let (status, problems) = match checked {
                Ok(problems) => (
                    if problems.is_empty() {
                        Status::Success
                    } else {
                        Status::Findings
                    },
                    problems,
                ),
                Err(failure) => (failure.status, vec![unreadable(path, failure)]),
            };
            if !self.json {
                problems.iter().try_for_each(print)?;
            }
            report.findings.extend(problems);
            Ok(status)
        });
        if self.json {
            terminal::text(terminal::to_json(&report)?)?;
        } else {
            let (files, findings) = (
                counted(report.files, "file"),
                counted(report.findings.len(), "finding"),
            );
            terminal::text(format!("checked {files}: {findings}"))?;
        }
        Ok(status)
    }
}

fn secrets(path: &Path) -> Result<Vec<Problem>> {
    let cassette = files::load(path)?;
    let problems = cassette
        .check(&files::settings_for(path)?)
        .into_iter()
        .map(|finding| Problem {
            file: path.display().to_string(),
            line: cassette
                .entries()
                .get(finding.entry())
                .and_then(|entry| entry.line()),
            kind: "secret",
            place: Some(finding.place().to_owned()),
            message: finding.to_string(),
        });
    Ok(problems.collect())
}

fn unreadable(path: &Path, Failure { message, .. }: Failure) -> Problem {
    let file = path.display().to_string();
    // The runtime gives the place as text only: `FILE, line N: cause`.
    let (line, cause) = match message
        .strip_prefix(&file)
        .and_then(|rest| rest.split_once(": "))
    {
        Some((place, cause)) => (
            place
                .strip_prefix(", line ")
                .and_then(|line| line.parse().ok()),
            cause,
        ),
        None => (None, &*message),
    };
    Problem {
        file,
        line,
        kind: "unreadable",
        place: None,
        message: cause.to_owned(),
    }
}

fn print(problem: &Problem) -> Result<()> {
    let place = format!(
        "{}{}: ",
        problem.file,
        problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default()
    );
    let mut lines = problem.message.lines();
    terminal::line(&[(BOLD, &place), (PLAIN, lines.next().unwrap_or_default())])?;
    lines.try_for_each(|line| terminal::line(&[(PLAIN, "  "), (PLAIN, line)]))
}
