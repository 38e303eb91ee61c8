//! The one layout of every report: a headline, the test and the call, and then paragraphs.

use std::fmt::{self, Write};

use crate::cassette::Change;
use crate::exchange::{Error, ErrorKind, counted};

/// How many lines of a list are shown.
pub(super) const MOST_LINES: usize = 12;

/// What every report of a run says about it.
pub(crate) struct RunInfo {
    /// The test's name.
    pub(crate) label: Option<String>,
    /// The cassette's.
    pub(crate) location: String,
    /// The command that runs the test.
    pub(crate) rerun: String,
    /// Whether `cargo cassette review` can reach the cassette.
    pub(crate) is_reviewable: bool,
}

impl RunInfo {
    /// The command that runs the test with `RECORD` set to `mode`.
    pub(crate) fn command(&self, mode: &str) -> String {
        format!("RECORD={mode} {}", self.rerun)
    }

    /// `advice`, and below it the command that records the test.
    pub(super) fn record(&self, advice: &str) -> String {
        format!("{advice}:\n    {}", self.command("1"))
    }
}

/// A report that is being put together.
pub(super) struct Report {
    kind: ErrorKind,
    headline: String,
    call: Option<String>,
    /// The evidence, and then what to do.
    paragraphs: Vec<String>,
    /// All that follows the headline, in the place of the usual layout.
    brief: Option<String>,
}

impl Report {
    pub(super) fn new(kind: ErrorKind, headline: impl Into<String>) -> Self {
        Self {
            kind,
            headline: headline.into(),
            call: None,
            paragraphs: Vec::new(),
            brief: None,
        }
    }

    /// A report whose `lines` name the cassette and the test themselves.
    pub(super) fn brief(kind: ErrorKind, headline: &str, lines: String) -> Self {
        Self {
            brief: Some(lines),
            ..Self::new(kind, headline)
        }
    }

    /// Names the call.
    pub(super) fn about(mut self, title: &str) -> Self {
        self.call = Some(title.to_owned());
        self
    }

    /// Adds a paragraph, unless it is empty.
    pub(super) fn and(mut self, paragraph: impl Into<String>) -> Self {
        let paragraph = paragraph.into();
        if !paragraph.is_empty() {
            self.paragraphs.push(paragraph);
        }
        self
    }

    pub(super) fn into_error(self, run: &RunInfo) -> Error {
        if let Some(lines) = self.brief {
            return Error::new(self.kind, self.headline).with_detail(lines);
        }
        let rows = [
            ("test", run.label.as_ref()),
            ("cassette", Some(&run.location)),
            ("request", self.call.as_ref()),
        ];
        let mut detail = String::new();
        for (name, value) in rows {
            if let Some(value) = value {
                let _ = write!(detail, "\n  {name:<8}  {value}");
            }
        }
        for paragraph in &self.paragraphs {
            let _ = write!(detail, "\n\n  {}", paragraph.trim_start());
        }
        Error::new(self.kind, self.headline).with_detail(detail)
    }
}

/// The first items of a list that may be long, and how many it has.
pub(crate) struct Listing<T> {
    pub(super) shown: Vec<T>,
    pub(super) total: usize,
}

impl<T: fmt::Display> Listing<T> {
    /// Only the items that are shown are passed to `show`.
    pub(super) fn of<I>(items: &[I], most: usize, show: impl FnMut(&I) -> T) -> Self {
        Self {
            shown: items.iter().take(most).map(show).collect(),
            total: items.len(),
        }
    }

    /// An indented line for each item, and a count of the rest.
    pub(super) fn lines(&self, noun: &str) -> String {
        let mut text = String::new();
        for item in &self.shown {
            let _ = write!(text, "\n    {item}");
        }
        if self.total > self.shown.len() {
            let rest = counted(self.total - self.shown.len(), &format!("more {noun}"));
            let _ = write!(text, "\n    and {rest}");
        }
        text
    }
}

/// Changes under the title of their call.
pub(crate) fn list_changes(changes: &[Change]) -> String {
    let line = |change: &Change| {
        let mark = if change.is_breaking() {
            "  (breaking)"
        } else {
            ""
        };
        format!("{change}{mark}")
    };
    let calls: Vec<_> = changes.chunk_by(|a, b| a.call() == b.call()).collect();
    let mut text = String::new();
    for own in calls.iter().take(MOST_LINES) {
        let lines = Listing::of(own, MOST_LINES, line).lines("change");
        let _ = write!(text, "\n  {}{lines}", own[0].call());
    }
    if calls.len() > MOST_LINES {
        let rest = counted(calls.len() - MOST_LINES, "more call");
        let _ = write!(text, "\n  and {rest}");
    }
    text
}

/// A recorded call, as a report points to it: `entry 3 (line 41)  GET …`.
pub(crate) struct Citation {
    /// Its position in the cassette, from 0.
    pub(super) entry: usize,
    pub(super) line: Option<usize>,
    pub(super) title: String,
}

impl Citation {
    /// `entry 3 (line 41)`.
    pub(super) fn place(&self) -> String {
        let line = self.line.map(|line| format!(" (line {line})"));
        format!("entry {}{}", self.entry + 1, line.unwrap_or_default())
    }
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}  {}", self.place(), self.title)
    }
}
