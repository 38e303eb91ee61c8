//! Pairing each request that was edited with its old self, among the calls whose keys have no
//! partner.

use std::collections::{BTreeMap, BTreeSet};

use crate::cassette::entry::Entry;
use crate::exchange::Request;
use crate::matching::Prepared;
use crate::matching::diff::response_diff::Difference;
use crate::settings::Policy;

/// About how many words are compared in one group. Past that, a call is compared only with those
/// near its own place in the order.
const BUDGET: usize = 2_000_000;
const LEAST_REACH: usize = 4;

/// An entry that has no partner, with its request in today's spelling.
struct Leftover {
    entry: usize,
    request: Request,
}

/// The old and the new leftovers that could be the same call.
#[derive(Default)]
struct Group {
    old: Vec<Leftover>,
    new: Vec<Leftover>,
}

/// For the position of each edited call, that of its old entry. `partners` have the same keys.
pub(super) fn edited_calls(
    old: &[Entry],
    new: &[Entry],
    partners: &[Option<usize>],
    policy: &Policy,
) -> BTreeMap<usize, usize> {
    let paired: BTreeSet<usize> = partners.iter().flatten().copied().collect();
    let mut groups = BTreeMap::<String, Group>::new();
    for leftover in leftovers(old, policy, |entry| !paired.contains(&entry)) {
        let group = groups.entry(operation(&leftover.request)).or_default();
        group.old.push(leftover);
    }
    for leftover in leftovers(new, policy, |entry| partners[entry].is_none()) {
        let group = groups.entry(operation(&leftover.request)).or_default();
        group.new.push(leftover);
    }

    let mut edited = BTreeMap::new();
    for (old, new) in groups.values().flat_map(Group::pairs) {
        if !policy.mismatches(&old.request, &new.request).is_empty() {
            edited.insert(new.entry, old.entry);
        }
    }
    edited
}

/// Where the keys of two entries differ.
pub(super) fn request_differences(old: &Entry, new: &Entry, policy: &Policy) -> Vec<Difference> {
    let (Some(old), Some(new)) = (compared(old, policy), compared(new, policy)) else {
        return Vec::new();
    };
    let mismatches = policy.mismatches(&old, &new).into_iter();
    mismatches.map(|found| found.difference).collect()
}

/// An entry's request in today's spelling.
pub(super) fn compared(entry: &Entry, policy: &Policy) -> Option<Request> {
    let prepared = Prepared::from_stored(entry.request()?, entry.key_rules(), policy);
    prepared.and_then(|own| own.to_compared()).ok()
}

fn leftovers(entries: &[Entry], policy: &Policy, is_left: impl Fn(usize) -> bool) -> Vec<Leftover> {
    let leftover = |entry: usize| {
        let request = compared(&entries[entry], policy)?;
        Some(Leftover { entry, request })
    };
    (0..entries.len())
        .filter(|entry| is_left(*entry))
        .filter_map(leftover)
        .collect()
}

/// What an edit leaves as it is: the action, and the path without its ids and versions, or the
/// first word of a statement.
pub(crate) fn operation(request: &Request) -> String {
    let target = request.target_parts();
    let words: Vec<&str> = if target.is_url {
        let has_digit = |segment: &str| segment.bytes().any(|byte| byte.is_ascii_digit());
        let segments = target.path.split('/');
        segments
            .map(|segment| if has_digit(segment) { "0" } else { segment })
            .collect()
    } else {
        request
            .target
            .split(|c: char| !c.is_alphabetic())
            .take(1)
            .collect()
    };
    format!(
        "{} {} {}",
        request.protocol,
        request.action,
        words.join("/")
    )
}

impl Group {
    /// Pairs the two requests that are most alike, then the next two, and so on.
    fn pairs(&self) -> Vec<(&Leftover, &Leftover)> {
        let mut old: Vec<_> = self.old.iter().map(Some).collect();
        let mut new: Vec<_> = self.new.iter().map(Some).collect();
        let mut pairs = Vec::new();
        for (old_rank, new_rank) in self.candidates() {
            if let Some(pair) = old[old_rank].zip(new[new_rank]) {
                pairs.push(pair);
                old[old_rank] = None;
                new[new_rank] = None;
            }
        }
        pairs
    }

    /// The ranks of an old and a new request, from the fewest differing words to the most.
    fn candidates(&self) -> Vec<(usize, usize)> {
        let [old, new] = [&self.old, &self.new]
            .map(|all| Vec::from_iter(all.iter().map(|own| Wording::of(&own.request))));
        let word_count: usize = old.iter().chain(&new).map(|own| own.words.len()).sum();
        let reach = (BUDGET / word_count.max(1)).max(LEAST_REACH);
        let mut ranked = Vec::new();
        for (new_rank, words) in new.iter().enumerate() {
            let near = new_rank.saturating_sub(reach)..old.len().min(new_rank + reach + 1);
            for old_rank in near {
                let distance = words.distance(&old[old_rank]);
                ranked.push((distance, old_rank.abs_diff(new_rank), (old_rank, new_rank)));
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, _, ranks)| ranks).collect()
    }
}

/// What tells how much two requests are alike.
pub(crate) struct Wording<'r> {
    words: BTreeSet<&'r [u8]>,
    /// The calls of a chat share most words, and differ in how many messages they have.
    objects: usize,
}

impl<'r> Wording<'r> {
    const WORDS_PER_OBJECT: usize = 16;

    pub(crate) fn of(request: &'r Request) -> Self {
        let headers = request.headers.iter().map(|(_, value)| value);
        let texts = headers.chain([request.target.as_bytes(), &request.body[..]]);
        let is_separator = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        Self {
            words: texts.flat_map(|text| text.split(is_separator)).collect(),
            objects: memchr::memchr_iter(b'{', &request.body).count(),
        }
    }

    pub(crate) fn distance(&self, other: &Self) -> usize {
        self.words.symmetric_difference(&other.words).count()
            + Self::WORDS_PER_OBJECT * self.objects.abs_diff(other.objects)
    }
}
