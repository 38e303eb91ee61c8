//! Saying what `import` and `scrub` replaced.

use std::collections::BTreeMap;
use std::path::Path;

use replay_runtime::Finding;

use crate::document::Remark;
use crate::failure::Result;
use crate::output::terminal::{self, PLAIN};

/// One line for each place, however many calls it was replaced in: a browser repeats its cookies on
/// every call.
pub(crate) fn print_replaced(
    path: &Path,
    findings: &[Finding],
    line_of: impl Fn(usize) -> Option<usize>,
) -> Result<()> {
    let mut entries_by_place = BTreeMap::<_, Vec<usize>>::new();
    for finding in findings {
        let place = (finding.place(), finding.what());
        entries_by_place
            .entry(place)
            .or_default()
            .push(finding.entry());
    }
    let mut places = Vec::from_iter(entries_by_place);
    places.sort_by_key(|(_, entries)| entries[0]);
    for ((place, what), entries) in places {
        let message = match entries.len() {
            1 => format!("replaced {place} ({what})"),
            count => format!("replaced {place} ({what}), {count} times"),
        };
        let remark = Remark::new(line_of(entries[0]).unwrap_or(1), message);
        terminal::line(&[(PLAIN, &remark.in_file(path))])?;
    }
    Ok(())
}
