//! The queues of the entries that share their rules for a key, and the ways from a request to them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;

use super::indexed::Indexed;
use super::queue::{Choice, LOOKAHEAD, Queue, Search, Standing};
use crate::exchange::Error;
use crate::matching::key::prepared::Prepared;
use crate::matching::wildcard;
use crate::protocol::{self, KeyRules};
use crate::settings::Policy;
use crate::values::{Placeholder, Unifier, placeholder};

/// A queue whose key has placeholders, and these in order.
type Slots = (usize, Vec<Placeholder>);

/// Entries by key. A queue is named by its index.
pub(super) struct KeyedQueues {
    pub(crate) rules: KeyRules,
    queues: Vec<Queue>,
    /// Keys are made from the stored requests, so that an edit or a new `ignore` counts.
    by_key: BTreeMap<Vec<u8>, usize>,
    /// The queues of sealed entries.
    by_digest: BTreeMap<String, usize>,
    /// Each `Vary` of a sealed entry, which its digest depends on.
    varies: BTreeSet<Vec<String>>,
    /// The keys with a wildcard and their queues, in order, found when they are first needed.
    patterns: Option<Vec<(Vec<u8>, usize)>>,
    /// Likewise the keys with placeholders, by what they are without their numbers.
    by_shape: Option<BTreeMap<Vec<u8>, VecDeque<Slots>>>,
}

impl KeyedQueues {
    /// Indexes the entries that were made under `own_rules`, by the keys that `rules` give them.
    pub(crate) fn new(
        own_rules: KeyRules,
        rules: KeyRules,
        entries: &[impl Indexed],
        policy: &Policy,
    ) -> Result<Self, Error> {
        let mut keyed = Self {
            rules,
            queues: Vec::new(),
            by_key: BTreeMap::new(),
            by_digest: BTreeMap::new(),
            varies: BTreeSet::new(),
            patterns: None,
            by_shape: None,
        };
        for (position, entry) in entries.iter().enumerate() {
            if entry.key_rules() != own_rules {
                continue;
            }
            let new_queue = keyed.queues.len();
            let queue = match entry.request() {
                Some(request) => {
                    let stored = match rules {
                        KeyRules::Format1 => Prepared::from_redacted(request, rules, policy),
                        _ => Prepared::from_stored(request, rules, policy)?,
                    };
                    let key = stored.key()?;
                    *keyed.by_key.entry(key).or_insert(new_queue)
                }
                None => {
                    let response = entry.response();
                    keyed
                        .varies
                        .insert(protocol::guess(response).varies_on(response));
                    let digest = entry.match_digest().to_owned();
                    *keyed.by_digest.entry(digest).or_insert(new_queue)
                }
            };
            if queue == new_queue {
                keyed.queues.push(Queue::default());
            }
            keyed.queues[queue].entries.push(position);
        }
        Ok(keyed)
    }

    /// Up to `reach` keys on each side of `key`, each with its queue.
    pub(super) fn neighbours<'k>(
        &'k self,
        key: &[u8],
        reach: usize,
    ) -> impl Iterator<Item = (&'k [u8], &'k Queue)> + use<'k> {
        let below = (Bound::Unbounded, Bound::Excluded(key));
        let above = (Bound::Included(key), Bound::Unbounded);
        let before = self.by_key.range::<[u8], _>(below).rev().take(reach);
        let after = self.by_key.range::<[u8], _>(above).take(reach);
        before
            .chain(after)
            .map(|(key, queue)| (&key[..], &self.queues[*queue]))
    }

    /// The best entry for a request. The exact key comes before other numbers for its fresh values,
    /// and both before a pattern.
    pub(crate) fn choose<'a>(
        &mut self,
        sent: &Prepared<'_>,
        search: &Search<'a, impl Indexed>,
    ) -> Result<Option<Choice<'a>>, Error> {
        let key = sent.key()?;
        let request = sent.request();
        let open = Unifier::new(search.table, &sent.fresh);
        let mut as_numbered = open.clone();
        for fresh in &sent.fresh {
            if fresh.is_in_key && fresh.placeholder.kind.has_identity() {
                as_numbered.pair(fresh.placeholder, fresh.placeholder);
            }
        }

        let exact = self.by_key.get(&key);
        let mut best =
            exact.and_then(|queue| self.queues[*queue].choose(request, &as_numbered, search));
        if best.as_ref().is_some_and(Choice::is_perfect) {
            return Ok(best);
        }
        for vary in &self.varies {
            if let Some(queue) = self.by_digest.get(&sent.digest(&key, vary)?) {
                let sealed = self.queues[*queue].choose(request, &as_numbered, search);
                best = Choice::better(best, sealed);
            }
        }
        if !open.is_trivial() {
            best = Choice::better(best, self.choose_by_shape(sent, &key, &open, search));
        }
        if best
            .as_ref()
            .is_none_or(|own| own.standing != Standing::Unused)
        {
            let by_pattern = self.choose_by_pattern(sent, &key, &as_numbered, search);
            best = Choice::better(best, by_pattern);
        }
        Ok(best)
    }

    fn choose_by_shape<'a>(
        &mut self,
        sent: &Prepared<'_>,
        key: &[u8],
        open: &Unifier<'a>,
        search: &Search<'a, impl Indexed>,
    ) -> Option<Choice<'a>> {
        let by_shape = self
            .by_shape
            .get_or_insert_with(|| shapes_among(&self.by_key));
        let candidates = by_shape.get_mut(&*placeholder::without_numbers(key, |_| true))?;
        while let Some((queue, _)) = candidates.front()
            && !self.queues[*queue].has_unused(search.is_used)
        {
            candidates.pop_front();
        }
        let sent_slots = slots(key);
        let mut best: Option<Choice<'a>> = None;
        let mut usable = 0;
        for (queue, stored_slots) in candidates.iter().take(search.reach) {
            let queue = &mut self.queues[*queue];
            if !queue.has_unused(search.is_used) {
                continue;
            }
            let mut unifier = open.clone();
            let mut pairs = stored_slots.iter().zip(&sent_slots);
            if !pairs.all(|(stored, sent)| unifier.pair(*stored, *sent)) {
                continue;
            }
            let choice = queue.choose(sent.request(), &unifier, search);
            usable += usize::from(
                choice
                    .as_ref()
                    .is_some_and(|own| own.standing == Standing::Unused),
            );
            best = Choice::better(best, choice);
            if best.as_ref().is_some_and(Choice::is_perfect) || usable > LOOKAHEAD {
                break;
            }
        }
        best
    }

    fn choose_by_pattern<'a>(
        &mut self,
        sent: &Prepared<'_>,
        key: &[u8],
        unifier: &Unifier<'a>,
        search: &Search<'a, impl Indexed>,
    ) -> Option<Choice<'a>> {
        let patterns = self
            .patterns
            .get_or_insert_with(|| patterns_among(&self.by_key));
        if patterns.is_empty() {
            return None;
        }
        // Trying every pattern for every call would take quadratic time.
        let likely = wildcard::likely_pattern(key);
        let likely = self
            .by_key
            .get(&likely)
            .filter(|_| wildcard::is_pattern(&likely));
        let fitting = patterns
            .iter()
            .filter(|(pattern, _)| wildcard::fits(pattern, key));
        let mut best = None;
        for queue in likely.into_iter().chain(fitting.map(|(_, queue)| queue)) {
            let choice = self.queues[*queue].choose(sent.request(), unifier, search);
            best = Choice::better(best, choice);
            if best
                .as_ref()
                .is_some_and(|own| own.standing == Standing::Unused)
            {
                break;
            }
        }
        best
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

fn shapes_among(by_key: &BTreeMap<Vec<u8>, usize>) -> BTreeMap<Vec<u8>, VecDeque<Slots>> {
    let mut by_shape = BTreeMap::<_, VecDeque<Slots>>::new();
    for (key, queue) in by_key {
        let slots = slots(key);
        if !slots.is_empty() {
            let shape = placeholder::without_numbers(key, |_| true).into_owned();
            by_shape
                .entry(shape)
                .or_default()
                .push_back((*queue, slots));
        }
    }
    for candidates in by_shape.values_mut() {
        candidates.make_contiguous().sort();
    }
    by_shape
}

/// The placeholders in a key whose numbers count.
fn slots(key: &[u8]) -> Vec<Placeholder> {
    let all = placeholder::occurrences(key).into_iter();
    all.map(|found| found.placeholder)
        .filter(|found| found.kind.has_identity())
        .collect()
}
