//! `cargo cassette check`.

use std::path::{Path, PathBuf};

use clap::Args;
use replay_runtime::{__cli, Entry};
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

/// What `--json` prints.
#[derive(Default, Serialize)]
struct CheckReport {
    files: usize,
    findings: Vec<CheckFinding>,
}

/// A secret in a file, or the reason that the file could not be checked.
#[derive(Serialize)]
struct CheckFinding {
    file: String,
    line: Option<usize>,
    /// `secret`, or `unreadable` for a file that could not be checked.
    kind: &'static str,
    place: Option<String>,
    message: String,
}

impl Check {
    pub(crate) fn run(self) -> Result<Status> {
        let mut report = CheckReport::default();
        let status = batch::each(
            files::cassettes(&self.paths)?,
            findings_in,
            |path, checked| {
                report.files += 1;
                let (status, findings) = match checked {
                    Ok(findings) if findings.is_empty() => (Status::Success, findings),
                    Ok(findings) => (Status::Findings, findings),
                    Err(failure) => (failure.status, vec![unreadable(path, failure)]),
                };
                if !self.json {
                    findings.iter().try_for_each(print)?;
                }
                report.findings.extend(findings);
                Ok(status)
            },
        );
        if self.json {
            terminal::text(terminal::to_json(&report)?)?;
        } else {
            let files = counted(report.files, "file");
            let findings = counted(report.findings.len(), "finding");
            terminal::text(format!("checked {files}: {findings}"))?;
        }
        Ok(status)
    }
}

fn findings_in(path: &Path) -> Result<Vec<CheckFinding>> {
    let cassette = files::load(path)?;
    let settings = files::settings_for(path)?;
    let findings = cassette
        .check(&settings)
        .into_iter()
        .map(|finding| CheckFinding {
            file: path.display().to_string(),
            line: cassette
                .entries()
                .get(finding.entry())
                .and_then(Entry::line),
            kind: "secret",
            place: Some(finding.place().to_owned()),
            message: finding.to_string(),
        });
    let flaws = __cli::flaws(&cassette)
        .into_iter()
        .map(|(entry, problem)| CheckFinding {
            file: path.display().to_string(),
            line: cassette.entries()[entry].line(),
            kind: "unreadable",
            place: None,
            message: format!("this entry can't be replayed: {problem}"),
        });
    Ok(findings.chain(flaws).collect())
}

fn unreadable(path: &Path, failure: Failure) -> CheckFinding {
    let file = path.display().to_string();
    let (line, message) = if failure.file.as_ref() == Some(&file) {
        (failure.line, failure.cause)
    } else {
        (None, failure.to_string())
    };
    CheckFinding {
        file,
        line,
        kind: "unreadable",
        place: None,
        message,
    }
}

fn print(finding: &CheckFinding) -> Result<()> {
    let place = match finding.line {
        Some(line) => format!("{}:{line}: ", finding.file),
        None => format!("{}: ", finding.file),
    };
    let mut lines = finding.message.lines();
    terminal::line(&[(BOLD, &place), (PLAIN, lines.next().unwrap_or_default())])?;
    lines.try_for_each(|line| terminal::line(&[(PLAIN, "  "), (PLAIN, line)]))
}
