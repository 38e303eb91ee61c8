//! Finding the entries that a missed request was most likely meant to be.

use std::cmp::Reverse;
use std::ops::Bound;

use crate::broker::{Run, State};
use crate::exchange::Request;
use crate::matching::compare::Difference;
use crate::matching::request_diff::Mismatch;
use crate::syntax::common_prefix;

/// How many keys are compared field by field.
const SHORTLIST: usize = 16;
const MOST_SHOWN: usize = 3;
/// Once a run's misses have looked at this many keys, they look only at their neighbours in key order.
const BUDGET: usize = 1_000_000;

pub(super) struct Candidate {
    pub(super) entry: usize,
    pub(super) mismatches: Vec<Mismatch>,
    pub(super) is_used: bool,
}

impl Run {
    /// `request` is normalised.
    pub(super) fn nearest(
        &self,
        state: &mut State,
        request: &Request,
        key: &[u8],
    ) -> Vec<Candidate> {
        let shelf = &state.shelf;
        let reach = if state.ledger.count() * shelf.open.len() < BUDGET {
            usize::MAX
        } else {
            2
        };
        let before = shelf
            .open
            .range::<[u8], _>((Bound::Unbounded, Bound::Excluded(key)))
            .rev()
            .take(reach);
        let after = shelf
            .open
            .range::<[u8], _>((Bound::Included(key), Bound::Unbounded))
            .take(reach);
        let mut shortlist: Vec<(usize, bool, Reverse<usize>)> = Vec::new();
        for (other, queue) in before.chain(after) {
            let queue = &shelf.queues[*queue];
            let entry = queue.entries[queue.asked.min(queue.entries.len() - 1)];
            let ranked = (likeness(key, other), !shelf.is_used[entry], Reverse(entry));
            if shortlist.len() < SHORTLIST || ranked > shortlist[SHORTLIST - 1] {
                shortlist.insert(shortlist.partition_point(|better| *better > ranked), ranked);
                shortlist.truncate(SHORTLIST);
            }
        }
        let compare = |(_, is_unused, Reverse(entry)): (usize, bool, Reverse<usize>)| {
            let recorded = self.entries()[entry]
                .request()
                .filter(|recorded| recorded.protocol == request.protocol)?;
            let redacted = state
                .registry
                .redact_call(state.calls, recorded, &self.policy)
                .ok()?;
            let mismatches = self
                .policy
                .mismatches(&self.policy.normalized(&redacted).ok()?, request);
            Some(Candidate {
                entry,
                mismatches,
                is_used: !is_unused,
            })
        };
        let mut candidates: Vec<Candidate> = shortlist.into_iter().filter_map(compare).collect();
        candidates.sort_by_key(Candidate::distance);
        let best = candidates.first().map_or(0, Candidate::distance);
        candidates.retain(|candidate| candidate.distance() <= best + 1);
        candidates.truncate(MOST_SHOWN);
        candidates
    }
}

impl Candidate {
    /// Another path is further away than several other fields, and an entry that was used is less likely to be the one.
    fn distance(&self) -> usize {
        let (mut distance, mut fields) = (if self.is_used { 3 } else { 0 }, 0);
        for Mismatch { difference, .. } in &self.mismatches {
            match &difference.place[..] {
                "origin" | "method" | "action" => distance += 10,
                "path" | "target" => distance += 8 + 2 * changed_words(difference).clamp(1, 5),
                _ => fields += 1,
            }
        }
        distance + fields.min(4) * 2
    }
}

/// How many segments of a path, or words of a statement, differ.
fn changed_words(difference: &Difference) -> usize {
    let [old, new] = [&difference.old, &difference.new].map(|text| {
        text.as_deref()
            .unwrap_or(b"")
            .split(|byte| matches!(byte, b'/' | b' '))
            .collect::<Vec<_>>()
    });
    old.len().max(new.len()) - old.iter().zip(&new).filter(|(old, new)| old == new).count()
}

/// A rough measure that is quick for many keys. The start of a key, its action and target, counts most.
fn likeness(a: &[u8], b: &[u8]) -> usize {
    let prefix = common_prefix(a, b);
    let (mut suffix, most) = (0, a.len().min(b.len()) - prefix);
    while suffix < most && a[a.len() - 1 - suffix] == b[b.len() - 1 - suffix] {
        suffix += 1;
    }
    prefix.min(200) * 8 + (prefix + suffix) * 1000 / a.len().max(b.len())
}
