//! Saying what a recording took for secrets, so that no ordinary data changes without a word.

use std::collections::BTreeSet;

use super::layout::{Listing, MOST_LINES};
use crate::exchange::printable;
use crate::secrets::{Cause, Finding};

/// A line for each place that our rules chose, or nothing if there is none.
pub(crate) fn list_replaced(findings: &[Finding]) -> String {
    let mut seen = BTreeSet::new();
    let mut places: Vec<&Finding> = findings
        .iter()
        .filter(|finding| finding.cause == Cause::Detected)
        .filter(|finding| seen.insert((finding.place(), finding.public_selector())))
        .collect();
    if places.is_empty() {
        return String::new();
    }
    // What can be undone comes first, since the rest follows from it.
    places.sort_by_key(|finding| finding.public_selector().is_none());
    let lines = Listing::of(&places, MOST_LINES, |finding| line(finding)).lines("place");
    format!("\n  replaced as secrets:{lines}")
}

fn line(finding: &Finding) -> String {
    let place = finding.place();
    let line = match finding.public_selector() {
        Some(selector) => format!("{place}  (to keep it: public = [{selector:?}])"),
        None => format!("{place}  ({})", finding.what()),
    };
    printable(&line).into_owned()
}
