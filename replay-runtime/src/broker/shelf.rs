//! The entries of the cassette that is replayed: a queue for each key.

use std::collections::BTreeMap;

use crate::cassette::Entry;
use crate::exchange::digest;
use crate::exchange::{Error, Request};
use crate::matching::key;
use crate::secrets::{SecretRegistry, placeholder};
use crate::settings::Policy;
use crate::syntax::find;

/// How far down a queue to look for the entry that was recorded with the same credentials.
const LOOKAHEAD: usize = 32;

#[derive(Default)]
pub(super) struct ReplayIndex {
    /// Keys are made from the stored requests, so that an edit or a new `ignore` counts.
    pub(super) open: BTreeMap<Vec<u8>, usize>,
    sealed: BTreeMap<String, usize>,
    /// The keys with a wildcard, found at the first request that needs them.
    patterns: Option<Vec<(Vec<u8>, usize)>>,
    pub(super) queues: Vec<Queue>,
    pub(super) is_used: Vec<bool>,
    /// Under `ordered`, the entry whose turn it is.
    pub(super) next: usize,
    /// An entry that was recorded under other settings. They may have changed its key, so a miss must name them.
    pub(super) stale: Option<usize>,
}

#[derive(Default)]
pub(super) struct Queue {
    pub(super) entries: Vec<usize>,
    pub(super) asked: usize,
}

pub(super) enum Lookup {
    Fresh(usize),
    Repeated(usize),
    UsedUp {
        recorded: usize,
        asked: usize,
        last: usize,
    },
    Absent,
}

impl ReplayIndex {
    pub(super) fn new(entries: &[Entry], policy: &Policy) -> Result<Self, Error> {
        let (mut shelf, mut registry) = (
            Self {
                is_used: vec![false; entries.len()],
                ..Self::default()
            },
            SecretRegistry::default(),
        );
        for (index, entry) in entries.iter().enumerate() {
            let fresh = shelf.queues.len();
            let queue = match entry.request() {
                // Redacting again lets a cassette from before a name was known as secret match today's requests.
                Some(request) => *shelf
                    .open
                    .entry(policy.key(&*registry.redact_bound(request, policy)?)?)
                    .or_insert(fresh),
                None => *shelf
                    .sealed
                    .entry(entry.match_digest.clone())
                    .or_insert(fresh),
            };
            if queue == fresh {
                shelf.queues.push(Queue::default());
            }
            shelf.queues[queue].entries.push(index);
            if shelf.stale.is_none() && !entry.is_current(policy) {
                shelf.stale = Some(index);
            }
        }
        Ok(shelf)
    }

    pub(super) fn take(
        &mut self,
        key: &[u8],
        request: &Request,
        entries: &[Entry],
        policy: &Policy,
    ) -> Lookup {
        let Some(queue) = self.queue_of(key) else {
            return Lookup::Absent;
        };
        let Queue {
            entries: waiting,
            asked,
        } = &mut self.queues[queue];
        *asked += 1;
        if *asked > waiting.len() {
            let last = waiting[waiting.len() - 1];
            return match policy.settings.allow_repeats {
                Some(true) => Lookup::Repeated(last),
                _ => Lookup::UsedUp {
                    recorded: waiting.len(),
                    asked: *asked,
                    last,
                },
            };
        }
        let waiting = &mut waiting[*asked - 1..];
        if waiting.len() > 1 && policy.settings.ordered != Some(true) {
            prefer_same_credentials(waiting, request, entries, policy);
        }
        self.is_used[waiting[0]] = true;
        Lookup::Fresh(waiting[0])
    }

    pub(super) fn has_unused(&mut self, key: &[u8]) -> bool {
        self.queue_of(key)
            .is_some_and(|queue| self.queues[queue].asked < self.queues[queue].entries.len())
    }

    fn queue_of(&mut self, key: &[u8]) -> Option<usize> {
        let exact = match self.open.get(key) {
            None if !self.sealed.is_empty() => self.sealed.get(&digest(key)),
            found => found,
        };
        let has_more = |queue: usize| self.queues[queue].asked < self.queues[queue].entries.len();
        if exact.is_some_and(|queue| has_more(*queue)) {
            return exact.copied();
        }
        let patterns = self.patterns.get_or_insert_with(|| {
            let with_wildcard = self.open.iter().filter(|(key, _)| {
                key.contains(&b'Y') && find(key, placeholder::ANY.as_bytes()).is_some()
            });
            let mut patterns: Vec<_> = with_wildcard
                .map(|(key, queue)| (key.clone(), *queue))
                .collect();
            patterns.sort_by_key(|(_, queue)| *queue);
            patterns
        });
        if !patterns.is_empty()
            && let Some(queue) = self
                .open
                .get(&key::likely_pattern(key))
                .filter(|queue| has_more(**queue))
            && patterns
                .binary_search_by_key(queue, |(_, queue)| *queue)
                .is_ok()
        {
            return Some(*queue);
        }
        let fitting = |wants_more: bool| {
            patterns
                .iter()
                .find(|(pattern, queue)| has_more(*queue) == wants_more && key::fits(pattern, key))
        };
        fitting(true)
            .map(|found| found.1)
            .or(exact.copied())
            .or_else(|| fitting(false).map(|found| found.1))
    }

    pub(super) fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.is_used.len()).filter(|index| !self.is_used[*index])
    }
}

/// Two users who ask for the same thing each get their own answer, whoever asks first.
fn prefer_same_credentials(
    waiting: &mut [usize],
    request: &Request,
    entries: &[Entry],
    policy: &Policy,
) {
    let mut sent: Vec<_> = request
        .headers
        .iter()
        .filter(|(name, value)| policy.is_credential(name, value))
        .collect();
    sent.retain(|(_, value)| find(value, b"REDACTED_").is_some());
    let has_same = |index: &usize| {
        entries[*index].request().is_some_and(|recorded| {
            sent.iter()
                .all(|(name, value)| recorded.headers.get(name) == Some(value))
        })
    };
    if let Some(place) = waiting.iter().take(LOOKAHEAD).position(has_same) {
        waiting[..=place].rotate_right(1);
    }
}
