//! Finding, for each call of one cassette, the same call in another.

use std::collections::{BTreeMap, VecDeque};

use super::entry::Entry;
use crate::exchange::digest;
use crate::matching::Prepared;
use crate::settings::Policy;

/// For each new entry, the old one in the same place of the same key's queue.
pub(super) fn partners(old: &[Entry], new: &[Entry], policy: &Policy) -> Vec<Option<usize>> {
    let mut queues = BTreeMap::<String, VecDeque<usize>>::new();
    for (index, entry) in old.iter().enumerate() {
        queues
            .entry(key_digest(entry, policy))
            .or_default()
            .push_back(index);
    }
    new.iter()
        .map(|entry| queues.get_mut(&key_digest(entry, policy))?.pop_front())
        .collect()
}

/// Taken anew where there is a request, which may have been edited.
fn key_digest(entry: &Entry, policy: &Policy) -> String {
    let prepared = entry
        .request()
        .map(|request| Prepared::from_stored(request, policy));
    match prepared.map(|prepared| prepared?.key()) {
        Some(Ok(key)) => digest(&key),
        _ => entry.match_digest.clone(),
    }
}
