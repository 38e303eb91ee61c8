//! Finding the entry for a request: each key has a queue of entries, and each entry is used once.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::prepare::Prepared;
use super::wildcard;
use crate::exchange::{Error, Request, digest};
use crate::secrets::placeholder;
use crate::settings::Policy;

/// How far down a queue to look for the entry that was recorded with the same credentials.
const LOOKAHEAD: usize = 32;

/// What the index needs to know of a cassette's entry.
pub(crate) trait Indexed {
    /// The stored request, unless the entry is sealed.
    fn request(&self) -> Option<&Request>;

    /// The digest of its key.
    fn match_digest(&self) -> &str;
}

/// The entries of the cassette that is replayed, by key. An entry is named by its position.
#[derive(Default)]
pub(crate) struct ReplayIndex {
    queues: Vec<Queue>,
    /// The queue of each key. Keys are made from the stored requests, so that an edit or a new
    /// `ignore` counts.
    by_key: BTreeMap<Vec<u8>, usize>,
    /// The queues of sealed entries.
    by_digest: BTreeMap<String, usize>,
    /// The keys with a wildcard and their queues, in order, found when they are first needed.
    patterns: Option<Vec<(Vec<u8>, usize)>>,
    is_used: Vec<bool>,
}

/// The entries of one key.
#[derive(Default)]
struct Queue {
    /// The used ones come first.
    entries: Vec<usize>,
    /// How often the key was asked for, which may be more often than it has entries.
    asked: usize,
}

/// What the index has for a request.
pub(crate) enum Lookup {
    /// This entry, which is now used.
    Found(usize),
    /// Only entries that have been used.
    UsedUp {
        last: usize,
        recorded: usize,
        asked: usize,
    },
    Absent,
}

impl ReplayIndex {
    pub(crate) fn new(entries: &[impl Indexed], policy: &Policy) -> Result<Self, Error> {
        let mut index = Self {
            is_used: vec![false; entries.len()],
            ..Self::default()
        };
        for (position, entry) in entries.iter().enumerate() {
            let new_queue = index.queues.len();
            let queue = match entry.request() {
                Some(request) => {
                    let key = Prepared::from_stored(request, policy)?.key()?;
                    *index.by_key.entry(key).or_insert(new_queue)
                }
                None => {
                    let digest = entry.match_digest().to_owned();
                    *index.by_digest.entry(digest).or_insert(new_queue)
                }
            };
            if queue == new_queue {
                index.queues.push(Queue::default());
            }
            index.queues[queue].entries.push(position);
        }
        Ok(index)
    }

    /// Uses the next entry for a request.
    pub(crate) fn take(
        &mut self,
        request: &Prepared<'_>,
        entries: &[impl Indexed],
        policy: &Policy,
    ) -> Result<Lookup, Error> {
        let Some(queue) = self.queue_for(request)? else {
            return Ok(Lookup::Absent);
        };
        let queue = &mut self.queues[queue];
        let used = queue.asked;
        queue.asked += 1;
        if used >= queue.entries.len() {
            return Ok(Lookup::UsedUp {
                last: queue.next_or_last(),
                recorded: queue.entries.len(),
                asked: queue.asked,
            });
        }
        let unused = &mut queue.entries[used..];
        if unused.len() > 1 && policy.settings.ordered != Some(true) {
            prefer_same_credentials(unused, request.request(), entries, policy);
        }
        self.is_used[unused[0]] = true;
        Ok(Lookup::Found(unused[0]))
    }

    /// Whether an unused entry fits a request. None is used up.
    pub(crate) fn has_unused(&mut self, request: &Prepared<'_>) -> Result<bool, Error> {
        let queue = self.queue_for(request)?;
        Ok(queue.is_some_and(|queue| self.queues[queue].has_unused()))
    }

    pub(crate) fn is_used(&self, entry: usize) -> bool {
        self.is_used[entry]
    }

    pub(crate) fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.is_used.len()).filter(|entry| !self.is_used[*entry])
    }

    pub(crate) fn key_count(&self) -> usize {
        self.by_key.len()
    }

    /// Up to `reach` keys on each side of `key`, each with the entry that it would give.
    pub(crate) fn neighbours<'i>(
        &'i self,
        key: &[u8],
        reach: usize,
    ) -> impl Iterator<Item = (&'i [u8], usize)> {
        let below = (Bound::Unbounded, Bound::Excluded(key));
        let above = (Bound::Included(key), Bound::Unbounded);
        let before = self.by_key.range::<[u8], _>(below).rev().take(reach);
        let after = self.by_key.range::<[u8], _>(above).take(reach);
        before
            .chain(after)
            .map(|(key, queue)| (&key[..], self.queues[*queue].next_or_last()))
    }

    fn queue_for(&mut self, request: &Prepared<'_>) -> Result<Option<usize>, Error> {
        if let Some(queue) = self.queue_of(&request.key()?) {
            return Ok(Some(queue));
        }
        let keys = request.other_keys()?;
        Ok(keys.iter().find_map(|key| self.queue_of(key)))
    }

    /// A queue with unused entries comes before one without, and the exact key before a pattern.
    fn queue_of(&mut self, key: &[u8]) -> Option<usize> {
        let exact = match self.by_key.get(key) {
            None if !self.by_digest.is_empty() => self.by_digest.get(&digest(key)).copied(),
            found => found.copied(),
        };
        let has_unused = |queue: &usize| self.queues[*queue].has_unused();
        if exact.as_ref().is_some_and(has_unused) {
            return exact;
        }

        let patterns = self
            .patterns
            .get_or_insert_with(|| patterns_among(&self.by_key));
        if patterns.is_empty() {
            return exact;
        }
        // Trying every pattern for every call would take quadratic time.
        let likely = wildcard::likely_pattern(key);
        if let Some(queue) = self.by_key.get(&likely)
            && wildcard::is_pattern(&likely)
            && has_unused(queue)
        {
            return Some(*queue);
        }
        let first_fit = |is_wanted: &dyn Fn(&usize) -> bool| {
            let mut wanted = patterns.iter().filter(|(_, queue)| is_wanted(queue));
            let (_, queue) = wanted.find(|(pattern, _)| wildcard::fits(pattern, key))?;
            Some(*queue)
        };
        first_fit(&has_unused)
            .or(exact)
            .or_else(|| first_fit(&|_| true))
    }
}

impl Queue {
    fn has_unused(&self) -> bool {
        self.asked < self.entries.len()
    }

    fn next_or_last(&self) -> usize {
        self.entries[self.asked.min(self.entries.len() - 1)]
    }
}

fn patterns_among(by_key: &BTreeMap<Vec<u8>, usize>) -> Vec<(Vec<u8>, usize)> {
    let mut patterns: Vec<_> = by_key
        .iter()
        .filter(|(key, _)| wildcard::is_pattern(key))
        .map(|(key, queue)| (key.clone(), *queue))
        .collect();
    patterns.sort_by_key(|(_, queue)| *queue);
    patterns
}

/// Two users who ask for the same thing each get their own answer, whoever asks first.
fn prefer_same_credentials(
    unused: &mut [usize],
    request: &Request,
    entries: &[impl Indexed],
    policy: &Policy,
) {
    let has_name = |value: &[u8]| {
        let spans = placeholder::plain_in(value);
        spans.into_iter().any(|span| value[span].contains(&b'_'))
    };
    let credentials: Vec<_> = request
        .headers
        .iter()
        .filter(|(name, value)| policy.is_credential(name, value) && has_name(value))
        .collect();
    let has_same = |entry: &usize| {
        let Some(recorded) = entries[*entry].request() else {
            return false;
        };
        let mut sent = credentials.iter();
        sent.all(|(name, value)| recorded.headers.get(name) == Some(value))
    };
    if let Some(place) = unused.iter().take(LOOKAHEAD).position(has_same) {
        unused[..=place].rotate_right(1);
    }
}
