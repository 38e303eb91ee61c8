//! Saying why a file is not a cassette.

use super::limits::NEWEST_FORMAT;
use crate::exchange::{Error, ErrorKind, FileFlaw, did_you_mean, line_at, shorten};
use crate::syntax::json::{Cursor, MAX_DEPTH, Problem, SyntaxError};
use crate::syntax::{MAX_BODY, find};

pub(super) struct Flaw {
    at: usize,
    kind: ErrorKind,
    problem: String,
}

impl Flaw {
    pub(super) fn new(at: usize, problem: impl Into<String>) -> Self {
        Self {
            at,
            kind: ErrorKind::Corrupt,
            problem: problem.into(),
        }
    }

    pub(super) fn unknown(at: usize, noun: &str, written: &[u8], known: &[&str]) -> Self {
        let written = shorten(&String::from_utf8_lossy(written), 20);
        Self::new(
            at,
            format!(
                "unknown {noun} `{written}`. {}Here it can be: {}",
                did_you_mean(&written, known),
                known.join(", ")
            ),
        )
    }

    pub(super) fn body_too_large(at: usize) -> Self {
        Self {
            at,
            kind: ErrorKind::Limit,
            problem: format!("a body is over the limit of {} MiB", MAX_BODY >> 20),
        }
    }

    /// The flaw as an error, unless the file shows a cause that is more to the point.
    pub(super) fn explain(self, file: &[u8], location: &str) -> Error {
        let record = "or record it again with RECORD=1";
        let conflict = if file.starts_with(b"<<<<<<<") {
            Some(0)
        } else {
            find(file, b"\n<<<<<<<").map(|at| at + 1)
        };
        let (at, problem) = match (file, conflict, stated_format(file)) {
            _ if file.trim_ascii().is_empty() => {
                (0, format!("the file is empty. Restore it, {record}"))
            }
            ([0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..], ..) => (
                0,
                format!("the file is in UTF-16. Save it as UTF-8, {record}"),
            ),
            _ if file.starts_with(b"version https://git-lfs") => (
                0,
                format!("this is a Git LFS pointer. Run `git lfs pull`, {record}"),
            ),
            (_, Some(at), _) => (
                at,
                format!("the file holds merge-conflict markers. Resolve the conflict, {record}"),
            ),
            (_, _, Some((at, format)))
                if format
                    .parse::<u64>()
                    .is_ok_and(|format| format > NEWEST_FORMAT) =>
            {
                (
                    at,
                    format!(
                        "the file has format {format}, and this version reads up to format \
                     {NEWEST_FORMAT}. Upgrade replay-runtime to a newer version, {record}"
                    ),
                )
            }
            _ if file[self.at.min(file.len())..].trim_ascii().is_empty() => (
                file.trim_ascii_end().len(),
                format!("the file is cut short. Restore it, {record}"),
            ),
            _ => (
                self.at,
                format!("{}. Correct the file, {record}", self.problem),
            ),
        };
        let flaw = FileFlaw {
            file: location.to_owned(),
            line: line_at(file, at),
            cause: format!("{problem}."),
        };
        Error::in_file(self.kind, flaw)
    }
}

impl From<SyntaxError> for Flaw {
    fn from(SyntaxError { at, problem }: SyntaxError) -> Self {
        match problem {
            Problem::Expected(what) => Self::new(at, format!("expected {what}")),
            Problem::TooDeep => Self {
                at,
                kind: ErrorKind::Limit,
                problem: format!("JSON is nested over the limit of {MAX_DEPTH} deep"),
            },
        }
    }
}

/// The file's `format` and where it stands. With sorted keys, that is after the entries.
fn stated_format(file: &[u8]) -> Option<(usize, String)> {
    let mut stated = None;
    let _: Result<(), SyntaxError> = Cursor::new(file).object(|cursor, key| {
        let span = cursor.value()?;
        if key.raw == b"format" {
            stated = Some((
                span.start,
                String::from_utf8_lossy(&file[span]).into_owned(),
            ));
        }
        Ok(())
    });
    stated
}
