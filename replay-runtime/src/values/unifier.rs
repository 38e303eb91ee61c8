//! Deciding which of an entry's placeholders the fresh values of a request stand for.

use std::collections::{BTreeMap, BTreeSet};

use super::placeholder::{self, Placeholder};
use super::table::{Fresh, ValueTable};

/// The choices made so far, between one request and one entry.
#[derive(Clone)]
pub(crate) struct Unifier<'a> {
    table: &'a ValueTable,
    /// For the provisional placeholder of each fresh value, the entry's, once it is chosen.
    chosen: BTreeMap<Placeholder, Option<Placeholder>>,
    taken: BTreeSet<Placeholder>,
}

impl<'a> Unifier<'a> {
    pub(crate) fn new(table: &'a ValueTable, fresh: &[Fresh]) -> Self {
        Self {
            table,
            chosen: fresh.iter().map(|one| (one.placeholder, None)).collect(),
            taken: BTreeSet::new(),
        }
    }

    /// For an entry whose key equals the request's, which confirms the provisional placeholders.
    pub(crate) fn as_numbered(table: &'a ValueTable, fresh: &[Fresh]) -> Self {
        let mut unifier = Self::new(table, fresh);
        for fresh in fresh {
            if fresh.is_in_key && fresh.placeholder.kind.has_identity() {
                unifier.pair(fresh.placeholder, fresh.placeholder);
            }
        }
        unifier
    }

    /// Whether the request has no fresh value, so that texts fit only if they are equal.
    pub(crate) fn is_trivial(&self) -> bool {
        self.chosen.is_empty()
    }

    /// Whether what was sent can stand for what is stored, given the earlier choices.
    pub(crate) fn pair(&mut self, stored: Placeholder, sent: Placeholder) -> bool {
        match self.chosen.get_mut(&sent) {
            None => stored == sent,
            Some(Some(chosen)) => *chosen == stored,
            Some(choice) => {
                let is_free = self.table.is_free(stored) && self.taken.insert(stored);
                let fits = is_free || !stored.kind.has_identity();
                *choice = fits.then_some(stored);
                fits
            }
        }
    }

    /// Pairs the placeholders of two texts, which must be equal apart from the numbers of their placeholders.
    pub(crate) fn pair_texts(&mut self, stored: &[u8], sent: &[u8]) -> bool {
        if self.is_trivial() {
            return stored == sent;
        }
        let shape = |text| placeholder::without_numbers(text, |_| true);
        if shape(stored) != shape(sent) {
            return false;
        }
        let stored = placeholder::occurrences(stored);
        let sent = placeholder::occurrences(sent);
        let mut pairs = stored.iter().zip(&sent);
        pairs.all(|(stored, sent)| self.pair(stored.placeholder, sent.placeholder))
    }

    /// Pairs the times of two texts that are known to match.
    pub(crate) fn pair_times(&mut self, stored: &[u8], sent: &[u8]) {
        let times = |text| {
            let all = placeholder::occurrences(text).into_iter();
            all.map(|found| found.placeholder)
                .filter(|found| found.kind == placeholder::Kind::Time)
        };
        for (stored, sent) in times(stored).zip(times(sent)) {
            self.pair(stored, sent);
        }
    }

    /// The placeholder that was chosen for a fresh value.
    pub(crate) fn choice(&self, fresh: &Fresh) -> Option<Placeholder> {
        *self.chosen.get(&fresh.placeholder)?
    }
}
