//! Finding the entries that a missed request was most likely meant to be.

use std::cmp::Reverse;

use crate::matching::ReplayIndex;
use crate::matching::diff::request_diff::{Mismatch, RequestPart};
use crate::syntax::common_prefix;

/// How many entries are compared field by field.
const SHORTLIST: usize = 16;
const MOST_SHOWN: usize = 3;
/// Only so many faults of a run are compared with the whole cassette. Any later one is compared
/// with its nearest neighbour, so that the time for all stays linear.
pub(super) const THOROUGH_FAULTS: usize = 8;

/// An entry that has been compared with a missed request.
pub(super) struct Candidate {
    pub(super) entry: usize,
    pub(super) mismatches: Vec<Mismatch>,
    pub(super) is_used: bool,
}

/// The entries whose keys are most like `key`, best first.
pub(super) fn shortlist(index: &ReplayIndex, key: &[u8], earlier_faults: usize) -> Vec<usize> {
    let (reach, length) = if earlier_faults < THOROUGH_FAULTS {
        (usize::MAX, SHORTLIST)
    } else {
        (1, 1)
    };
    let mut ranked: Vec<_> = index
        .neighbours(key, reach)
        .map(|(other, entry)| (Reverse(likeness(key, other)), index.is_used(entry), entry))
        .collect();
    if ranked.len() > length {
        ranked.select_nth_unstable(length);
        ranked.truncate(length);
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, _, entry)| entry).collect()
}

impl Candidate {
    /// The few that are worth showing, nearest first.
    pub(super) fn nearest(mut candidates: Vec<Self>) -> Vec<Self> {
        candidates.sort_by_key(Self::distance);
        let best = candidates.first().map_or(0, Self::distance);
        candidates.retain(|candidate| candidate.distance() <= best + 1);
        // Entries that differ in the same ways and in more, as a chat's later calls do, add nothing.
        if let Some((first, others)) = candidates.split_first() {
            let is_news = |other: &Self| {
                first.mismatches.is_empty()
                    || !first
                        .mismatches
                        .iter()
                        .all(|own| other.mismatches.iter().any(|it| is_same(it, own)))
            };
            let mut is_news = [true]
                .into_iter()
                .chain(Vec::from_iter(others.iter().map(is_news)));
            candidates.retain(|_| is_news.next() == Some(true));
        }
        candidates.truncate(MOST_SHOWN);
        candidates
    }

    /// Another path is further away than several other fields, and an entry that was used is less
    /// likely to be the one.
    fn distance(&self) -> usize {
        let mut distance = if self.is_used { 3 } else { 0 };
        let mut fields = 0;
        for mismatch in &self.mismatches {
            match mismatch.part {
                RequestPart::Action | RequestPart::Origin => distance += 10,
                RequestPart::Path => distance += 8 + 2 * changed_words(mismatch).clamp(1, 5),
                RequestPart::Field => fields += 1,
            }
        }
        distance + fields.min(4) * 2
    }
}

fn is_same(one: &Mismatch, other: &Mismatch) -> bool {
    let (one, other) = (&one.difference, &other.difference);
    (&one.place, &one.old) == (&other.place, &other.old)
}

/// How many segments of a path, or words of a statement, differ.
fn changed_words(mismatch: &Mismatch) -> usize {
    fn words(text: Option<&[u8]>) -> Vec<&[u8]> {
        let text = text.unwrap_or_default();
        text.split(|byte| matches!(byte, b'/' | b' ')).collect()
    }
    let old = words(mismatch.difference.old.as_deref());
    let new = words(mismatch.difference.new.as_deref());
    let same = old.iter().zip(&new).filter(|(old, new)| old == new).count();
    old.len().max(new.len()) - same
}

/// A rough measure that is quick for many keys. The start of a key, its action and target, counts
/// most.
fn likeness(a: &[u8], b: &[u8]) -> usize {
    let prefix = common_prefix(a, b);
    let longest_suffix = a.len().min(b.len()) - prefix;
    let mut suffix = 0;
    while suffix < longest_suffix && a[a.len() - 1 - suffix] == b[b.len() - 1 - suffix] {
        suffix += 1;
    }
    prefix.min(200) * 8 + (prefix + suffix) * 1000 / a.len().max(b.len())
}
