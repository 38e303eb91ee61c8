//! The report of a call that is out of order.

use std::fmt::Write;

use super::layout::{Citation, Listing, MOST_LINES, Report, RunInfo};
use super::miss::DifferenceLines;
use crate::exchange::{ErrorKind, shorten};

const COLUMN_WIDTH: usize = 60;

/// Two calls that have changed places.
pub(crate) struct Disorder {
    pub(super) entry: usize,
    /// The call that should have come before it, or after.
    pub(super) other: Citation,
    /// From that call to this one, if they have one title.
    pub(super) differences: Option<Listing<DifferenceLines>>,
    /// The calls from the first of the two on.
    pub(super) recorded: Vec<Citation>,
    pub(super) today: Vec<Citation>,
    /// Whether `ordered` binds them.
    pub(super) is_ordered: bool,
}

/// The entries to show of a run of them: all, or its start and its last.
pub(super) fn excerpt(entries: &[usize]) -> Vec<usize> {
    let mut shown = entries[..entries.len().min(MOST_LINES - 1)].to_vec();
    shown.extend(entries[shown.len()..].last());
    shown
}

impl Disorder {
    pub(super) fn report(&self, run: &RunInfo) -> Report {
        let is_early = self.entry > self.other.entry;
        let kind = if self.is_ordered {
            ErrorKind::OutOfOrder
        } else {
            ErrorKind::Miss
        };
        let (headline, relation) = match self.is_ordered {
            true => (
                "this call is out of order, and `ordered` is set",
                "the next one is",
            ),
            false => (
                "cassette miss: this call is out of order",
                "a call that was recorded before it has not been made:",
            ),
        };
        let relation = if is_early { relation } else { "it came after" };
        let differences = self.differences.as_ref().map_or_else(String::new, |own| {
            format!("\n  that call → this one:{}", own.lines("difference"))
        });
        Report::new(kind, headline)
            .and(format!(
                "it is entry {}, but {relation}\n    {}{differences}",
                self.entry + 1,
                self.other
            ))
            .and(self.columns())
            .and(run.record("If the new order is right, record again"))
    }

    fn columns(&self) -> String {
        let cell =
            |own: &Citation| format!("{:>3} {}", own.entry + 1, shorten(&own.title, COLUMN_WIDTH));
        let [recorded, today] =
            [&self.recorded, &self.today].map(|all| Vec::from_iter(all.iter().map(cell)));
        let width = recorded
            .iter()
            .map(|own| own.chars().count())
            .max()
            .unwrap_or(0)
            .max(8);
        let mut text = format!("{:width$}   today", "recorded");
        for row in 0..recorded.len().max(today.len()) {
            let [left, right] =
                [&recorded, &today].map(|all| all.get(row).map_or("", String::as_str));
            let _ = write!(
                text,
                "\n  {}",
                format!("{left:width$}   {right}").trim_end()
            );
        }
        text
    }
}
