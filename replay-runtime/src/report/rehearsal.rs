//! What a rehearsal has to say: what it learned, or why the recording was not saved.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::cassette::Cassette;
use crate::exchange::{Error, ErrorKind, printable};
use crate::values::Kind;
use crate::values::learned::Shape;

/// How many shapes or places one line names.
const MOST_NAMED: usize = 6;

/// Why a recording would not replay.
pub(crate) enum Cause {
    OtherCalls,
    FailingTest,
    /// It passes only with the real value of one of these.
    Variables(Vec<String>),
    /// Each run has shown something new.
    Unsettled,
}

/// `report` is that of the run that failed.
pub(crate) fn refusal(cause: &Cause, report: &str) -> Error {
    let cause = match cause {
        Cause::OtherCalls => {
            "Run again with the same answers, the test made other calls. Either it takes a random\n  \
             branch, or its first run left something behind, such as a file. Put what decides\n  \
             inside `call`, so that it is recorded too."
                .to_owned()
        }
        Cause::FailingTest => {
            "Run again with the same answers, the test failed by itself. Either it can't run twice,\n  \
             as when it leaves a file or a port behind, or it asserts on a value that the\n  \
             cassette replaces: a secret, or something that the service derives from a made-up value."
                .to_owned()
        }
        Cause::Variables(names) => format!(
            "The test passes only with the real value of {}, which replay gives a placeholder\n  \
             where it is unset. Don't parse that value or assert on it outside a recorded call.",
            names.join(" or ")
        ),
        Cause::Unsettled => {
            "Each run sent something that the earlier ones had not. Put what is random inside\n  \
             `call`, so that it is recorded too."
                .to_owned()
        }
    };
    let mut detail = format!("  {cause}\n");
    for line in report.trim().lines() {
        let _ = write!(detail, "\n  | {}", printable(line));
    }
    let headline = "the recording would not replay, so nothing was written";
    Error::new(ErrorKind::Miss, headline).with_detail(detail)
}

/// A few lines on what a cassette lets vary. `has_fixed_clock` says that no later date was tried.
pub(crate) fn list_learned(cassette: &Cassette, has_fixed_clock: bool) -> String {
    let learned = cassette.entries().iter().map(|entry| &entry.learned);
    let holes: BTreeMap<_, _> = learned.clone().flat_map(|own| &own.shapes).collect();
    let mut shapes = BTreeMap::<String, usize>::new();
    for (_, shape) in holes
        .iter()
        .filter(|own| *own.1 != &Shape::Secret && own.0.kind != Kind::Name)
    {
        *shapes.entry(shape.to_string()).or_default() += 1;
    }
    let counted = |(shape, count): (String, usize)| match count {
        1 => shape,
        _ => format!("{shape} ({count})"),
    };
    let places = learned
        .clone()
        .flat_map(|own| own.unordered.keys().cloned());
    let mut unordered = Vec::from_iter(places.collect::<BTreeSet<_>>());
    let turns = learned.filter(|own| own.any_order).count();
    unordered.extend((turns > 0).then(|| format!("{turns} turns of a conversation")));
    let racing = cassette.placements().filter(|own| own.is_racing).count();
    unordered.extend((racing > 1).then(|| format!("{racing} calls")));
    let surroundings = &cassette.surroundings;
    let lines = [
        (
            "made up by the test",
            shapes.into_iter().map(counted).collect(),
        ),
        ("in any order", unordered),
        (
            "set where unset",
            surroundings.variables.keys().cloned().collect(),
        ),
    ];
    let mut text = String::new();
    for (title, items) in lines.into_iter().filter(|own| !own.1.is_empty()) {
        let rest = if items.len() > MOST_NAMED {
            "; …"
        } else {
            ""
        };
        let items = items[..items.len().min(MOST_NAMED)].join("; ");
        let _ = write!(text, "\n  {title}: {}{rest}", printable(&items));
    }
    if surroundings.clock.is_some() {
        text += "\n  the test depends on the date, so replay's clock starts at this recording";
    } else if has_fixed_clock {
        text += "\n  not tried at a later date, since the clock can't be moved here";
    }
    text
}
