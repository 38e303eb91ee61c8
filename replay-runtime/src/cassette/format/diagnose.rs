//! Saying why a file is not a cassette.

use crate::cassette::migrate::Format;
use crate::exchange::{Error, ErrorKind, FileFlaw, did_you_mean, line_at, shorten};
use crate::syntax::json::{Cursor, MAX_DEPTH, Problem, SyntaxError};
use crate::syntax::{MAX_BODY, find};

/// What is wrong at one byte of a file.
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
        let (at, problem) = if let Some(cause) = cause_in_whole_file(file) {
            cause
        } else if file[self.at.min(file.len())..].trim_ascii().is_empty() {
            let end = file.trim_ascii_end().len();
            (end, "the file is cut short. Restore it".to_owned())
        } else if let Some((at, cause)) = slip_at(file, self.at) {
            (at, cause.to_owned())
        } else {
            (self.at, format!("{}. Correct the file", self.problem))
        };
        let flaw = FileFlaw {
            file: location.to_owned(),
            line: line_at(file, at),
            cause: format!("{problem}, or record it again with RECORD=1."),
        };
        Error::in_file(self.kind, flaw)
    }
}

/// A usual reason for a file not to load: where it shows, and what to say.
fn cause_in_whole_file(file: &[u8]) -> Option<(usize, String)> {
    let cause = |at: usize, problem: &str| Some((at, problem.to_owned()));
    if file.trim_ascii().is_empty() {
        return cause(0, "the file is empty. Restore it");
    }
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] = file {
        return cause(0, "the file is in UTF-16. Save it as UTF-8");
    }
    if file.starts_with(b"version https://git-lfs") {
        return cause(0, "this is a Git LFS pointer. Run `git lfs pull`");
    }
    if let Some(at) = line_starting(file, "```").or_else(|| line_starting(file, "~~~")) {
        return cause(
            at,
            "the JSON is in a Markdown code fence. Remove all around it",
        );
    }
    if let Some(at) = line_starting(file, "<<<<<<<") {
        return cause(
            at,
            "the file holds merge-conflict markers. Resolve the conflict",
        );
    }
    let newest = Format::NEWEST.0;
    let (at, format) = stated_format(file).filter(|(_, format)| *format > newest)?;
    let problem = format!(
        "the file has format {format}, and this version reads up to format {newest}. \
         Upgrade replay-runtime to a newer version"
    );
    Some((at, problem))
}

/// Where the first line that starts so is. No string holds a line break, so it is in none.
fn line_starting(file: &[u8], start: &str) -> Option<usize> {
    if file.starts_with(start.as_bytes()) {
        return Some(0);
    }
    find(file, format!("\n{start}").as_bytes()).map(|at| at + 1)
}

/// A habit from another language that stopped the reader at `at`: where it shows, and what to say.
fn slip_at(file: &[u8], at: usize) -> Option<(usize, &'static str)> {
    const FOREIGN: [&str; 6] = ["NaN", "Infinity", "None", "True", "False", "undefined"];
    let at = file.len() - file[at..].trim_ascii_start().len();
    let before = file[..at].trim_ascii_end();
    let cause = match &file[at..] {
        [b'}' | b']', ..] if before.ends_with(b",") => {
            let cause = "JSON allows no trailing comma. Remove it";
            return Some((before.len() - 1, cause));
        }
        [b'/', b'/' | b'*', ..] | [b'#', ..] => "JSON allows no comment. Remove it",
        [b'\'', ..] => "JSON allows no single quotes. Use double quotes",
        [0xe2, 0x80, 0x98 | 0x99 | 0x9c | 0x9d, ..] => {
            "JSON allows no curly quotes. Use straight double quotes"
        }
        [0xc2, 0xa0, ..] => "JSON allows no non-breaking space. Use a plain one",
        rest if FOREIGN.iter().any(|own| rest.starts_with(own.as_bytes())) => {
            "JSON has no such value. Write a number, a string, `true`, `false` or `null`"
        }
        _ => return None,
    };
    Some((at, cause))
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

/// Where the file's `format` is, and its value. With sorted keys, it comes after the entries.
fn stated_format(file: &[u8]) -> Option<(usize, u64)> {
    let mut stated = None;
    let _: Result<(), SyntaxError> = Cursor::new(file).object(|cursor, key| {
        let span = cursor.value()?;
        if key.raw == b"format" {
            let number = String::from_utf8_lossy(&file[span.clone()]).parse().ok();
            stated = number.map(|number| (span.start, number));
        }
        Ok(())
    });
    stated
}
