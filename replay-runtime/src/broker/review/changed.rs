//! A replay under review: a call that would miss takes the answer of the entry that it was edited
//! from. If the test then passes, the cassette with the new requests is proposed.

use super::proposal::ProposalKind;
use crate::broker::rehearsal::proof::Rehearsal;
use crate::broker::replay::order::first_missing;
use crate::broker::replay::patterns::Search;
use crate::broker::run::{Run, RunState};
use crate::cassette::compare::edited::{Wording, operation};
use crate::cassette::{Cassette, Entry, Exchange, Format, Recording};
use crate::exchange::{Error, Request};
use crate::matching::Match;
use crate::values::learned::secret_holes;
use crate::values::{echoes, placeholder};

/// How many entries with a call's action are compared with it.
const MOST_COMPARED: usize = 64;

/// The entry that a call was most likely edited from. It is given the call's request.
pub(in crate::broker) fn adopt(
    search: &Search<'_>,
    state: &mut RunState,
) -> Result<Option<Match>, Error> {
    let run = search.run;
    let mut ranked = Vec::new();
    for position in search.candidates(state).into_iter().take(MOST_COMPARED) {
        let Some(closeness) = search.closeness(state, position) else {
            continue;
        };
        let old = &run.entries()[position];
        if state.index.is_used(position) {
            // An entry that may answer again does so for the request that it has been given.
            let changed = state.review.changed.get(&position).cloned();
            ranked.extend(changed.map(|entry| ((false, 0, 0), position, entry)));
        } else if let Some(new) = with_todays_request(search, state, old)?
            && let Some((old, today)) = old.request().zip(new.request())
            && old != today
            && operation(old) == operation(today)
        {
            let is_early = first_missing(run, state, position).is_some();
            let distance = Wording::of(old).distance(&Wording::of(today));
            ranked.push(((is_early, closeness, distance), position, new));
        }
    }
    ranked.sort_by_key(|own| own.0);
    for (_, position, entry) in ranked {
        if let Some(found) = search
            .call
            .matches(&entry, &mut state.matcher, &run.policy)?
        {
            state.review.changed.insert(position, entry);
            return Ok(Some(Match {
                entry: position,
                is_first_use: !state.index.is_used(position),
                ..found
            }));
        }
    }
    Ok(None)
}

/// `old` with the call as its request, which keeps its placeholders wherever they still fit.
fn with_todays_request(
    search: &Search<'_>,
    state: &mut RunState,
    old: &Entry,
) -> Result<Option<Entry>, Error> {
    let policy = &search.run.policy;
    let Some(stored) = old.request() else {
        return Ok(None);
    };
    let filled = search.in_terms_of(state, stored, &old.learned)?;
    let prepared = search.call.prepare(&filled, &mut state.matcher, policy)?;
    let read = prepared.first_reading(old.key_rules(), &state.matcher.table)?;
    let request = echoes::mark(&read.to_stored()?, &echoes::marks(stored)?)?;

    let mut new = old.clone();
    let mut holes = placeholder::in_request(&request);
    holes.extend(secret_holes(&request)?.into_keys());
    let known = search.run.entries().iter().chain([old]);
    new.learned.shapes = known
        .flat_map(|own| &own.learned.shapes)
        .filter(|(hole, _)| holes.contains(hole))
        .map(|(hole, shape)| (*hole, *shape))
        .collect();
    new.is_accepted = true;
    new.set_request(&request, policy)?;
    Ok(Some(new))
}

/// Notes a call of a run under review.
pub(in crate::broker) fn note_call(state: &mut RunState, decoded: &Request) {
    state.review.sent.push(Exchange::new(decoded.clone()));
}

/// The cassette with which a test under review has passed, unless that is the stored one. It is
/// redacted, scanned and rehearsed as a recording is.
pub(in crate::broker) fn prove(
    run: &Run,
    recording: &mut Recording<'_>,
) -> Result<Option<Cassette>, Error> {
    let (changed, stage) = {
        let state = &mut *run.state();
        if state.review.changed.is_empty() && !state.review.tries_pending {
            return Ok(None);
        }
        recording.unstored = std::mem::take(&mut state.review.sent);
        (state.review.changed.clone(), state.stage.take())
    };
    // A later call may have shown that something in a request is a secret.
    let redacted = recording.redact(
        changed.values().cloned().map(Exchange::from).collect(),
        None,
    )?;
    let mut cassette = run.cassette.clone();
    cassette.format = Format::NEWEST;
    for ((position, mut entry), redacted) in changed.into_iter().zip(redacted.entries()) {
        entry.set_request(&redacted.known_request(), &run.policy)?;
        cassette.entries[position] = entry;
    }
    let Some(stage) = stage else {
        return recording.approve(cassette).map(Some);
    };
    let mut rehearsal = Rehearsal::new(&*stage, recording);
    let mut proved = rehearsal.run(cassette, &Cassette::default(), &run.asked_variables())?;
    // This run may have had the cassette's placeholders for the variables' values.
    proved
        .surroundings
        .variables
        .extend(run.cassette.surroundings.variables.clone());
    Ok(Some(proved))
}

/// Hands the session a cassette from [`prove`].
pub(in crate::broker) fn propose(run: &Run, cassette: &Cassette) -> Result<(), Error> {
    let kind = match run.state().review.tries_pending {
        true => ProposalKind::Passing,
        false => ProposalKind::Changed,
    };
    run.review
        .iter()
        .try_for_each(|review| review.propose(kind, &run.info, "", cassette))
}

/// Tells the session of a run that failed, unless its cassette had no part in that.
pub(in crate::broker) fn note_failure(run: &Run, fault: Option<&Error>) {
    let has_changed = !run.state().review.changed.is_empty();
    let report = match fault {
        Some(fault) => fault.to_string(),
        None if has_changed => "with its new requests and the old answers, the test fails".into(),
        None if run.state().review.tries_pending => "the test fails".into(),
        None => return,
    };
    if let Some(review) = &run.review {
        review.note_failure(&run.info, &report);
    }
}
