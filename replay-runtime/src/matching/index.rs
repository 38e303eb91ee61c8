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
    used: usize,
    /// How often the key was asked for once its entries were used up.
    extra_calls: usize,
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
    /// Only unused entries that the caller has ruled out, such as this one.
    RuledOut(usize),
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

    /// Uses the next entry for a request, of those that `fits` allows.
    pub(crate) fn take(
        &mut self,
        request: &Prepared<'_>,
        fits: &dyn Fn(usize) -> bool,
        entries: &[impl Indexed],
        policy: &Policy,
    ) -> Result<Lookup, Error> {
        let Some(queue) = self.queue_for(request)? else {
            return Ok(Lookup::Absent);
        };
        let queue = &mut self.queues[queue];
        if !queue.has_unused() {
            queue.extra_calls += 1;
            return Ok(queue.used_up());
        }
        let unused = &mut queue.entries[queue.used..];
        let Some(first) = unused.iter().position(|entry| fits(*entry)) else {
            return Ok(Lookup::RuledOut(unused[0]));
        };
        let mut place = first;
        if unused.len() > 1 && policy.settings.ordered != Some(true) {
            let others = &unused[first..];
            place += with_same_credentials(others, fits, request.request(), entries, policy);
        }
        unused[..=place].rotate_right(1);
        queue.used += 1;
        self.is_used[unused[0]] = true;
        Ok(Lookup::Found(unused[0]))
    }

    /// What [`Self::take`] would find. Nothing is used up.
    pub(crate) fn peek(
        &mut self,
        request: &Prepared<'_>,
        fits: &dyn Fn(usize) -> bool,
    ) -> Result<Lookup, Error> {
        let Some(queue) = self.queue_for(request)? else {
            return Ok(Lookup::Absent);
        };
        let queue = &self.queues[queue];
        let unused = &queue.entries[queue.used..];
        Ok(match unused.iter().find(|entry| fits(**entry)) {
            Some(entry) => Lookup::Found(*entry),
            None if unused.is_empty() => queue.used_up(),
            None => Lookup::RuledOut(unused[0]),
        })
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
        self.used < self.entries.len()
    }

    fn next_or_last(&self) -> usize {
        self.entries[self.used.min(self.entries.len() - 1)]
    }

    fn used_up(&self) -> Lookup {
        Lookup::UsedUp {
            last: self.next_or_last(),
            recorded: self.entries.len(),
            asked: self.used + self.extra_calls,
        }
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
fn with_same_credentials(
    unused: &[usize],
    fits: &dyn Fn(usize) -> bool,
    request: &Request,
    entries: &[impl Indexed],
    policy: &Policy,
) -> usize {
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
    let mut nearest = unused.iter().take(LOOKAHEAD);
    nearest
        .position(|entry| has_same(entry) && fits(*entry))
        .unwrap_or(0)
}
