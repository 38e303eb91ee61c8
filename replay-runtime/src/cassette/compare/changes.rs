//! What changed between two recordings, call by call.

use std::fmt;

use super::edited::{edited_calls, request_differences};
use super::pairing::partners;
use super::rename::in_old_terms;
use crate::cassette::entry::Entry;
use crate::cassette::model::Cassette;
use crate::exchange::{Response, digest, shorten};
use crate::matching::Excerpt;
use crate::matching::diff::response_diff::{Difference, differences};
use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::values::issued::Issued;

/// One difference in meaning between two recordings of a call.
///
/// ```
/// # let request = replay_runtime::Request::new("http", "GET", "https://shop.test/tea");
/// # let response = replay_runtime::Response::new().with_status(200).with_chunk(r#"{"price":250}"#);
/// # let (old, _) = replay_runtime::Cassette::from_exchanges([(request, response)], &Default::default())?;
/// # let request = replay_runtime::Request::new("http", "GET", "https://shop.test/tea");
/// # let response = replay_runtime::Response::new().with_status(200).with_chunk(r#"{"price":"free"}"#);
/// # let (new, _) = replay_runtime::Cassette::from_exchanges([(request, response)], &Default::default())?;
/// let changes = old.diff(&new, &replay_runtime::Settings::default());
/// assert_eq!(changes[0].call(), "GET https://shop.test/tea");
/// assert!(changes[0].is_breaking());
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    call: String,
    text: String,
    is_breaking: bool,
}

impl Change {
    /// The call, such as `GET https://api.example.com/users`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (old, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// # let (new, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":"free"}"#))], &Settings::default())?;
    /// let changes = old.diff(&new, &Settings::default());
    /// assert_eq!(changes[0].call(), "GET https://shop.test/tea");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn call(&self) -> &str {
        &self.call
    }

    /// Whether the status changed, or a JSON field is gone or has another type.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (old, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// # let (new, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":"free"}"#))], &Settings::default())?;
    /// // The price was a number, and is now a string.
    /// assert!(old.diff(&new, &Settings::default()).iter().any(Change::is_breaking));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn is_breaking(&self) -> bool {
        self.is_breaking
    }

    /// How `new` differs from an entry's response.
    pub(crate) fn between(
        old: &Entry,
        new: &Response,
        policy: &Policy,
        registry: &mut SecretRegistry,
    ) -> Vec<Self> {
        let found = differences(&old.response, new, old.rules(), policy);
        found
            .iter()
            .flat_map(|difference| Self::of(old, difference, registry))
            .collect()
    }

    /// One for each changed line.
    fn of(entry: &Entry, difference: &Difference, registry: &mut SecretRegistry) -> Vec<Self> {
        let excerpts = Excerpt::all(difference, registry);
        let change = |excerpt: &Excerpt| Self {
            is_breaking: difference.is_breaking,
            ..Self::new(entry, &excerpt.to_string(), registry)
        };
        excerpts.iter().map(change).collect()
    }

    fn new(entry: &Entry, text: &str, registry: &mut SecretRegistry) -> Self {
        Self {
            call: shorten(&registry.mask(entry.title().as_bytes()), 200),
            text: text.to_owned(),
            is_breaking: false,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// One call, by its positions in the old cassette and in the new.
#[derive(Clone, Copy)]
pub(super) enum Pair {
    /// Its request is the same.
    Same(usize, usize),
    Edited(usize, usize),
    Added(usize),
    Removed(usize),
}

/// Either side may have been edited by hand.
pub(super) fn learn_secrets(old: &Cassette, new: &Cassette, policy: &Policy) -> SecretRegistry {
    let mut registry = SecretRegistry::default();
    for (index, entry) in old.entries.iter().chain(&new.entries).enumerate() {
        let _ = registry.learn_from(index, entry.request(), &entry.response, policy);
    }
    registry
}

/// `new` with the ids and the polls of `old`, and the calls of the two.
pub(super) fn pair_calls(old: &Cassette, new: &Cassette, policy: &Policy) -> (Cassette, Vec<Pair>) {
    // Polls are known by their digests, which an entry that was written by hand lacks.
    let [old, new] = [old, new].map(|cassette| {
        let mut cassette = cassette.clone();
        for entry in cassette
            .entries
            .iter_mut()
            .filter(|own| own.match_digest.is_empty())
        {
            entry.match_digest = digest(&entry.key(policy).unwrap_or_default());
        }
        cassette
    });
    let (renamed, is_new) = in_old_terms(&old, &new, Issued::default(), None, policy)
        .unwrap_or_else(|_| (new.clone(), vec![false; new.entries.len()]));
    let positions = Vec::from_iter((0..is_new.len()).filter(|own| !is_new[*own]));
    let known = Vec::from_iter(positions.iter().map(|own| renamed.entries[*own].clone()));
    let equal = partners(&old.entries, &known, policy);
    let edited = edited_calls(&old.entries, &known, &equal, policy);
    let mut pairs = Vec::from_iter((0..is_new.len()).map(Pair::Added));
    let mut is_paired = vec![false; old.entries.len()];
    for (rank, position) in positions.into_iter().enumerate() {
        let (partner, pair) = match (equal[rank], edited.get(&rank)) {
            (Some(partner), _) => (partner, Pair::Same(partner, position)),
            (None, Some(partner)) => (*partner, Pair::Edited(*partner, position)),
            (None, None) => continue,
        };
        (pairs[position], is_paired[partner]) = (pair, true);
    }
    pairs.extend(
        (0..is_paired.len())
            .filter(|own| !is_paired[*own])
            .map(Pair::Removed),
    );
    (renamed, pairs)
}

pub(crate) fn between_cassettes(old: &Cassette, new: &Cassette, policy: &Policy) -> Vec<Change> {
    let registry = &mut learn_secrets(old, new, policy);
    let (new, pairs) = pair_calls(old, new, policy);
    let mut changes = Vec::new();
    for pair in pairs {
        let (before, now) = match pair {
            Pair::Same(before, now) | Pair::Edited(before, now) => {
                (&old.entries[before], &new.entries[now])
            }
            Pair::Added(now) => {
                changes.push(Change::new(&new.entries[now], "call added", registry));
                continue;
            }
            Pair::Removed(before) => {
                changes.push(Change::new(&old.entries[before], "call removed", registry));
                continue;
            }
        };
        let edits = match pair {
            Pair::Edited(..) => request_differences(before, now, policy),
            _ => Vec::new(),
        };
        for mut difference in edits {
            difference.place.insert_str(0, "request ");
            changes.extend(Change::of(now, &difference, registry));
        }
        let versions = [before, now].map(|own| own.provider_version().map(str::as_bytes));
        if versions[0] != versions[1] {
            let difference = Difference::new("version", versions[0], versions[1]);
            changes.extend(Change::of(now, &difference, registry));
        }
        changes.extend(Change::between(before, &now.response, policy, registry));
    }
    changes
}
