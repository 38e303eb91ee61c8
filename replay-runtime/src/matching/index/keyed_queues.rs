//! The queues of the entries that share their rules for a key, and the ways from a request to them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque, btree_map};
use std::mem;
use std::ops::Bound;

use super::headers::Binding;
use super::indexed::Indexed;
use super::queue::{Choice, LOOKAHEAD, Queue, Search, Standing};
use crate::exchange::Error;
use crate::matching::KeyRules;
use crate::matching::key::prepared::Prepared;
use crate::protocol::{self, parts::Role};
use crate::settings::Policy;
use crate::values::placeholder::redacted::{ANY, SUPPLIED};
use crate::values::template::{self, Blank, Templates};
use crate::values::{Placeholder, Unifier, placeholder};

/// A queue whose key has placeholders, and these in order.
type Slots = (usize, Vec<Placeholder>);

/// Entries by key. A queue is named by its index.
pub(super) struct KeyedQueues {
    pub(crate) rules: KeyRules,
    /// Whether some entry may have been stored under the keys of format 2.
    has_older_keys: bool,
    queues: Vec<Queue>,
    /// Keys are made from the stored requests, so that an edit or a new `ignore` counts.
    by_key: BTreeMap<Vec<u8>, usize>,
    /// The entries that are not in `by_key` yet, by action. A call can only match those of its own.
    unkeyed: BTreeMap<String, Vec<usize>>,
    /// The queues of sealed entries.
    by_digest: BTreeMap<String, usize>,
    /// Each `Vary` of a sealed entry, which its digest depends on.
    varies: BTreeSet<Vec<String>>,
    /// Each list of blanks that a sealed entry has.
    blanks: BTreeSet<Vec<Blank>>,
    /// The entries with holes, found when they are first needed.
    templates: Option<Templates>,
    /// Likewise the keys with placeholders, by what they are without their numbers.
    by_shape: Option<BTreeMap<Vec<u8>, VecDeque<Slots>>>,
}

impl KeyedQueues {
    /// Indexes the entries that have these rules.
    pub(crate) fn new(rules: KeyRules, entries: &[impl Indexed]) -> Self {
        let mut keyed = Self {
            rules,
            has_older_keys: rules == KeyRules::Strict
                && entries.iter().any(|own| own.binding() == Binding::Choosing),
            queues: Vec::new(),
            by_key: BTreeMap::new(),
            unkeyed: BTreeMap::new(),
            by_digest: BTreeMap::new(),
            varies: BTreeSet::new(),
            blanks: BTreeSet::new(),
            templates: None,
            by_shape: None,
        };
        for (position, entry) in entries.iter().enumerate() {
            if entry.key_rules() != rules {
                continue;
            }
            if let Some(request) = entry.request() {
                keyed
                    .unkeyed
                    .entry(request.action.clone())
                    .or_default()
                    .push(position);
                continue;
            }
            let response = entry.response();
            keyed
                .varies
                .insert(protocol::guess(response).varies_on(response));
            keyed.blanks.extend(entry.blanks().map(<[Blank]>::to_vec));
            let queue = keyed.by_digest.entry(entry.match_digest().to_owned());
            enqueue(&mut keyed.queues, queue, position);
        }
        keyed
    }

    /// Makes every key that has not been needed so far.
    pub(super) fn key_all(
        &mut self,
        entries: &[impl Indexed],
        policy: &Policy,
    ) -> Result<(), Error> {
        let positions = Vec::from_iter(mem::take(&mut self.unkeyed).into_values().flatten());
        self.key(positions, entries, policy)
    }

    fn key(
        &mut self,
        positions: Vec<usize>,
        entries: &[impl Indexed],
        policy: &Policy,
    ) -> Result<(), Error> {
        for position in positions {
            if let Some(request) = entries[position].request() {
                let key = Prepared::from_stored(request, self.rules, policy)?.key()?;
                enqueue(&mut self.queues, self.by_key.entry(key), position);
                self.by_shape = None;
            }
        }
        Ok(())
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
    /// and both before a template.
    pub(crate) fn choose<'a>(
        &mut self,
        sent: &Prepared<'_>,
        search: &Search<'a, impl Indexed>,
    ) -> Result<Option<Choice<'a>>, Error> {
        let key = sent.key()?;
        let request = sent.request();
        if let Some(positions) = self.unkeyed.remove(&request.action) {
            self.key(positions, search.entries, search.policy)?;
        }
        let open = Unifier::new(search.table, &sent.fresh);
        let as_numbered = Unifier::as_numbered(search.table, &sent.fresh);

        let exact = self.by_key.get(&key);
        let mut best =
            exact.and_then(|queue| self.queues[*queue].choose(request, &as_numbered, search));
        if best.as_ref().is_some_and(Choice::is_perfect) {
            return Ok(best);
        }
        let older_key = self.has_older_keys.then(|| sent.older_key()).transpose()?;
        let older_key = older_key.filter(|own| *own != key);
        for vary in &self.varies {
            let older = [&key]
                .into_iter()
                .chain(&older_key)
                .map(|own| (own, Binding::Choosing));
            // Of two equal calls, `RECORD=auto` has given the first one the older entry.
            for (key, binding) in older.chain([(&key, Binding::All)]) {
                if let Some(queue) = self.by_digest.get(&sent.digest(key, vary, binding)?) {
                    let sealed = self.queues[*queue].choose(request, &as_numbered, search);
                    best = Choice::better(best, sealed);
                }
            }
        }
        if let Some(queue) = older_key.and_then(|own| self.by_key.get(&own)) {
            let older = self.queues[*queue].choose(request, &as_numbered, search);
            let is_older = |own: &Choice<'_>| search.entries[own.entry].binding() != Binding::All;
            best = Choice::better(best, older.filter(is_older));
        }
        if !open.is_trivial() {
            best = Choice::better(best, self.choose_by_shape(sent, &key, &open, search));
        }
        if best
            .as_ref()
            .is_none_or(|own| own.standing != Standing::Unused)
        {
            best = Choice::better(best, self.choose_by_template(sent, &as_numbered, search)?);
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

    fn choose_by_template<'a>(
        &mut self,
        sent: &Prepared<'_>,
        unifier: &Unifier<'a>,
        search: &Search<'a, impl Indexed>,
    ) -> Result<Option<Choice<'a>>, Error> {
        let templates = match &mut self.templates {
            Some(templates) => templates,
            absent => absent.insert(templates_among(self.rules, search)?),
        };
        if templates.is_empty() {
            return Ok(None);
        }
        let stored = sent.to_stored()?;
        let values = templates.read(&stored)?;
        let mut tried = BTreeSet::new();
        let mut best: Option<Choice<'a>> = None;
        for entry in templates
            .fitting(&values, search.first_unused)
            .take(search.reach)
        {
            if !tried.insert(templates.texts(entry)) {
                continue;
            }
            let filled = sent.with(Cow::Owned(templates.fill(entry, &stored)?));
            if let Some(queue) = self.by_key.get(&filled.key()?) {
                let choice = self.queues[*queue].choose(filled.request(), unifier, search);
                best = Choice::better(best, choice);
            }
            if best
                .as_ref()
                .is_some_and(|own| own.standing == Standing::Unused)
            {
                break;
            }
        }
        Ok(best)
    }

    /// The call as each sealed entry would have blanked it.
    pub(super) fn blanked<'c>(
        &self,
        undetected: &'c Prepared<'_>,
    ) -> Result<Vec<Prepared<'c>>, Error> {
        let stored = undetected.to_stored()?;
        let mut calls = Vec::new();
        for blanks in &self.blanks {
            let blanked = template::blank(&stored, blanks)?;
            calls.extend(blanked.map(|request| undetected.with(Cow::Owned(request))));
        }
        Ok(calls)
    }
}

/// Adds an entry to the queue of a key, which is made if there is none.
fn enqueue<K: Ord>(queues: &mut Vec<Queue>, queue: btree_map::Entry<'_, K, usize>, entry: usize) {
    let queue = *queue.or_insert_with(|| {
        queues.push(Queue::default());
        queues.len() - 1
    });
    queues[queue].entries.push(entry);
}

fn templates_among(rules: KeyRules, search: &Search<'_, impl Indexed>) -> Result<Templates, Error> {
    let mut templates = Templates::default();
    for (position, entry) in search.entries.iter().enumerate() {
        let Some(request) = entry.request().filter(|_| entry.key_rules() == rules) else {
            continue;
        };
        let is_hole = |role: Role<'_>, placeholder: &[u8]| match role {
            Role::Header(name) if !search.policy.binds_header(request.rules(), name) => false,
            _ if placeholder == SUPPLIED.as_bytes() => entry.has_other_secrets(),
            _ => placeholder == ANY.as_bytes(),
        };
        templates.add(position, request, &is_hole)?;
    }
    Ok(templates)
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
