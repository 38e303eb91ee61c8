//! Saying what `import` and `scrub` replaced.

use std::collections::BTreeMap;
use std::path::Path;

use replay_runtime::Finding;

use crate::document::Remark;
use crate::failure::Result;
use crate::output::terminal::{self, PLAIN};

/// One line for each place, however many calls it was replaced in: a browser repeats its cookies on every call.
pub(crate) fn print_replaced(
    path: &Path,
    findings: &[Finding],
    line_of: impl Fn(usize) -> Option<usize>,
) -> Result<()> {
    let mut places = BTreeMap::new();
    for finding in findings {
        places
            .entry((finding.place(), finding.what()))
            .or_insert((finding.entry(), 0))
            .1 += 1;
    }
    let mut places: Vec<_> = places.into_iter().collect();
    places.sort_by_key(|(_, (first, _))| *first);
    places
        .into_iter()
        .try_for_each(|((place, what), (first, count))| {
            let times = if count > 1 {
                format!(", {count} times")
            } else {
                String::new()
            };
            let remark = Remark::new(
                line_of(first).unwrap_or(1),
                format!("replaced {place} ({what}){times}"),
            );
            terminal::line(&[(PLAIN, &remark.in_file(path))])
        })
}
