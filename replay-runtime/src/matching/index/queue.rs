//! The entries that share a key, and the choice among them.

use std::collections::{BTreeMap, VecDeque};

use super::headers::{self, HeaderFit, Recorded};
use super::indexed::Indexed;
use crate::exchange::Request;
use crate::matching::KeyRules;
use crate::settings::Policy;
use crate::values::{Unifier, ValueTable};

/// Once an entry will do, this many more are tried for one that fits better.
pub(super) const LOOKAHEAD: usize = 32;

/// What stays the same while the entry for one call is sought.
pub(super) struct Search<'a, E> {
    pub(crate) entries: &'a [E],
    pub(super) is_used: &'a [bool],
    pub(super) first_unused: usize,
    /// Whether the call may have an unused entry.
    pub(super) is_eligible: &'a dyn Fn(usize) -> bool,
    pub(super) may_repeat: &'a dyn Fn(usize) -> bool,
    pub(crate) table: &'a ValueTable,
    pub(crate) policy: &'a Policy,
    /// How many entries of one queue are compared at most.
    pub(crate) reach: usize,
}

/// What an entry can be to a call, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Unused,
    /// It is unused, but not eligible.
    RuledOut,
    /// It has been used, and may be again.
    Repeated,
    /// It is unused, but the call's credentials are wrong for it.
    Refused,
    UsedUp,
}

/// An entry that could answer a call.
pub(super) struct Choice<'a> {
    pub(crate) entry: usize,
    pub(super) standing: Standing,
    pub(crate) fit: HeaderFit,
    pub(crate) unifier: Unifier<'a>,
    /// If it has been used, how many used entries fit the call.
    pub(crate) recorded: usize,
}

impl Choice<'_> {
    pub(super) fn is_perfect(&self) -> bool {
        self.standing == Standing::Unused && self.fit.distance == 0
    }

    /// Of two that are as good, `first`.
    pub(super) fn better(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let rank = |choice: &Self| (choice.standing, choice.fit.distance);
        match (&first, &second) {
            (Some(own), Some(other)) if rank(other) < rank(own) => second,
            (Some(_), _) => first,
            (None, _) => second,
        }
    }
}

impl<'a, E: Indexed> Search<'a, E> {
    /// Nothing, if the headers make it another call.
    pub(super) fn judge(
        &self,
        entry: usize,
        sent: &Request,
        unifier: &Unifier<'a>,
    ) -> Option<Choice<'a>> {
        let recorded = &self.entries[entry];
        let mut unifier = unifier.clone();
        let fit = match recorded.request() {
            None => HeaderFit::default(),
            Some(request) => {
                let recorded = Recorded {
                    request,
                    response: recorded.response(),
                    binding: recorded.binding(),
                };
                recorded.fit(sent, self.policy, &mut unifier)
            }
        };
        let standing = match (self.is_used[entry], &fit.refusal) {
            (false, None) if !(self.is_eligible)(entry) => Standing::RuledOut,
            (false, None) => Standing::Unused,
            (false, Some(_)) => Standing::Refused,
            (true, Some(_)) => return None,
            (true, None) if (self.may_repeat)(entry) => Standing::Repeated,
            (true, None) => Standing::UsedUp,
        };
        fit.unmatched.is_empty().then_some(Choice {
            entry,
            standing,
            fit,
            unifier,
            recorded: 0,
        })
    }

    fn is_open_to(&self, entry: usize) -> bool {
        !self.is_used[entry] && (self.is_eligible)(entry)
    }
}

/// The entries of one key, in the cassette's order.
#[derive(Default)]
pub(super) struct Queue {
    pub(crate) entries: Vec<usize>,
    /// So many at its start are known to be used.
    used: usize,
    /// The entries by their headers, made when the first unused one of a long queue does not fit.
    by_headers: Option<BTreeMap<Vec<u8>, VecDeque<usize>>>,
}

impl Queue {
    pub(super) fn has_unused(&mut self, is_used: &[bool]) -> bool {
        while self.used < self.entries.len() && is_used[self.entries[self.used]] {
            self.used += 1;
        }
        self.used < self.entries.len()
    }

    /// The entry that a report should show for this key.
    pub(super) fn next_or_last(&self, is_used: &[bool]) -> usize {
        let mut rest = self.entries[self.used..].iter().copied();
        let last = self.entries[self.entries.len() - 1];
        rest.find(|entry| !is_used[*entry]).unwrap_or(last)
    }

    /// The first unused entry whose headers fit best, or else the last used one that fits.
    pub(crate) fn choose<'a>(
        &mut self,
        sent: &Request,
        unifier: &Unifier<'a>,
        search: &Search<'a, impl Indexed>,
    ) -> Option<Choice<'a>> {
        let unused = self.choose_unused(sent, unifier, search);
        if unused
            .as_ref()
            .is_some_and(|own| own.standing == Standing::Unused)
        {
            return unused;
        }
        let rest = self.entries[self.used..].iter().copied();
        let ruled_out = rest
            .filter(|entry| !search.is_used[*entry] && !(search.is_eligible)(*entry))
            .take(search.reach)
            .find_map(|entry| {
                search
                    .judge(entry, sent, unifier)
                    .filter(|own| own.standing == Standing::RuledOut)
            });
        let used = || self.choose_used(sent, unifier, search);
        Choice::better(unused, ruled_out.or_else(used))
    }

    fn choose_unused<'a>(
        &mut self,
        sent: &Request,
        unifier: &Unifier<'a>,
        search: &Search<'a, impl Indexed>,
    ) -> Option<Choice<'a>> {
        self.has_unused(search.is_used);
        let is_ordered = search.policy.settings.ordered == Some(true);
        let mut best: Option<Choice<'a>> = None;
        let mut compared = 0;
        let mut limit = search.reach;
        for at in self.used..self.entries.len() {
            let entry = self.entries[at];
            if !search.is_open_to(entry) {
                continue;
            }
            best = Choice::better(best, search.judge(entry, sent, unifier));
            compared += 1;
            if let Some(choice) = best.as_ref().filter(|own| own.standing == Standing::Unused) {
                if choice.is_perfect() || is_ordered {
                    break;
                }
                limit = limit.min(compared + LOOKAHEAD);
            }
            if compared == 1
                && let Some(entry) = self.with_same_headers(sent, search)
                && let Some(choice) = search
                    .judge(entry, sent, unifier)
                    .filter(Choice::is_perfect)
            {
                return Some(choice);
            }
            if compared >= limit {
                break;
            }
        }
        best
    }

    /// Trying each entry of a long queue for each call would take quadratic time.
    fn with_same_headers(
        &mut self,
        sent: &Request,
        search: &Search<'_, impl Indexed>,
    ) -> Option<usize> {
        let is_strict = search.entries[self.entries[0]].key_rules() == KeyRules::Strict;
        if self.entries.len() <= LOOKAHEAD || !is_strict {
            return None;
        }
        let by_headers = self.by_headers.get_or_insert_with(|| {
            let mut all = BTreeMap::<_, VecDeque<_>>::new();
            for entry in &self.entries {
                if let Some(request) = search.entries[*entry].request() {
                    let signature = headers::signature(request, search.policy);
                    all.entry(signature).or_default().push_back(*entry);
                }
            }
            all
        });
        let same = by_headers.get_mut(&headers::signature(sent, search.policy))?;
        while same.front().is_some_and(|entry| search.is_used[*entry]) {
            same.pop_front();
        }
        same.iter().copied().find(|entry| search.is_open_to(*entry))
    }

    fn choose_used<'a>(
        &self,
        sent: &Request,
        unifier: &Unifier<'a>,
        search: &Search<'a, impl Indexed>,
    ) -> Option<Choice<'a>> {
        let is_candidate = |entry: &usize| search.is_used[*entry];
        let used = self.entries.iter().copied().rev().filter(is_candidate);
        let mut best = None;
        let mut recorded = 0;
        for entry in used.take(search.reach) {
            let Some(choice) = search.judge(entry, sent, unifier) else {
                continue;
            };
            // Only a report needs the count.
            if choice.standing == Standing::Repeated && choice.fit.distance == 0 {
                return Some(choice);
            }
            recorded += 1;
            best = Choice::better(best, Some(choice));
        }
        best.map(|best| Choice { recorded, ..best })
    }
}
