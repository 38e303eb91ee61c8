//! Taking a call's answer from the cassette.

use std::borrow::Cow;

use super::order::check_turn;
use super::patterns::{Search, SentCall, may_repeat};
use crate::broker::conversation::history::{LastTurn, Likeness};
use crate::broker::guards;
use crate::broker::rehearsal::learning::{self, Scope};
use crate::broker::review::changed;
use crate::broker::run::{Run, RunState};
use crate::cassette::{Usage, expiry};
use crate::exchange::{Error, Request, Response};
use crate::host;
use crate::matching::key::prepare::Substituted;
use crate::matching::{Context, Lookup, Match, Prepared};
use crate::report::{Fault, Refusal};
use crate::settings::Policy;
use crate::values::time;

/// The entry that answers a call.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    pub(crate) entry: usize,
    pub(crate) is_first_use: bool,
}

/// The entry for a request. Where the run records new calls there may be none. Otherwise that is
/// a fault.
pub(crate) fn find(
    run: &Run,
    state: &mut RunState,
    decoded: &Request,
    last_turn: LastTurn,
) -> Result<Option<Hit>, Error> {
    let policy = &run.policy;
    let mut substituted = state.matcher.substitute(decoded)?;
    if let Some(request) = with_recorded_ids(run, state, &substituted, last_turn)? {
        substituted.request = Cow::Owned(request);
    }
    let call = SentCall::new(&substituted, last_turn, state.calls);
    let by_key = |state: &mut RunState, call: &Prepared<'_>| closest(run, state, call, last_turn);
    let search = Search {
        run,
        call: &call,
        by_key: &by_key,
    };
    let (prepared, mut lookup) = match find_as_stored(&search, state, &substituted)? {
        Some(found) => found,
        None => {
            let prepared = prepare(state, decoded, &substituted, policy)?;
            let lookup = search_and_learn(&search, state, &prepared)?;
            (prepared, lookup)
        }
    };
    let request = prepared.request();
    if run.is_under_review() {
        changed::note_call(state, decoded);
        // An entry that has been given a new request no longer has its old one.
        if matches!(&lookup, Lookup::Found(own) if state.review.changed.contains_key(&own.entry)) {
            lookup = Lookup::Absent;
        }
        if matches!(lookup, Lookup::Absent) {
            lookup = changed::adopt(&search, state)?.map_or(lookup, Lookup::Found);
        }
    }
    let found = match lookup {
        Lookup::Found(found)
            if state
                .pending_answers
                .is_outdated(found.entry, &run.entries()[found.entry]) =>
        {
            return Ok(None);
        }
        Lookup::Found(found) => found,
        _ if run.mode.records() && run.stale_entry.is_none() => return Ok(None),
        _ if state.is_past_injection() => return Ok(None),
        _ if state.has_patterns => return Err(miss_among_patterns(&search, state, decoded)?),
        lookup => return Err(miss(run, state, decoded, &prepared, lookup, last_turn)),
    };
    let entry = &run.entries()[found.entry];
    state.index.mark_used(found.entry);
    if found.is_first_use && entry.placement.usage == Usage::Once {
        state.asked.push(found.entry);
    }
    if found.is_first_use && !state.is_past_injection() {
        let keys = &mut state.idempotency_keys;
        if let Some(refusal) = keys.check(run.entries(), found.entry, request, policy)? {
            return Err(run.fault_of(request, state, |evidence| {
                evidence.refused(request, refusal)
            }));
        }
    }
    state.matcher.accept(&found, entry, request)?;
    learning::hide_echoes(state, found.entry)?;

    if run.stale_entry.is_some() && !entry.is_current(policy) {
        return Err(run.fault(state, |evidence| evidence.stale(request, found.entry)));
    }
    if policy.settings.ordered == Some(true) && found.is_first_use && !run.mode.records() {
        check_turn(run, state, request, found.entry)?;
    }
    if let Err(refusal) = check_credentials(run, decoded, &found) {
        return Err(run.fault_of(request, state, |evidence| {
            evidence.refused(request, refusal)
        }));
    }

    Ok(Some(Hit {
        entry: found.entry,
        is_first_use: found.is_first_use,
    }))
}

/// The first unused entry, if the call is spelled as its request is, apart from its headers.
fn find_as_stored<'r>(
    among: &Search<'r>,
    state: &mut RunState,
    sent: &'r Substituted<'_>,
) -> Result<Option<(Prepared<'r>, Lookup)>, Error> {
    let (due, policy) = (state.index.first_unused(), &among.run.policy);
    let is_literal = state.learning.is_none() && state.older_keys.is_none() && sent.fresh.is_none();
    let entry = among.run.entries().get(due).filter(|_| is_literal);
    let Some(stored) = entry.and_then(|entry| entry.request.as_open()) else {
        return Ok(None);
    };
    let matcher = &mut state.matcher;
    let Some(prepared) = matcher.prepare_like(stored, state.calls, &sent.request, policy)? else {
        return Ok(None);
    };
    let lookup = search(among, state, &prepared)?;
    let is_due = matches!(&lookup, Lookup::Found(found) if found.entry == due);
    Ok(is_due.then_some((prepared, lookup)))
}

fn search(
    search: &Search<'_>,
    state: &mut RunState,
    prepared: &Prepared<'_>,
) -> Result<Lookup, Error> {
    if !state.has_patterns {
        return (search.by_key)(state, prepared);
    }
    Ok(search
        .find(state, prepared)?
        .map_or(Lookup::Absent, Lookup::Found))
}

/// The request with the ids that its caller had in the recording, where equal calls got them.
fn with_recorded_ids(
    run: &Run,
    state: &mut RunState,
    sent: &Substituted<'_>,
    last_turn: LastTurn,
) -> Result<Option<Request>, Error> {
    let Some(mut swaps) = state.swaps.take() else {
        return Ok(None);
    };
    let translated = swaps.translate(&sent.request, &run.policy, &mut |request| {
        let substituted = Substituted {
            request: Cow::Borrowed(request),
            fresh: sent.fresh.clone(),
        };
        let prepared = prepare(state, request, &substituted, &run.policy)?;
        let call = SentCall::new(&substituted, last_turn, state.calls);
        let by_key =
            |state: &mut RunState, call: &Prepared<'_>| closest(run, state, call, last_turn);
        Ok(
            match search(
                &Search {
                    run,
                    call: &call,
                    by_key: &by_key,
                },
                state,
                &prepared,
            )? {
                Lookup::Found(found) if found.is_first_use => Some(found.entry),
                _ => None,
            },
        )
    });
    state.swaps = Some(swaps);
    translated
}

fn search_and_learn(
    call: &Search<'_>,
    state: &mut RunState,
    prepared: &Prepared<'_>,
) -> Result<Lookup, Error> {
    if let Some(due) = learning::differing_due_entry(call, state)
        && let Some(found) = learning::learn(call, state, Scope::Due(due))?
    {
        return Ok(Lookup::Found(found));
    }
    let lookup = search(call, state, prepared)?;
    if state.learning.is_none() || matches!(lookup, Lookup::Found(_)) {
        return Ok(lookup);
    }
    let learned = learning::learn(call, state, Scope::All)?;

    Ok(learned.map_or(lookup, Lookup::Found))
}

fn miss_among_patterns(
    search: &Search<'_>,
    state: &mut RunState,
    decoded: &Request,
) -> Result<Error, Error> {
    let run = search.run;
    let shown = search.as_shown(state)?;
    let prepared = search
        .call
        .prepare(&shown, &mut state.matcher, &run.policy)?;
    let lookup = match (search.by_key)(state, &prepared)? {
        Lookup::Found(Match {
            refusal: Some((name, fault)),
            ..
        }) => {
            let refusal = Refusal::Credential(name, fault);
            return Ok(run.fault_of(prepared.request(), state, |evidence| {
                evidence.refused(prepared.request(), refusal)
            }));
        }
        Lookup::Found(_) => Lookup::Absent,
        other => other,
    };
    Ok(miss(
        run,
        state,
        decoded,
        &prepared,
        lookup,
        search.call.last_turn,
    ))
}

fn prepare<'r>(
    state: &mut RunState,
    decoded: &Request,
    substituted: &'r Substituted<'_>,
    policy: &'r Policy,
) -> Result<Prepared<'r>, Error> {
    let mut prepared = state
        .matcher
        .prepare(state.calls, &substituted.request, policy)?;
    prepared.fresh.extend(substituted.fresh.clone());
    if let Some(keys) = &mut state.older_keys {
        prepared.group = keys.group(decoded, &prepared, &state.matcher, policy)?;
    }
    Ok(prepared)
}

fn check_credentials(run: &Run, request: &Request, found: &Match) -> Result<(), Refusal> {
    if let Some((name, fault)) = &found.refusal {
        return Err(Refusal::Credential(name.clone(), *fault));
    }
    let entries = run.entries();
    guards::check_credentials(request, &entries[found.entry], entries, &run.policy)
}

/// The response that a request would get. No entry is used up.
#[cfg(feature = "_conversations")]
pub(crate) fn peek(
    run: &Run,
    request: &Request,
    last_turn: LastTurn,
) -> Result<Option<Response>, Error> {
    if !run.mode.replays() {
        return Ok(None);
    }
    let decoded = run.decode(request)?;
    let state = &mut *run.state();
    let substituted = state.matcher.substitute(&decoded)?;
    let prepared = prepare(state, &decoded, &substituted, &run.policy)?;
    let call = SentCall::new(&substituted, last_turn, state.calls);
    let by_key = |state: &mut RunState, call: &Prepared<'_>| closest(run, state, call, last_turn);
    let among = Search {
        run,
        call: &call,
        by_key: &by_key,
    };
    let entry = match search(&among, state, &prepared)? {
        Lookup::Found(found) if found.is_first_use || is_repeatable(run, found.entry) => {
            found.entry
        }
        Lookup::Found(_) => return Ok(None),
        // A stored request may hold the recorded values of holes that this run has found.
        _ if state.learning.is_some() => {
            match learning::learn(&among, state, Scope::KnownValues)? {
                Some(found) => found.entry,
                None => return Ok(None),
            }
        }
        _ => return Ok(None),
    };
    response_for(run, state, request, entry).map(Some)
}

/// Searches among the entries that may follow `last_turn`, those of its own conversation first.
fn closest(
    run: &Run,
    state: &mut RunState,
    prepared: &Prepared<'_>,
    last_turn: LastTurn,
) -> Result<Lookup, Error> {
    let is_past_injection = state.is_past_injection();
    let entries = run.entries();
    let context = Context {
        entries,
        table: &state.matcher.table,
        policy: &run.policy,
        may_repeat: &|entry| may_repeat(run, &state.polls, is_past_injection, entry),
    };
    let mut lookup = Lookup::Absent;
    for likeness in Likeness::CLOSEST_FIRST {
        let fits = |entry| run.conversations.fits(entry, last_turn, likeness, entries);
        lookup = state.index.find(prepared, &fits, &context)?;
        if !matches!(lookup, Lookup::RuledOut(_)) {
            break;
        }
    }
    Ok(lookup)
}

#[cfg(feature = "_conversations")]
fn is_repeatable(run: &Run, entry: usize) -> bool {
    run.entries()[entry].placement.usage == Usage::Repeatable
}

/// An entry's response, with this run's values in the place of the stored names.
pub(crate) fn response_for(
    run: &Run,
    state: &RunState,
    request: &Request,
    entry: usize,
) -> Result<Response, Error> {
    let mut response = run.cassette.response(entry)?;
    if let Some(recorded) = run
        .cassette
        .surroundings
        .clock
        .as_ref()
        .filter(|_| state.has_recorded_clock)
    {
        catch_up_with(&response, *recorded.end());
    }
    if let Some(swaps) = &state.swaps {
        swaps.restore(
            entry,
            &run.entries()[entry].known_request(),
            &mut response,
            &run.policy,
        )?;
    }
    expiry::extend(request, &mut response)?;
    state.matcher.table.restore(&mut response)?;
    request.rules().repair_length(request, &mut response);
    Ok(response)
}

/// Replay is quicker than its recording was. The clock must not be behind what a service says.
fn catch_up_with(response: &Response, end: i64) {
    let times = time::find_all(&response.body())
        .into_iter()
        .map(|own| own.millis + 1);
    if let Some(latest) = times.filter(|own| *own <= end + 1).max() {
        host::clock::move_by((latest - host::unix_millis()).max(0));
    }
}

fn miss(
    run: &Run,
    state: &mut RunState,
    decoded: &Request,
    prepared: &Prepared<'_>,
    lookup: Lookup,
    last_turn: LastTurn,
) -> Error {
    let request = prepared.request();
    let sent_after = match last_turn {
        LastTurn::Entry(entry) => Some(entry),
        LastTurn::None | LastTurn::Live => None,
    };
    if let Err(error) = state.index.note_miss(run.entries(), &run.policy) {
        return error;
    }
    run.fault_of(request, state, |evidence| match (run.stale_entry, lookup) {
        (Some(entry), _) => evidence.stale(request, entry),
        (None, Lookup::UsedUp { last, recorded }) => evidence.used_up(request, last, recorded),
        (None, Lookup::RuledOut(entry)) => {
            let recorded_after = run.conversations.previous_turn(entry);
            evidence.other_conversation(request, entry, recorded_after, sent_after)
        }
        (None, _) => evidence
            .miss(decoded, prepared)
            .unwrap_or_else(|error| Fault::Other { call: None, error }),
    })
}
