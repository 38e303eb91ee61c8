//! Finding, for each call of one cassette, the same call in another.

use std::collections::{BTreeMap, VecDeque};

use super::entry::Entry;
use super::placement::{overlaps, previous_turns};
use crate::exchange::digest;
use crate::matching::Prepared;
use crate::settings::Policy;

/// For each new entry, the old one in the same place of the same key's queue.
///
/// Where calls overlap, chance decides their places, so equal answers are paired first.
pub(super) fn partners(old: &[Entry], new: &[Entry], policy: &Policy) -> Vec<Option<usize>> {
    let old_keys = keys(old, policy);
    let new_keys = keys(new, policy);
    let mut partners = vec![None; new.len()];
    if has_overlap(old) || has_overlap(new) {
        pair(
            &with_answers(&old_keys, old),
            &with_answers(&new_keys, new),
            &mut partners,
        );
    }
    pair(&old_keys, &new_keys, &mut partners);
    partners
}

/// Pairs the entries that have no partner yet, in the order of their equal keys.
fn pair<K: Ord>(old: &[K], new: &[K], partners: &mut [Option<usize>]) {
    let mut is_paired = vec![false; old.len()];
    for partner in partners.iter().flatten() {
        is_paired[*partner] = true;
    }
    let mut queues = BTreeMap::<&K, VecDeque<usize>>::new();
    for (index, key) in old.iter().enumerate() {
        if !is_paired[index] {
            queues.entry(key).or_default().push_back(index);
        }
    }
    for (key, partner) in new.iter().zip(partners) {
        if partner.is_none() {
            *partner = queues.get_mut(key).and_then(VecDeque::pop_front);
        }
    }
}

fn has_overlap(entries: &[Entry]) -> bool {
    overlaps(entries.iter().map(|entry| &entry.placement)).contains(&true)
}

/// The digest of each entry's key, and of those of the turns before it.
fn keys(entries: &[Entry], policy: &Policy) -> Vec<String> {
    let previous_turns = previous_turns(entries.iter().map(|entry| &entry.placement));
    let mut keys: Vec<String> = Vec::with_capacity(entries.len());
    for (entry, previous) in entries.iter().zip(previous_turns) {
        let own = key_digest(entry, policy);
        keys.push(match previous {
            Some(previous) => digest(format!("{}{own}", keys[previous]).as_bytes()),
            None => own,
        });
    }
    keys
}

fn with_answers<'a>(keys: &'a [String], entries: &[Entry]) -> Vec<(&'a str, impl Ord + use<>)> {
    let answers = entries.iter().map(|entry| {
        let response = &entry.response;
        (response.status, response.body(), response.error.is_some())
    });
    keys.iter().map(String::as_str).zip(answers).collect()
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
