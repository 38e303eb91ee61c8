//! Taking out of a new recording what differs from the old one by chance: issued and random ids,
//! the times of the run, and how often a poll was repeated.

use std::collections::{BTreeMap, VecDeque};

use super::pairing::unnumbered_key;
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::model::Cassette;
use crate::exchange::{Error, Request};
use crate::order::placement::Usage;
use crate::protocol;
use crate::settings::Policy;
use crate::values::issued::{Issued, Renaming};

/// A larger body is compared as it is, since its fields would take many times its size.
const LARGEST_BODY: usize = 4 << 20;

/// `new`, with the ids, the times and the polls of `old` wherever they correspond.
///
/// `issued` has the values that must stay. `started` is when `new` began, if it has just been made.
pub(super) fn in_old_terms(
    old: &Cassette,
    new: &Cassette,
    mut issued: Issued,
    started: Option<i64>,
    policy: &Policy,
) -> Result<Cassette, Error> {
    let mut old_series = BTreeMap::<String, VecDeque<Vec<usize>>>::new();
    for series in series(old) {
        let entry = &old.entries[series[0]];
        let key = unnumbered_key(entry, entry.request(), policy);
        old_series.entry(key).or_default().push_back(series);
    }

    let mut renamed = new.clone();
    let mut partners = BTreeMap::new();
    let mut polls = Vec::new();
    for series in series(new) {
        let first = &new.entries[series[0]];
        let mut translations = Vec::new();
        for index in &series {
            translations.push(issued.send(*index, &request_of(&new.entries[*index]), policy)?);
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
        let is_poll = |cassette, series: &[usize]| is_poll(cassette, series, names_issued, policy);
        let is_repeated_otherwise = queue.front().is_some_and(|own| {
            own.len() != series.len() && is_poll(old, own) && is_poll(new, &series)
        });
        let mut old_entries = Vec::new();
        if is_repeated_otherwise && let Some(own) = queue.pop_front() {
            old_entries = vec![own[own.len() - 1]; series.len()];
            polls.push((own, series.clone(), names_issued));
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
        let answered = if is_repeated_otherwise {
            series.len() - 1
        } else {
            0
        };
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
    Ok(with_old_polls(old, renamed, &polls, policy))
}

/// A sealed entry has only its action.
fn request_of(entry: &Entry) -> Request {
    let unknown = || protocol::guess_request(entry.action(), &entry.response);
    entry.request().cloned().unwrap_or_else(unknown)
}

/// The entries in series of equal calls, between which the test has changed nothing else.
fn series(cassette: &Cassette) -> Vec<Vec<usize>> {
    let mut all: Vec<Vec<usize>> = Vec::new();
    let mut open = BTreeMap::<&str, usize>::new();
    for (index, entry) in cassette.entries.iter().enumerate() {
        let placement = &entry.placement;
        let stands_alone = placement.conversation.is_none() && placement.usage == Usage::Once;
        let call = entry.match_digest.as_str();
        let own = open
            .get(call)
            .copied()
            .filter(|_| stands_alone && !call.is_empty());
        if placement.order.is_empty() && entry.rules().mutates(&request_of(entry)) {
            open.clear();
        }
        let own = own.unwrap_or_else(|| {
            all.push(Vec::new());
            all.len() - 1
        });
        all[own].push(index);
        open.extend(stands_alone.then_some((call, own)));
    }
    all
}

/// Whether a call was repeated until its answer changed. Retries are counted by the code, and so
/// are no poll. One about something that the run has made may succeed at once.
fn is_poll(cassette: &Cassette, series: &[usize], names_issued: bool, policy: &Policy) -> bool {
    let [waiting @ .., last] = series else {
        return false;
    };
    let last = &cassette.entries[*last];
    let gist = |entry: &Entry| Renaming::gist(&entry.response, entry.rules(), policy);
    let is_waiting =
        |entry: &Entry| !entry.rules().is_failure(&entry.response) && gist(entry) != gist(last);
    let reads = !last.rules().mutates(&request_of(last));
    let is_repeated = !waiting.is_empty();
    ((names_issued && reads) || (is_repeated && (names_issued || reads)))
        && waiting
            .iter()
            .all(|own| is_waiting(&cassette.entries[*own]))
}

/// Puts the old answers of a poll, before its last, for new ones that say the same.
fn with_old_polls(
    old: &Cassette,
    mut new: Cassette,
    polls: &[(Vec<usize>, Vec<usize>, bool)],
    policy: &Policy,
) -> Cassette {
    let mut slots: Vec<Vec<Entry>> = new.entries.drain(..).map(|entry| vec![entry]).collect();
    for (old_series, new_series, names_issued) in polls {
        let (old_waiting, (new_waiting, last)) = (
            &old_series[..old_series.len() - 1],
            new_series.split_at(new_series.len() - 1),
        );
        let gist = |entry: &Entry| Renaming::gist(&entry.response, entry.rules(), policy);
        let mut old_states = Vec::from_iter(old_waiting.iter().map(|own| gist(&old.entries[*own])));
        let mut states = Vec::from_iter(new_waiting.iter().map(|own| gist(&slots[*own][0])));
        old_states.dedup();
        states.dedup();
        // A job may pass through a state between two polls.
        let is_subset = old_states.is_empty() || states.iter().all(|own| old_states.contains(own));
        if states == old_states || (*names_issued && is_subset) {
            new_waiting.iter().for_each(|own| slots[*own].clear());
            let kept = old_waiting.iter().map(|own| old.entries[*own].clone());
            slots[last[0]].splice(0..0, kept);
        }
    }
    new.entries = slots.into_iter().flatten().collect();
    new
}
