//! The report of a call that the cassette can't answer.

use std::fmt::{self, Write};

use super::advice::Advice;
use super::causes::Cause;
use super::layout::{Citation, Listing, Report, RunInfo};
use crate::exchange::ErrorKind;
use crate::matching::Excerpt;

/// How many characters of a difference fit on one line.
const LINE_WIDTH: usize = 96;

/// A call whose key no entry has.
pub(crate) struct Miss {
    pub(super) call: String,
    pub(super) comparison: Comparison,
    pub(super) cause: Option<Cause>,
    pub(super) advice: Option<Advice>,
    pub(super) allows_auto: bool,
    /// It looks like an edit of an entry that is still unused.
    pub(super) is_edit: bool,
    /// Under `intercept`, the call's host if the cassette has none of its calls.
    pub(super) new_host: Option<String>,
}

/// What the cassette has to compare a missed call with.
pub(super) enum Comparison {
    /// The entries that it was most likely meant to be, nearest first.
    Nearest(Vec<NearEntry>),
    /// Sealed entries, which hold no request.
    Sealed {
        sent_body: Option<String>,
        unused: Listing<Citation>,
    },
    OtherProtocols,
    Empty,
    /// The request is large, and the run has had many faults.
    Skipped,
}

/// An entry that is like a missed call, and where they differ.
pub(super) struct NearEntry {
    pub(super) citation: Citation,
    pub(super) is_used: bool,
    pub(super) differences: Listing<DifferenceLines>,
}

/// Shows a difference on one line, or long values one above the other with a mark where they part.
pub(crate) struct DifferenceLines(pub(super) Excerpt);

impl Miss {
    /// One edit to a prompt fails a whole suite, so a plain edit gets only a few lines.
    fn as_edit(&self, run: &RunInfo) -> Option<String> {
        let is_plain = self.cause.is_none() && self.advice.is_none() && self.new_host.is_none();
        let Comparison::Nearest(entries) = &self.comparison else {
            return None;
        };
        let ([nearest], true) = (&entries[..], is_plain && self.is_edit && run.is_reviewable)
        else {
            return None;
        };
        let auto = if self.allows_auto {
            " (or RECORD=auto)"
        } else {
            ""
        };
        Some(format!(
            "  {}\n  differs from {} of {}, recorded → sent:{}\n  \
             To accept it with its old answer: cargo cassette review\n  \
             To record again{auto}: {}",
            self.call,
            nearest.citation.place(),
            run.location,
            nearest.differences.lines("difference"),
            run.command("1")
        ))
    }
    pub(super) fn report(self, run: &RunInfo) -> Report {
        let headline = "cassette miss: no recorded call matches this request";
        if let Some(detail) = self.as_edit(run) {
            return Report::brief(ErrorKind::Miss, headline, detail);
        }
        let report = Report::new(ErrorKind::Miss, headline).about(&self.call);
        let report = self
            .comparison
            .paragraphs()
            .into_iter()
            .fold(report, Report::and);

        let report = report.and(self.cause.map_or("", Cause::explanation));
        let record = if self.allows_auto {
            let advice = "If the request is right, record again, or record only what is new";
            format!(
                "{}
    {}",
                run.record(advice),
                run.command("auto")
            )
        } else {
            run.record("If the request is right, record again")
        };
        let report = match self.advice {
            Some(advice) if advice.is_likely() => report.and(advice.to_string()).and(record),
            Some(advice) => report.and(record).and(advice.to_string()),
            None => report.and(record),
        };
        report.and(self.new_host.map_or_else(String::new, |host| {
            format!(
                "The cassette has no call to {host}. If it is meant to stay live in every mode, \
                 put this in\n  #[cassette(…)] or cassette.toml:\n    pass_through = [{host:?}]"
            )
        }))
    }
}

impl Comparison {
    fn paragraphs(&self) -> Vec<String> {
        match self {
            Self::Nearest(entries) => entries.iter().enumerate().map(near_paragraph).collect(),
            Self::Sealed { sent_body, unused } => {
                vec![sealed_paragraph(sent_body.as_ref(), unused)]
            }
            Self::OtherProtocols => {
                vec!["The cassette holds only calls of other protocols.".into()]
            }
            Self::Skipped => {
                vec!["It was not compared with the cassette. See the earlier faults.".into()]
            }
            Self::Empty => vec!["The cassette holds no calls.".into()],
        }
    }
}

fn near_paragraph((rank, entry): (usize, &NearEntry)) -> String {
    let citation = &entry.citation;
    let used = if entry.is_used {
        "  (already used)"
    } else {
        ""
    };
    let lines = entry.differences.lines("difference");
    match rank {
        0 => format!("nearest   {citation}{used}\n  recorded → sent:{lines}"),
        _ => format!("also near {citation}{used}{lines}"),
    }
}

/// With no request to compare with, this shows all that was matched on.
fn sealed_paragraph(sent_body: Option<&String>, unused: &Listing<Citation>) -> String {
    let mut text = "The cassette is sealed, so it holds no requests to compare with.".to_owned();
    if let Some(body) = sent_body {
        let _ = write!(text, "\n  The body that was sent:\n    {body}");
    }
    if unused.total > 0 {
        let _ = write!(text, "\n  Not used yet:{}", unused.lines("entry"));
    }
    text + "\n  If a field differs on every run, name it in `generated` and record again."
}

impl fmt::Display for DifferenceLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.0.to_string();
        if line.chars().count() <= LINE_WIDTH {
            return f.write_str(&line);
        }
        let Excerpt { place, old, new } = &self.0;
        let margin = " ".repeat(self.0.column());
        write!(
            f,
            "{place}:\n        {old}\n      → {new}\n        {margin}^"
        )
    }
}
