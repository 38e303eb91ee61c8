//! Finding the runs of entries that build a schema.
//!
//! A run must hold none of the test's own calls, or no two tests could share it. So it ends with the
//! last migration that a tool has noted, and with what closes that.

use std::ops::Range;

use crate::cassette::entry::Entry;
use crate::exchange::Request;
use crate::order::placement::Usage;
use crate::protocol::migration::{MigrationPart, PLACE_HEADERS};

/// With no migration tool, fewer changes of a schema in a row are the test's own.
const FEWEST_CHANGES: usize = 8;

/// What an entry does in a migration.
pub(crate) fn part_of(entry: &Entry) -> Option<MigrationPart> {
    let request = entry.request()?;
    request.rules().migration_part(request)
}

/// The positions of each set-up, in order.
pub(crate) fn set_ups(entries: &[Entry]) -> Vec<Range<usize>> {
    let service = |entry: &Entry| {
        let is_call = entry.placement.usage != Usage::Repeatable;
        entry.request().filter(|_| is_call).map(Request::service)
    };
    let mut found = Vec::new();
    let mut offset = 0;
    for calls in entries.chunk_by(|one, next| service(one) == service(next)) {
        if service(&calls[0]).is_some() {
            let runs = runs(&Vec::from_iter(calls.iter().map(part_of))).into_iter();
            found.extend(runs.map(|run| offset + run.start..offset + run.end));
        }
        offset += calls.len();
    }
    found
}

fn runs(parts: &[Option<MigrationPart>]) -> Vec<Range<usize>> {
    use MigrationPart::{Begin, Changes, End, Preparation, SearchPath, Start, Unlock};

    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while at < parts.len() {
        let (length, is_set_up) = match &parts[at] {
            Some(Start { table }) => (length_of_migrations(&parts[at..], table), true),
            Some(Changes(_)) => length_of_changes(&parts[at..]),
            _ => (1, false),
        };
        let mut end = at + length;
        if is_set_up {
            let before = parts[runs.last().map_or(0, |last| last.end)..at].iter();
            let opening = before
                .rev()
                .take_while(|own| matches!(own, Some(Begin | Preparation)));
            let after = parts[end..].iter();
            let after = after
                .take_while(|own| matches!(own, Some(End | Preparation | SearchPath | Unlock)));
            let closing = after.zip(1..).filter(|(own, _)| **own != Some(Preparation));
            end += closing.last().map_or(0, |(_, count)| count);
            runs.push(at - opening.count()..end);
        }
        at = end;
    }
    runs
}

/// How far the work of the tool goes that keeps `table`. Any statement may be part of a migration,
/// and is known for one once the tool notes that.
fn length_of_migrations(parts: &[Option<MigrationPart>], table: &str) -> usize {
    let mut length = 0;
    let mut has_unnoted = false;
    for (part, count) in parts.iter().zip(1..) {
        match part {
            Some(MigrationPart::Unlock) if !has_unnoted => break,
            Some(part) if part.is_frame() => {}
            Some(part) if part.table() == Some(table) => match part {
                MigrationPart::Start { .. } if has_unnoted => break,
                MigrationPart::Bookkeeping { .. } if has_unnoted => {}
                _ => (length, has_unnoted) = (count, false),
            },
            _ => has_unnoted = true,
        }
    }
    length
}

/// How far changes of a schema follow each other, and whether they are enough for a set-up.
fn length_of_changes(parts: &[Option<MigrationPart>]) -> (usize, bool) {
    let (mut length, mut total) = (0, 0);
    for (part, count) in parts.iter().zip(1..) {
        match part {
            Some(MigrationPart::Changes(changes)) => (length, total) = (count, total + changes),
            Some(MigrationPart::Begin | MigrationPart::End) => {}
            _ => break,
        }
    }
    (length, total >= FEWEST_CHANGES)
}

/// Whether a driver asks for this repeatable entry in the course of `set_up`: to log in, or to
/// prepare one of its statements.
pub(in crate::cassette) fn is_asked_for(repeatable: &Entry, set_up: &[Entry]) -> bool {
    let Some(asked) = repeatable.request() else {
        return false;
    };
    let is_in_place = |own: &Request| {
        let mut places = asked
            .headers
            .iter()
            .filter(|(name, _)| PLACE_HEADERS.contains(name));
        places.all(|place| own.headers.iter().any(|header| header == place))
    };
    set_up.iter().filter_map(Entry::request).any(|own| {
        own.protocol == asked.protocol
            && (asked.target.is_empty() || asked.target == own.target)
            && is_in_place(own)
    })
}
