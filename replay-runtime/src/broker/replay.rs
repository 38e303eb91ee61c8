//! Taking a call's answer from the cassette.

use super::guards;
use super::run::{Run, RunState};
use crate::cassette::{Entry, expiry};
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
) -> Result<Option<Hit>, Error> {
    let policy = &run.policy;
    let prepared = state.matcher.prepare(state.calls, substituted, policy)?;
    let request = prepared.request();
    let hit = match state.index.take(&prepared, run.entries(), policy)? {
        Lookup::Found(entry) => Hit {
            entry,
            is_first_use: true,
        },
        Lookup::UsedUp { last, .. } if policy.settings.allow_repeats == Some(true) => Hit {
            entry: last,
            is_first_use: false,
        },
        _ if run.mode.records() && run.stale_entry.is_none() => return Ok(None),
        lookup => return Err(miss(run, state, &prepared, lookup)),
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

/// Whether an unused entry fits a request. None is used up.
pub(super) fn has_unused(run: &Run, request: &Request) -> Result<bool, Error> {
    let decoded = matching::decode(request, &run.hooks.normalizers)?;
    let state = &mut *run.state();
    let substituted = state.matcher.substitute(&decoded)?;
    let prepared = state
        .matcher
        .prepare(state.calls, &substituted, &run.policy)?;
    state.index.has_unused(&prepared)
}

/// An entry's response, with this run's values in the place of the stored names.
pub(super) fn response_for(
    state: &RunState,
    request: &Request,
    entry: &Entry,
) -> Result<Response, Error> {
    let mut response = entry.response.clone();
    expiry::extend(request, &mut response)?;
    state.matcher.origins.restore(&mut response)?;
    if !state.variables.is_empty() {
        // The caller holds the real values, and may compare them with what comes back.
        Originals::of_variables(&state.variables).restore_echoes(&mut response)?;
    }
    request.rules().repair_length(request, &mut response);
    Ok(response)
}

fn miss(run: &Run, state: &mut RunState, prepared: &Prepared<'_>, lookup: Lookup) -> Error {
    let request = prepared.request();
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
    let due = std::mem::replace(&mut state.due_entry, entry + 1);
    let may_skip = run.policy.settings.allow_unused == Some(true);
    if entry == due || (entry > due && may_skip) {
        return Ok(());
    }
    Err(run.fault(state, |evidence| evidence.out_of_order(request, entry, due)))
}
