//! Taking a call's answer from the cassette.

use super::guards;
use super::history::{LastTurn, Likeness};
use super::run::{Run, RunState};
use crate::cassette::{Usage, expiry};
use crate::exchange::{Error, Request, Response};
use crate::matching::{self, Lookup, Prepared};
use crate::report::Fault;
use crate::secrets::Originals;

/// The entry that answers a call.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) entry: usize,
    pub(super) is_first_use: bool,
}

/// The entry for a request. Where the run records new calls there may be none. Otherwise that is
/// a fault.
pub(super) fn find(
    run: &Run,
    state: &mut RunState,
    substituted: &Request,
    last_turn: LastTurn,
) -> Result<Option<Hit>, Error> {
    let policy = &run.policy;
    let prepared = state.matcher.prepare(state.calls, substituted, policy)?;
    let request = prepared.request();
    let lookup = closest(run, last_turn, &mut |fits| {
        state.index.take(&prepared, fits, run.entries(), policy)
    })?;
    let may_repeat =
        |entry| policy.settings.allow_repeats == Some(true) || is_repeatable(run, entry);
    let hit = match lookup {
        Lookup::Found(entry) => Hit {
            entry,
            is_first_use: true,
        },
        Lookup::UsedUp { last, .. } if may_repeat(last) => Hit {
            entry: last,
            is_first_use: false,
        },
        _ if run.mode.records() && run.stale_entry.is_none() => return Ok(None),
        lookup => return Err(miss(run, state, &prepared, lookup, last_turn)),
    };

    let entry = &run.entries()[hit.entry];
    if run.stale_entry.is_some() && !entry.is_current(policy) {
        return Err(run.fault(state, |evidence| evidence.stale(request, hit.entry)));
    }
    if policy.settings.ordered == Some(true) && hit.is_first_use && !run.mode.records() {
        check_turn(run, state, request, hit.entry)?;
    }
    if let Err(refusal) = guards::check_credentials(substituted, entry, run.entries(), policy) {
        return Err(run.fault(state, |evidence| evidence.refused(request, refusal)));
    }
    Ok(Some(hit))
}

/// The response that a request would get. No entry is used up.
pub(super) fn peek(
    run: &Run,
    request: &Request,
    last_turn: LastTurn,
) -> Result<Option<Response>, Error> {
    if !run.mode.replays() {
        return Ok(None);
    }
    let decoded = matching::decode(request, run.oldest_rules, &run.hooks.normalizers)?;
    let state = &mut *run.state();
    let substituted = state.matcher.substitute(&decoded)?;
    let prepared = state
        .matcher
        .prepare(state.calls, &substituted, &run.policy)?;
    let lookup = closest(run, last_turn, &mut |fits| {
        state.index.peek(&prepared, fits)
    })?;
    let entry = match lookup {
        Lookup::Found(entry) => entry,
        Lookup::UsedUp { last, .. } if is_repeatable(run, last) => last,
        _ => return Ok(None),
    };
    response_for(run, state, request, entry).map(Some)
}

/// Asks the index for an entry, of those that a test allows.
type Search<'a> = dyn FnMut(&dyn Fn(usize) -> bool) -> Result<Lookup, Error> + 'a;

/// Searches among the entries that may follow `last_turn`, those of its own conversation first.
fn closest(run: &Run, last_turn: LastTurn, search: &mut Search<'_>) -> Result<Lookup, Error> {
    let mut lookup = Lookup::Absent;
    for likeness in Likeness::CLOSEST_FIRST {
        let conversations = &run.conversations;
        lookup = search(&|entry| conversations.fits(entry, last_turn, likeness, run.entries()))?;
        if !matches!(lookup, Lookup::RuledOut(_)) {
            break;
        }
    }
    Ok(lookup)
}

fn is_repeatable(run: &Run, entry: usize) -> bool {
    run.entries()[entry].placement.usage == Usage::Repeatable
}

/// An entry's response, with this run's values in the place of the stored names.
pub(super) fn response_for(
    run: &Run,
    state: &RunState,
    request: &Request,
    entry: usize,
) -> Result<Response, Error> {
    let mut response = run.cassette.response(entry)?;
    expiry::extend(request, &mut response)?;
    state.matcher.origins.restore(&mut response)?;
    if !state.variables.is_empty() {
        // The caller holds the real values, and may compare them with what comes back.
        Originals::of_variables(&state.variables).restore_echoes(&mut response)?;
    }
    request.rules().repair_length(request, &mut response);
    Ok(response)
}

fn miss(
    run: &Run,
    state: &mut RunState,
    prepared: &Prepared<'_>,
    lookup: Lookup,
    last_turn: LastTurn,
) -> Error {
    let request = prepared.request();
    let sent_after = match last_turn {
        LastTurn::Entry(entry) => Some(entry),
        LastTurn::None | LastTurn::Live => None,
    };
    run.fault(state, |evidence| match (run.stale_entry, lookup) {
        (Some(entry), _) => evidence.stale(request, entry),
        (
            None,
            Lookup::UsedUp {
                last,
                recorded,
                asked,
            },
        ) => evidence.used_up(request, last, recorded, asked),
        (None, Lookup::RuledOut(entry)) => {
            let recorded_after = run.conversations.previous_turn(entry);
            evidence.other_conversation(request, entry, recorded_after, sent_after)
        }
        (None, _) => evidence
            .miss(prepared)
            .unwrap_or_else(|error| Fault::Other { call: None, error }),
    })
}

/// Under `ordered`, calls come in the cassette's order. `allow_unused` lets them skip entries.
fn check_turn(
    run: &Run,
    state: &mut RunState,
    request: &Request,
    entry: usize,
) -> Result<(), Error> {
    let is_needed = |entry: &usize| run.entries()[*entry].placement.usage == Usage::Once;
    if !is_needed(&entry) {
        return Ok(());
    }
    let next = std::mem::replace(&mut state.due_entry, entry + 1);
    let due = (next..entry).find(is_needed).unwrap_or(next.max(entry));
    let may_skip = run.policy.settings.allow_unused == Some(true);
    if entry == due || (entry > due && may_skip) {
        return Ok(());
    }
    Err(run.fault(state, |evidence| evidence.out_of_order(request, entry, due)))
}
