//! Saying what `import` and `scrub` replaced.

use std::collections::BTreeMap;
use std::path::Path;

use replay_runtime::Finding;

use crate::document::Remark;
use crate::failure::Result;
use crate::output::terminal::{self, PLAIN, counted};

/// How many places of one file are listed.
const MOST_PLACES: usize = 12;

/// One line for each place, however many calls it was replaced in. The usual credential headers
/// share a line: a browser repeats its cookies on every call.
pub(crate) fn print_replaced(
    path: &Path,
    findings: &[Finding],
    line_of: impl Fn(usize) -> Option<usize>,
) -> Result<()> {
    let print = |finding: &Finding, message: String| {
        let remark = Remark::new(line_of(finding.entry()).unwrap_or(1), message);
        terminal::line(&[(PLAIN, &remark.in_file(path))])
    };
    let (headers, places): (Vec<_>, Vec<_>) = by_place(findings)
        .into_iter()
        .partition(|place| place[0].is_credential_header());
    if let Some(first) = headers.first() {
        let shown = headers.iter().take(MOST_PLACES);
        let names: Vec<&str> = shown.map(|place| place[0].place()).collect();
        print(
            first[0],
            format!("replaced credentials in {}", names.join(", ")),
        )?;
    }
    for place in places.iter().take(MOST_PLACES) {
        print(place[0], describe(place[0], place.len()))?;
    }
    if let Some(next) = places.get(MOST_PLACES) {
        let rest = counted(places.len() - MOST_PLACES, "more place");
        print(next[0], format!("replaced {rest}"))?;
    }
    Ok(())
}

/// The findings of each place, in the order of the file.
fn by_place(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut places = BTreeMap::<_, Vec<&Finding>>::new();
    for finding in findings {
        let place = (finding.place(), finding.what());
        places.entry(place).or_default().push(finding);
    }
    let mut places = Vec::from_iter(places.into_values());
    places.sort_by_key(|findings| findings[0].entry());
    places
}

fn describe(finding: &Finding, count: usize) -> String {
    let mut text = format!("replaced {} ({})", finding.place(), finding.what());
    if count > 1 {
        text += &format!(", {count} times");
    }
    if let Some(selector) = finding.public_selector() {
        text += &format!("; to keep it: public = [{selector:?}]");
    }
    text
}
