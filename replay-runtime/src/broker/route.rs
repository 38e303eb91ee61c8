//! Deciding what answers a call. Every call of every adapter takes this path.

use std::sync::Arc;

use super::journal::JournalCall;
use super::live::LiveCall;
use super::playback::Playback;
use super::replay::{self, Hit};
use super::run::{Run, RunState};
use super::{guards, handover};
use crate::cassette::Exchange;
use crate::exchange::{Error, Request, Response, TransportErrorKind};
use crate::matching;
use crate::report::{Fault, Refusal};

/// What answers a call.
pub(crate) enum Route {
    /// A stub or the cassette.
    Replay(Playback),
    /// The service. The adapter makes the call, and hands over its answer.
    Live(Box<LiveCall>),
}

/// Who makes a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Test,
    /// Another call's live responder. Replay never runs it, so its calls are not stored.
    Responder,
}

pub(super) fn route(run: &Arc<Run>, request: &Request, caller: Caller) -> Result<Route, Error> {
    try_route(run, request, caller).map_err(|error| run.fault_in(request, &error))
}

fn try_route(run: &Arc<Run>, request: &Request, caller: Caller) -> Result<Route, Error> {
    // Guards, stubs and normalisers are the user's closures, so they run with no lock held.
    let (earlier_calls, stubs) = {
        let mut state = run.state();
        check_running(run, &mut state)?;
        handover::receive(run, &mut state)?;
        state.calls += usize::from(caller == Caller::Test);
        (state.calls.saturating_sub(1), state.stubs.clone())
    };
    if let Err(refusal) = guards::admit(request, earlier_calls, &run.policy, &run.hooks) {
        return Err(refuse(run, &mut run.state(), request, refusal));
    }
    if !run.policy.settings.secret_origins.is_empty() {
        let state = &mut *run.state();
        if let Some(refusal) = state.outbound.misdirected_secret(request, &run.policy)? {
            return Err(refuse(run, state, request, refusal));
        }
    }
    for stub in &stubs {
        if let Some(response) = stub.answer(request) {
            return Ok(Route::Replay(Playback::new(response)));
        }
    }
    let decoded = matching::decode(request, &run.hooks.normalizers)?;

    let state = &mut *run.state();
    check_running(run, state)?;
    let substituted = state.matcher.substitute(&decoded)?;
    let call = RoutedCall {
        run,
        request,
        substituted: &substituted,
    };
    if run.mode.replays()
        && caller == Caller::Test
        && let Some(hit) = replay::find(run, state, &substituted)?
    {
        return call.recorded(state, hit);
    }
    call.unrecorded(state, caller)
}

fn check_running(run: &Run, state: &mut RunState) -> Result<(), Error> {
    if state.is_finished {
        return Err(run.fault(state, |_| Fault::Ended));
    }
    Ok(())
}

fn refuse(run: &Run, state: &mut RunState, request: &Request, refusal: Refusal) -> Error {
    run.fault(state, |evidence| evidence.refused(request, refusal))
}

/// A call that has passed the guards.
struct RoutedCall<'a> {
    run: &'a Arc<Run>,
    /// As the caller made it.
    request: &'a Request,
    /// As it is matched and stored, but with its secrets still in it.
    substituted: &'a Request,
}

impl RoutedCall<'_> {
    /// The route of a call that the cassette has an entry for.
    fn recorded(&self, state: &mut RunState, hit: Hit) -> Result<Route, Error> {
        let run = self.run;
        let entry = &run.entries()[hit.entry];
        let response = replay::response_for(state, self.request, entry)?;
        if hit.is_first_use && run.mode.records() {
            state.outbound.add_placeholders(&entry.response)?;
            state.journal.add(JournalCall::ended(entry.clone().into()));
        }
        if hit.is_first_use && run.mode.verifies() && !was_cancelled(&response) {
            let outgoing = self.with_live_values(state, self.request)?;
            let exchange = Exchange::new(self.with_live_values(state, self.substituted)?);
            let mut call = JournalCall::waiting(exchange);
            call.compared_with = Some(hit.entry);
            let position = state.journal.add(call);
            return Ok(Route::Live(LiveCall::new(
                run,
                position,
                outgoing,
                Some(response),
            )));
        }
        Ok(Route::Replay(Playback::new(response)))
    }

    /// The route of a call that is new, or that is never stored.
    fn unrecorded(&self, state: &mut RunState, caller: Caller) -> Result<Route, Error> {
        let run = self.run;
        if run.mode.replays()
            && run.mode.records()
            && let Some(refusal) = state.outbound.carried_placeholder(self.request)?
        {
            return Err(refuse(run, state, self.request, refusal));
        }
        let mut exchange = Exchange::new(self.substituted.clone());
        if !run.hooks.normalizers.is_empty() {
            exchange.unnormalized = Some(self.request.clone());
        }
        let mut call = JournalCall::waiting(exchange);
        call.is_stored = caller == Caller::Test;
        let position = state.journal.add(call);
        let outgoing = self.with_live_values(state, self.request)?;
        Ok(Route::Live(LiveCall::new(run, position, outgoing, None)))
    }

    /// Under `verify` the caller holds placeholders, where the service expects its own values.
    fn with_live_values(&self, state: &mut RunState, request: &Request) -> Result<Request, Error> {
        if !self.run.mode.verifies() {
            return Ok(request.clone());
        }
        self.run.learn_live_secrets(state);
        state.originals.restore(request)
    }
}

fn was_cancelled(response: &Response) -> bool {
    response.failed_as(TransportErrorKind::Cancelled)
}
