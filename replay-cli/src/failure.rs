//! Exit codes, and the errors that lead to them.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use replay_runtime::ErrorKind;

use crate::output::terminal;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// How a command ended. Over many files, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Success,
    Findings,
    Misuse,
    /// The exit code of the program that `exec` ran.
    Child(u8),
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::Findings => 1,
            Status::Misuse => 2,
            Status::Child(code) => code,
        })
    }
}

/// Why a command, or its work on one file, stopped.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) status: Status,
    pub(crate) message: String,
}

impl Failure {
    pub(crate) fn finding(message: impl Display) -> Self {
        Self {
            status: Status::Findings,
            message: message.to_string(),
        }
    }

    pub(crate) fn misuse(message: impl Display) -> Self {
        Self {
            status: Status::Misuse,
            message: message.to_string(),
        }
    }

    pub(crate) fn io(path: &Path, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::IsADirectory => {
                Self::misuse(error).in_file(path)
            }
            _ => Self::finding(error).in_file(path),
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self {
            message: format!("{}: {}", path.display(), self.message),
            ..self
        }
    }

    /// Prints the message.
    pub(crate) fn report(&self) -> Status {
        terminal::error(&self.message);
        self.status
    }
}

impl From<replay_runtime::Error> for Failure {
    fn from(error: replay_runtime::Error) -> Self {
        match error.kind() {
            ErrorKind::Settings | ErrorKind::MissingCassette => Self::misuse(error),
            _ => Self::finding(error),
        }
    }
}
