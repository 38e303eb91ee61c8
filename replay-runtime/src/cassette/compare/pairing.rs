//! Finding, for each call of one cassette, the same call in another.
//!
//! Placeholders are numbered in the order of calls, which may differ. So calls are paired without
//! the numbers, and each pair shows which placeholders are the same.

use std::collections::{BTreeMap, VecDeque};

use crate::cassette::entry::Entry;
use crate::exchange::{Error, Request, digest};
use crate::matching::KeyRules;
use crate::matching::Prepared;
use crate::matching::index::headers;
use crate::order::placement::{overlaps, previous_turns};
use crate::settings::Policy;
use crate::values::labels::{Label, Renumbering, Unnumbered};

/// How many old entries of one key are tried for a new one.
const MOST_TRIED: usize = 1024;

/// For each new entry, the first old one with its key, its tokens and its generated values.
///
/// Where calls overlap, chance decides their places, so equal answers are paired first.
pub(super) fn partners(old: &[Entry], new: &[Entry], policy: &Policy) -> Vec<Option<usize>> {
    let is_strict = |entry: &Entry| entry.key_rules() == KeyRules::Strict;
    let rules = if old.iter().chain(new).all(is_strict) {
        KeyRules::Strict
    } else {
        KeyRules::Loose
    };
    let compares_answers = has_overlap(old) || has_overlap(new);
    let mut pairing = Pairing {
        old: outlines(old, rules, compares_answers, policy),
        new: outlines(new, rules, compares_answers, policy),
        partners: vec![None; new.len()],
        renumbering: Renumbering::default(),
    };
    if compares_answers {
        pairing.pair_by(|outline| format!("{} {}", outline.key, outline.answer));
    }
    pairing.pair_by(|outline| outline.key.clone());
    pairing.partners
}

/// What `entry` would be paired by if it had this request.
pub(super) fn unnumbered_key(entry: &Entry, request: Option<&Request>, policy: &Policy) -> String {
    let outline = request.and_then(|own| Outline::of_request(own, KeyRules::Loose, policy).ok());
    outline.map_or_else(|| entry.match_digest.clone(), |outline| outline.key)
}

/// What an entry is paired by. No text or digest in it depends on a placeholder's number.
#[derive(Default)]
struct Outline {
    /// The digest of its key, and of those of the turns before it.
    key: String,
    key_labels: Vec<Label>,
    headers: Unnumbered,
    /// The digest of its status and its body.
    answer: String,
    answer_labels: Vec<Label>,
}

/// Two cassettes, and the pairs that are known so far.
struct Pairing {
    old: Vec<Outline>,
    new: Vec<Outline>,
    partners: Vec<Option<usize>>,
    renumbering: Renumbering,
}

impl Pairing {
    /// Pairs the entries that have no partner yet, among those that are equal by `class`.
    fn pair_by(&mut self, class: impl Fn(&Outline) -> String) {
        let mut is_paired = vec![false; self.old.len()];
        for partner in self.partners.iter().flatten() {
            is_paired[*partner] = true;
        }
        let mut queues = BTreeMap::<String, VecDeque<usize>>::new();
        for (index, old) in self.old.iter().enumerate() {
            if !is_paired[index] {
                queues.entry(class(old)).or_default().push_back(index);
            }
        }
        for index in 0..self.new.len() {
            if self.partners[index].is_none()
                && let Some(queue) = queues.get_mut(&class(&self.new[index]))
                && let Some(place) = self.best_place(queue, &self.new[index])
                && let Some(partner) = queue.remove(place)
            {
                self.join(partner, index);
            }
        }
    }

    /// Where in a queue the first entry is that fits with all its headers, or else without them.
    fn best_place(&self, queue: &VecDeque<usize>, new: &Outline) -> Option<usize> {
        let mut with_other_headers = None;
        for (place, old) in queue.iter().take(MOST_TRIED).enumerate() {
            let old = &self.old[*old];
            let has_same_headers = old.headers.text == new.headers.text;
            if (!has_same_headers && with_other_headers.is_some())
                || !self.renumbering.allows(&old.key_labels, &new.key_labels)
                || !self
                    .renumbering
                    .allows(&old.headers.labels, &new.headers.labels)
            {
                continue;
            }
            if has_same_headers {
                return Some(place);
            }
            with_other_headers = Some(place);
        }
        with_other_headers
    }

    fn join(&mut self, partner: usize, index: usize) {
        self.partners[index] = Some(partner);
        let old = &self.old[partner];
        let new = &self.new[index];
        self.renumbering.add(&old.key_labels, &new.key_labels);
        self.renumbering
            .add(&old.headers.labels, &new.headers.labels);
        self.renumbering.add(&old.answer_labels, &new.answer_labels);
    }
}

fn has_overlap(entries: &[Entry]) -> bool {
    overlaps(entries.iter().map(|entry| &entry.placement)).contains(&true)
}

fn outlines(
    entries: &[Entry],
    rules: KeyRules,
    with_answers: bool,
    policy: &Policy,
) -> Vec<Outline> {
    let previous_turns = previous_turns(entries.iter().map(|entry| &entry.placement));
    let mut outlines: Vec<Outline> = Vec::with_capacity(entries.len());
    for (entry, previous) in entries.iter().zip(previous_turns) {
        // Taken anew where there is a request, which may have been edited.
        let open = entry
            .request()
            .and_then(|request| Outline::of_request(request, rules, policy).ok());
        let mut outline = open.unwrap_or_else(|| Outline {
            key: entry.match_digest.clone(),
            ..Outline::default()
        });
        if let Some(previous) = previous {
            outline.key = digest(format!("{}{}", outlines[previous].key, outline.key).as_bytes());
        }
        let response = &entry.response;
        let body = Unnumbered::of(&response.body());
        if with_answers {
            let ending = (response.status, response.error.is_some());
            outline.answer = format!("{ending:?} {}", digest(&body.text));
        }
        outline.answer_labels = body.labels;
        for (_, value) in response.headers.iter() {
            outline.answer_labels.extend(Unnumbered::of(value).labels);
        }
        outlines.push(outline);
    }
    outlines
}

impl Outline {
    fn of_request(request: &Request, rules: KeyRules, policy: &Policy) -> Result<Self, Error> {
        let key = Unnumbered::of(&Prepared::from_stored(request, rules, policy)?.key()?);
        Ok(Self {
            key: digest(&key.text),
            key_labels: key.labels,
            headers: Unnumbered::of(&headers::signature(request, policy)),
            ..Self::default()
        })
    }
}
