//! What changed between two recordings, call by call.

use std::fmt;

use super::edited::edited_calls;
use super::pairing::partners;
use super::rename::in_old_terms;
use crate::cassette::entry::Entry;
use crate::cassette::model::Cassette;
use crate::exchange::{Response, shorten};
use crate::matching::Excerpt;
use crate::matching::diff::response_diff::{Difference, differences};
use crate::secrets::SecretRegistry;
use crate::settings::Policy;
use crate::values::issued::Issued;

/// One difference in meaning between two recordings of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    call: String,
    text: String,
    is_breaking: bool,
}

impl Change {
    /// The call, such as `GET https://api.example.com/users`.
    pub fn call(&self) -> &str {
        &self.call
    }

    /// Whether the status changed, or a JSON field is gone or has another type.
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

pub(crate) fn between_cassettes(old: &Cassette, new: &Cassette, policy: &Policy) -> Vec<Change> {
    let mut registry = SecretRegistry::default();
    for (index, entry) in old.entries.iter().chain(&new.entries).enumerate() {
        // Either side may have been edited by hand.
        let _ = registry.learn_from(index, entry.request(), &entry.response, policy);
    }

    let renamed = in_old_terms(old, new, Issued::default(), None, policy);
    let new = renamed.as_ref().unwrap_or(new);
    let mut changes = Vec::new();
    let mut is_paired = vec![false; old.entries.len()];
    let partners = partners(&old.entries, &new.entries, policy);
    let mut edited = edited_calls(&old.entries, &new.entries, &partners, policy);
    for (index, entry) in new.entries.iter().enumerate() {
        let mut partner = partners[index];
        if let Some(call) = edited.remove(&index) {
            partner = Some(call.old);
            for mut difference in call.differences {
                difference.place.insert_str(0, "request ");
                changes.extend(Change::of(entry, &difference, &mut registry));
            }
        }
        let Some(partner) = partner else {
            changes.push(Change::new(entry, "call added", &mut registry));
            continue;
        };
        is_paired[partner] = true;
        let old_entry = &old.entries[partner];
        let old_version = old_entry.provider_version().map(str::as_bytes);
        let new_version = entry.provider_version().map(str::as_bytes);
        if old_version != new_version {
            let difference = Difference::new("version", old_version, new_version);
            changes.extend(Change::of(entry, &difference, &mut registry));
        }
        changes.extend(Change::between(
            old_entry,
            &entry.response,
            policy,
            &mut registry,
        ));
    }
    for (entry, is_paired) in old.entries.iter().zip(is_paired) {
        if !is_paired {
            changes.push(Change::new(entry, "call removed", &mut registry));
        }
    }
    changes
}
