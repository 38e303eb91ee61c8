//! Finding the `generated` or `unordered` setting under which a missed call would have matched.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::cassette::Entry;
use crate::exchange::Request;
use crate::matching::KeyRules;
use crate::matching::Prepared;
use crate::matching::diff::request_diff::Mismatch;
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::syntax::{find, run_end};
use crate::values::{Kind, placeholder, time, uuid};

use crate::settings::selector::Selectors;
use crate::values::fields;

/// Differences in more places than this are not worth a trial each.
const MOST_CANDIDATES: usize = 8;

/// The kinds of generated values in which alone two values differ, if they do.
pub(super) fn generated_kinds(
    old: &[u8],
    new: &[u8],
    started: i64,
    earlier: &[Entry],
) -> Option<BTreeSet<&'static str>> {
    let old = Spotted::in_text(old, started);
    let new = Spotted::in_text(new, started);
    if old.rest != new.rest {
        return None;
    }
    let mut kinds = BTreeSet::new();
    for (old, new) in old.values.iter().zip(&new.values) {
        if old.text == new.text {
            continue;
        }
        // What a service gave out, the client did not make up.
        let was_issued = || earlier.iter().any(|entry| answers_with(entry, &old.text));
        if !new.may_be_generated || (old.kind == "uuid" && was_issued()) {
            return None;
        }
        kinds.insert(old.kind);
    }
    Some(kinds)
}

/// A text's UUIDs and times, and what is left of it.
struct Spotted {
    values: Vec<SpottedValue>,
    rest: Vec<u8>,
}

/// A UUID or a time, or its placeholder.
struct SpottedValue {
    /// Its name in `generated`.
    kind: &'static str,
    text: Vec<u8>,
    may_be_generated: bool,
}

impl Spotted {
    fn in_text(text: &[u8], started: i64) -> Self {
        let mut found = Vec::new();
        for own in uuid::find_all(text) {
            found.push((own.span.clone(), "uuid", own.may_be_generated()));
        }
        for own in time::find_all(text) {
            found.push((own.span.clone(), "time", own.is_current(started)));
        }
        for own in placeholder::occurrences(text) {
            match own.placeholder.kind {
                Kind::Uuid => found.push((own.span, "uuid", false)),
                Kind::Time => found.push((own.span, "time", false)),
                _ => {}
            }
        }
        found.sort_by_key(|(span, ..)| span.start);
        let edits = found
            .iter()
            .map(|(span, kind, _)| Edit::new(span.clone(), kind));
        let rest = edit::apply(text, edits.collect());
        let value = |(span, kind, may_be_generated): (Range<usize>, _, _)| SpottedValue {
            kind,
            text: text[span].to_vec(),
            may_be_generated,
        };
        let values = found.into_iter().map(value).collect();
        Self { values, rest }
    }
}

/// Whether an entry's response holds a value.
pub(super) fn answers_with(entry: &Entry, value: &[u8]) -> bool {
    let response = entry.response();
    let mut texts = response.headers.iter().map(|(_, text)| text);
    texts.any(|text| find(text, value).is_some()) || find(&response.body(), value).is_some()
}

/// Whether the requests so far, of which the last was missed by `sent`, have a UUID that no service
/// issued and that has stayed the same. `generated = ["uuid"]` would let that change.
pub(super) fn has_constant_uuid(entries: &[Entry], sent: &Request) -> bool {
    let uuids = |request: &Request| {
        let texts = [request.target.as_bytes(), &request.body].into_iter();
        let spelled = |text: &[u8]| {
            let found = uuid::find_all(text)
                .into_iter()
                .filter(|own| own.may_be_generated());
            Vec::from_iter(found.map(|own| text[own.span].to_vec()))
        };
        BTreeSet::from_iter(texts.flat_map(spelled))
    };
    let sent = uuids(sent);
    entries.iter().enumerate().any(|(position, entry)| {
        let own = entry.request().map(uuids).unwrap_or_default();
        let has_stayed = |uuid: &&Vec<u8>| position + 1 < entries.len() || sent.contains(*uuid);
        let was_issued = |uuid| {
            entries[..position]
                .iter()
                .any(|own| answers_with(own, uuid))
        };
        own.iter().filter(has_stayed).any(|uuid| !was_issued(uuid))
    })
}

/// Whether all that a selector points to in the entries' requests is about as long as `value`.
pub(super) fn selects_only_like(selector: &str, value: &[u8], entries: &[Entry]) -> bool {
    let Ok(selectors) = Selectors::parse("generated", &[selector.to_owned()]) else {
        return false;
    };
    entries.iter().filter_map(Entry::request).all(|request| {
        let selected = fields::selected(request, &selectors).unwrap_or_default();
        selected.iter().all(|own| own.len() == value.len())
    })
}

/// The fewest selectors for `unordered` under which two requests have one key.
pub(super) fn unordered(
    mismatches: &[Mismatch],
    recorded: &Request,
    sent: &Request,
    policy: &Policy,
) -> Option<Vec<String>> {
    let is_cure = |selectors: &[String]| {
        let mut settings = policy.settings.clone();
        settings.unordered.extend_from_slice(selectors);
        let policy = Policy::new(settings, &[]).ok()?;
        let key = |request| {
            Prepared::from_redacted(request, KeyRules::Strict, &policy)
                .key()
                .ok()
        };
        (key(recorded)? == key(sent)?).then_some(())
    };
    let places = mismatches.iter().map(|mismatch| &mismatch.difference.place);
    let candidates: BTreeSet<String> = places.flat_map(|place| lists_around(place)).collect();
    let mut selectors = Vec::from_iter(candidates);
    if selectors.is_empty() || selectors.len() > MOST_CANDIDATES {
        return None;
    }
    is_cure(&selectors)?;
    // An outer list comes first, and is the one to do without.
    for selector in selectors.clone() {
        let mut others = selectors.clone();
        others.retain(|other| *other != selector);
        if is_cure(&others).is_some() {
            selectors = others;
        }
    }
    (!selectors.is_empty()).then_some(selectors)
}

/// The selectors of the arrays that a place is in, or of the place, which may be a repeated name.
fn lists_around(place: &str) -> Vec<String> {
    let mut lists = Vec::new();
    let mut selector = String::new();
    let mut rest = place;
    while let Some((before, after)) = rest.split_once('[') {
        selector += before;
        let digits = run_end(after.as_bytes(), 0, |byte| byte.is_ascii_digit());
        if digits > 0 {
            lists.push(selector.clone());
        }
        selector += if digits > 0 { "[*" } else { "[" };
        rest = &after[digits..];
    }
    if lists.is_empty() && (place.starts_with('$') || place.starts_with("query:")) {
        lists.push(place.to_owned());
    }
    lists
}
