//! Exit codes, and the errors that lead to them.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::process::ExitCode;

use replay_runtime::__cli::file_flaw;
use replay_runtime::ErrorKind;

/// The result of a command, or of its work on one file.
pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// How a command ended. Over many files, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Success,
    Findings,
    Misuse,
    /// The exit code of a program that we ran for the user.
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
    /// The file that it is about, unless only `cause` names that.
    pub(crate) file: Option<String>,
    pub(crate) line: Option<usize>,
    pub(crate) cause: String,
}

impl Failure {
    fn new(status: Status, cause: impl Display) -> Self {
        Self {
            status,
            file: None,
            line: None,
            cause: cause.to_string(),
        }
    }

    pub(crate) fn finding(cause: impl Display) -> Self {
        Self::new(Status::Findings, cause)
    }

    pub(crate) fn misuse(cause: impl Display) -> Self {
        Self::new(Status::Misuse, cause)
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
            file: Some(path.display().to_string()),
            ..Self::new(self.status, self)
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}, line {line}: {}", self.cause),
            (Some(file), None) => write!(f, "{file}: {}", self.cause),
            (None, _) => f.write_str(&self.cause),
        }
    }
}

impl From<replay_runtime::Error> for Failure {
    fn from(error: replay_runtime::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Settings | ErrorKind::MissingCassette => Status::Misuse,
            _ => Status::Findings,
        };
        match file_flaw(&error) {
            Some(flaw) => Self {
                status,
                file: Some(flaw.file.clone()),
                line: Some(flaw.line),
                cause: flaw.cause.clone(),
            },
            None => Self::new(status, error),
        }
    }
}
