//! What changed between two cassettes, call by call.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use super::{Cassette, Entry};
use crate::exchange::digest;
use crate::exchange::{Response, shorten};
use crate::matching::Excerpt;
use crate::matching::compare::Difference;
use crate::secrets::SecretRegistry;
use crate::settings::{Policy, Settings};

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

    pub(crate) fn between(
        old: &Entry,
        new: &Response,
        policy: &Policy,
        registry: &mut SecretRegistry,
    ) -> Vec<Self> {
        let differences = policy.differences(old.rules(), &old.response, new);
        let call = if differences.is_empty() {
            String::new()
        } else {
            call_of(old, registry)
        };
        let change = |found: &Difference| Self {
            call: call.clone(),
            text: Excerpt::of(found, registry).to_string(),
            is_breaking: found.is_breaking,
        };
        differences.iter().map(change).collect()
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn call_of(entry: &Entry, registry: &mut SecretRegistry) -> String {
    shorten(&registry.mask(entry.title().as_bytes()), 200)
}

impl Cassette {
    /// How `new` differs from this cassette. Calls are paired by their match keys, and volatile fields are left out.
    pub fn diff(&self, new: &Self, settings: &Settings) -> Vec<Change> {
        // `Settings` are checked when they are read.
        let Ok(policy) = Policy::new(settings.clone(), &[]) else {
            return Vec::new();
        };
        let (mut registry, mut changes, mut is_paired) = (
            SecretRegistry::default(),
            Vec::new(),
            vec![false; self.entries.len()],
        );
        for (index, entry) in self.entries.iter().chain(&new.entries).enumerate() {
            // Either side may have been edited by hand.
            let _ = registry.learn_from(index, entry.request(), &entry.response, &policy);
        }
        let whole = |entry: &Entry, text: &str, registry: &mut SecretRegistry| Change {
            call: call_of(entry, registry),
            text: text.into(),
            is_breaking: false,
        };
        for (entry, partner) in new.entries.iter().zip(pair(self, new, &policy)) {
            let Some(partner) = partner else {
                changes.push(whole(entry, "call added", &mut registry));
                continue;
            };
            let old = &self.entries[partner];
            is_paired[partner] = true;
            if old.provider_version != entry.provider_version {
                let versions = Difference::new(
                    "version",
                    old.provider_version().map(str::as_bytes),
                    entry.provider_version().map(str::as_bytes),
                );
                changes.push(whole(
                    entry,
                    &Excerpt::of(&versions, &mut registry).to_string(),
                    &mut registry,
                ));
            }
            changes.extend(Change::between(
                old,
                &entry.response,
                &policy,
                &mut registry,
            ));
        }
        for (entry, _) in self
            .entries
            .iter()
            .zip(is_paired)
            .filter(|(_, is_paired)| !is_paired)
        {
            changes.push(whole(entry, "call removed", &mut registry));
        }
        changes
    }
}

/// For each new entry, the old one in the same place of the same key's queue.
pub(super) fn pair(old: &Cassette, new: &Cassette, policy: &Policy) -> Vec<Option<usize>> {
    let by_digest = old
        .entries
        .iter()
        .chain(&new.entries)
        .any(|entry| entry.request().is_none());
    let key = |entry: &Entry| match entry.request().and_then(|request| policy.key(request).ok()) {
        Some(key) if by_digest => digest(&key).into_bytes(),
        Some(key) => key,
        None => entry.match_digest.clone().into_bytes(),
    };
    let mut queues = BTreeMap::<Vec<u8>, VecDeque<usize>>::new();
    for (index, entry) in old.entries.iter().enumerate() {
        queues.entry(key(entry)).or_default().push_back(index);
    }
    new.entries
        .iter()
        .map(|entry| queues.get_mut(&key(entry))?.pop_front())
        .collect()
}
