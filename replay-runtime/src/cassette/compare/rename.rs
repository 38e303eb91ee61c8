//! Taking out of a new recording what differs from the old one by chance: issued and random ids,
//! the times of the run, and how often a poll was repeated.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::edited::edited_calls;
use super::pairing::{self, unnumbered_key};
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::model::Cassette;
use crate::exchange::{Error, Response};
use crate::settings::Policy;
use crate::values::issued::{Issued, Obstacle, Renaming, State};

use super::polls::{request_of, series, waits};

/// A larger body is compared as it is, since its fields would take many times its size.
const LARGEST_BODY: usize = 4 << 20;

/// `new`, with the ids, the times and the polls of `old` wherever they correspond.
///
/// `issued` has the values that must stay. `started` is when `new` began, if it has just been made.
///
/// Each entry comes with whether it is about something that only `new` has made. Its id may be that
/// of another thing in `old`.
pub(super) fn in_old_terms(
    old: &Cassette,
    new: &Cassette,
    mut issued: Issued,
    started: Option<i64>,
    policy: &Policy,
) -> Result<(Cassette, Vec<bool>), Error> {
    // A recording with an edited or an added call replaces the old one in any case.
    let follows_changes = started.is_none();
    let mut edited = BTreeMap::new();
    if follows_changes {
        let equal = pairing::partners(&old.entries, &new.entries, policy);
        edited = edited_calls(&old.entries, &new.entries, &equal, policy);
    }
    let mut added_writes = BTreeSet::new();
    let mut is_new = vec![false; new.entries.len()];
    let mut old_series = BTreeMap::<String, VecDeque<Vec<usize>>>::new();
    for series in series(&old.entries) {
        let entry = &old.entries[series[0]];
        let key = unnumbered_key(entry, entry.request(), policy);
        old_series.entry(key).or_default().push_back(series);
    }

    let mut renamed = new.clone();
    let mut partners = BTreeMap::new();
    let mut polls = Vec::new();
    for series in series(&new.entries) {
        let first = &new.entries[series[0]];
        let mut translations = Vec::new();
        for index in &series {
            translations.push(issued.send(*index, &request_of(&new.entries[*index]), policy)?);
        }
        let is_about_new = translations[0].worst.as_ref().is_some_and(|own| {
            own.obstacle == Some(Obstacle::Missing) && added_writes.contains(&own.source)
        });
        if is_about_new {
            series.iter().for_each(|index| is_new[*index] = true);
            continue;
        }
        // Where it is not sure that a number is an id, the old requests tell.
        let key = |request| unnumbered_key(first, first.request().and(Some(request)), policy);
        let guessed_key = key(&translations[0].guess);
        let has_guessed = old_series
            .get(&guessed_key)
            .is_some_and(|own| !own.is_empty());
        let key = if has_guessed {
            guessed_key
        } else {
            key(&translations[0].request)
        };
        let queue = old_series.entry(key).or_default();

        let names_issued = translations[0].has_issued_value;
        let waits = |cassette: &Cassette, own: &[usize]| {
            waits(&cassette.entries, own, names_issued, policy)
        };
        let both_waits = queue
            .front()
            .filter(|own| own.len() + series.len() > 2)
            .and_then(|own| {
                let (old_waits, new_waits) = (waits(old, own)?, waits(new, &series)?);
                let is_alike = own.len() - old_waits == series.len() - new_waits;
                (is_alike && old_waits + new_waits > 0).then_some((old_waits, new_waits))
            });
        let mut old_entries = Vec::new();
        if let Some((old_waits, new_waits)) = both_waits
            && let Some(own) = queue.pop_front()
        {
            old_entries = vec![own[old_waits]; new_waits];
            old_entries.extend(&own[old_waits..]);
            polls.push(Poll {
                old_waiting: own[..old_waits].to_vec(),
                new_waiting: series[..new_waits].to_vec(),
                awaited: series[new_waits],
                names_issued,
            });
        }
        while old_entries.len() < series.len()
            && let Some(mut own) = queue.pop_front()
        {
            let rest = own.split_off(own.len().min(series.len() - old_entries.len()));
            old_entries.extend(own);
            if !rest.is_empty() {
                queue.push_front(rest);
            }
        }

        for (index, translation) in series.iter().zip(translations) {
            if let StoredRequest::Open(request) = &mut renamed.entries[*index].request {
                *request = if has_guessed {
                    translation.guess
                } else {
                    translation.request
                };
            }
        }
        for index in series
            .iter()
            .skip(old_entries.len())
            .filter(|_| follows_changes)
        {
            let (request, response) = (
                request_of(&new.entries[*index]),
                &new.entries[*index].response,
            );
            // A stream has many fields, and is seldom what makes something.
            if !request.rules().mutates(&request)
                || response.chunks.len() > 1
                || response.body_len() > LARGEST_BODY
            {
                continue;
            }
            match edited.get(index).map(|own| &old.entries[*own].response) {
                Some(partner) if partner.body_len() > LARGEST_BODY => {}
                Some(partner) => {
                    partners.insert(*index, partner);
                    issued.learn(*index, response, partner, policy);
                }
                None => {
                    added_writes.insert(request.title());
                    issued.learn(*index, response, &Response::new(), policy);
                }
            }
        }
        let answered = both_waits.map_or(0, |(_, new_waits)| new_waits);
        for (rank, (index, partner)) in series.into_iter().zip(old_entries).enumerate() {
            let (entry, partner) = (&mut renamed.entries[index], &old.entries[partner]);
            if entry.request == partner.request {
                entry.match_digest = partner.match_digest.clone();
            }
            if entry.response.body_len().max(partner.response.body_len()) <= LARGEST_BODY {
                partners.insert(index, &partner.response);
                if rank >= answered {
                    issued.learn(index, &entry.response, &partner.response, policy);
                }
            }
        }
    }

    let answers = partners.iter();
    let answers = answers.map(|(index, old)| (*index, &new.entries[*index].response, *old));
    let renaming = Renaming::new(issued, answers.clone(), started, policy);
    for (index, own, other) in answers {
        renamed.entries[index].response = renaming.apply(index, own, other);
    }
    let slots = with_old_polls(old, std::mem::take(&mut renamed.entries), &polls, policy);
    let is_new = slots
        .iter()
        .zip(is_new)
        .flat_map(|(slot, own)| vec![own; slot.len()])
        .collect();
    renamed.entries = slots.concat();
    Ok((renamed, is_new))
}

/// One poll in both cassettes.
struct Poll {
    old_waiting: Vec<usize>,
    new_waiting: Vec<usize>,
    /// The new entry that ends the wait.
    awaited: usize,
    names_issued: bool,
}

/// Puts the old answers of a poll, before its last, for new ones that say the same.
/// Gives what takes the place of each new entry.
fn with_old_polls(
    old: &Cassette,
    new: Vec<Entry>,
    polls: &[Poll],
    policy: &Policy,
) -> Vec<Vec<Entry>> {
    let mut slots: Vec<Vec<Entry>> = new.into_iter().map(|entry| vec![entry]).collect();
    for Poll {
        old_waiting,
        new_waiting,
        awaited,
        names_issued,
    } in polls
    {
        let gist = |entry: &Entry| Renaming::gist(&entry.response, entry.rules(), policy);
        let mut old_states = Vec::from_iter(old_waiting.iter().map(|own| gist(&old.entries[*own])));
        let mut states = Vec::from_iter(new_waiting.iter().map(|own| gist(&slots[*own][0])));
        old_states.dedup();
        states.dedup();
        // A job may pass through a state between two polls.
        let is_unfinished = |own: &usize| {
            let entry = &slots[*own][0];
            State::of(&entry.response, entry.rules(), policy).is_unfinished()
        };
        let is_subset = old_states.is_empty()
            || states.iter().all(|own| old_states.contains(own))
            || new_waiting.iter().all(is_unfinished);
        if states == old_states || (*names_issued && is_subset) {
            new_waiting.iter().for_each(|own| slots[*own].clear());
            let kept = old_waiting.iter().map(|own| old.entries[*own].clone());
            slots[*awaited].splice(0..0, kept);
        }
    }
    slots
}
