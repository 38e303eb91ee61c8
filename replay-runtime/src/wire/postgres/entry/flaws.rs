//! Finding the entries that a hand edit has broken, before any client meets them.

use super::load::{Formats, Layouts, Loader};
use super::row::Tolerance;
use crate::cassette::{Cassette, Entry};
use crate::protocol::postgres::NAME;
use crate::syntax::find;

/// The index of each entry that can't be replayed, and why.
pub(crate) fn flaws(cassette: &Cassette) -> Vec<(usize, String)> {
    let tolerance = tolerance_for(cassette);
    let mut layouts = Layouts::default();
    let flaw = |(index, entry): (usize, &Entry)| {
        let request = entry.request().filter(|request| request.protocol == NAME)?;
        let loader = Loader::new(&request.target, Formats::Stored, 0, tolerance, &mut layouts);
        Some((index, loader.load(&cassette.response(index).ok()?).err()?))
    };
    cassette
        .entries()
        .iter()
        .enumerate()
        .filter_map(flaw)
        .collect()
}

/// What a cassette's own settings explain. It reads the whole cassette, so it is slow.
pub(crate) fn tolerance_for(cassette: &Cassette) -> Tolerance {
    let has_other_dates = |entry: &Entry| {
        let sets_style = |sql: &str| sql.to_ascii_lowercase().contains("datestyle");
        let reports_style = |chunk: &[u8]| {
            find(chunk, br#""DateStyle""#).is_some() && find(chunk, br#""ISO"#).is_none()
        };
        entry
            .request()
            .is_some_and(|request| sets_style(&request.target))
            || entry
                .response()
                .chunks
                .iter()
                .any(|chunk| reports_style(chunk))
    };
    Tolerance {
        absent_values: cassette.policy.removes_fields(),
        any_dates: cassette.entries().iter().any(has_other_dates),
        any_text: false,
    }
}
