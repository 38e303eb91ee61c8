//! Deciding what answers a call. Every call of every adapter takes this path.

use std::sync::Arc;

use super::conversation::history::{ConversationId, History, LastTurn};
use super::record::journal::JournalCall;
use super::record::live::LiveCall;
use super::replay::lookup::{self, Hit};
use super::replay::migration;
use super::replay::playback::Playback;
use super::run::{Run, RunState};
use super::sweep::{Decision, SweptCall};
use super::{guards, handover, verify};
use crate::cassette::{Exchange, Usage};
use crate::exchange::{Error, Request, Response, TransportErrorKind};
use crate::order::placement::AnswerPart;
use crate::report::{Fault, Refusal};

use super::record::live::AwaitedAnswer;
use super::verify::polls::Part;

/// What answers a call.
pub(crate) enum Route {
    /// A stub or the cassette.
    Replay(Playback),
    /// The service. The adapter makes the call, and hands over its answer.
    Live(Box<LiveCall>),
}

impl Route {
    /// The call's place among the others, if its answer may have to wait.
    #[cfg(feature = "redis")]
    pub(crate) fn ticket(&self) -> Option<Arc<crate::host::Ticket>> {
        match self {
            Self::Replay(playback) => playback.ticket(),
            Self::Live(live_call) => Some(live_call.ticket.clone()),
        }
    }
}

/// Who makes a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Test,
    /// Another call's live responder. Replay never runs it, so its calls are not stored.
    Responder,
}

/// A call, as an adapter makes it.
pub(super) struct Call<'a> {
    pub(super) request: &'a Request,
    pub(super) caller: Caller,
    /// The earlier turns of its conversation, to which it is added.
    pub(super) history: &'a mut History,
    pub(super) usage: Usage,
}

pub(super) fn route(run: &Arc<Run>, call: Call<'_>) -> Result<Route, Error> {
    let request = call.request;
    let route = try_route(run, call).map_err(|error| run.fault_in(request, &error));
    run.pacer.receive_call();
    route
}

fn try_route(run: &Arc<Run>, call: Call<'_>) -> Result<Route, Error> {
    let request = call.request;
    let passes_through = run.policy.passes_through(request);
    let is_counted = call.caller == Caller::Test && call.usage == Usage::Once && !passes_through;
    // Guards, stubs and normalisers are the user's closures, so they run with no lock held.
    let (earlier_calls, stubs, is_swept) = {
        let mut state = run.state();
        check_running(run, &mut state)?;
        handover::receive(run, &mut state)?;
        // `max_calls` is about the recorded path, and would end every retry.
        state.calls += usize::from(is_counted && !state.is_past_injection());
        let is_swept = state.injector.is_some();
        (state.calls.saturating_sub(1), state.stubs.clone(), is_swept)
    };
    if !passes_through {
        check_guards(run, request, earlier_calls)?;
    }
    check_secrets(run, request)?;
    for stub in &stubs {
        if let Some(response) = stub.answer(request) {
            return Ok(Route::Replay(Playback::stubbed(response)));
        }
    }
    if passes_through {
        return Ok(Route::Live(LiveCall::passing_through(run, request)));
    }
    check_mode(run, request)?;
    let decoded = run.decode(request)?;
    let swept = is_swept.then(|| SweptCall::new(run, request));

    let state = &mut *run.state();
    check_running(run, state)?;
    let is_looked_up = run.mode.replays() && call.caller == Caller::Test;
    let last_turn = call.history.last_turn;
    let admitted = AdmittedCall {
        run,
        call,
        decoded: &decoded,
    };
    if let Some(swept) = swept {
        return match swept.decide(state, &decoded, admitted.call.history)? {
            Decision::Replay(hit) => admitted.recorded(state, hit),
            Decision::Give(response) => Ok(Route::Replay(Playback::new(response))),
        };
    }
    if is_looked_up && let Some(hit) = migration::find(run, state, &decoded, last_turn)? {
        return admitted.recorded(state, hit);
    }
    admitted.unrecorded(state)
}

/// Checks a call that is sent before it is routed, or that is never stored. It is not counted.
#[cfg(feature = "_wire")]
pub(super) fn admit(run: &Run, request: &Request) -> Result<(), Error> {
    check_running(run, &mut run.state())?;
    let earlier_calls = run.state().calls.saturating_sub(1);
    check_guards(run, request, earlier_calls)?;
    check_secrets(run, request)?;
    check_mode(run, request)
}

fn check_guards(run: &Run, request: &Request, earlier_calls: usize) -> Result<(), Error> {
    guards::admit(request, earlier_calls, &run.policy, &run.hooks)
        .map_err(|refusal| refuse(run, &mut run.state(), request, refusal))
}

pub(super) fn check_secrets(run: &Run, request: &Request) -> Result<(), Error> {
    if run.policy.settings.secret_origins.is_empty() {
        return Ok(());
    }
    let state = &mut *run.state();
    match state.outbound.misdirected_secret(request, &run.policy)? {
        Some(refusal) => Err(refuse(run, state, request, refusal)),
        None => Ok(()),
    }
}

fn check_mode(run: &Run, request: &Request) -> Result<(), Error> {
    if run.mode.mixes() && !request.rules().allows_auto() {
        return Err(refuse(run, &mut run.state(), request, Refusal::Auto));
    }
    Ok(())
}

fn check_running(run: &Run, state: &mut RunState) -> Result<(), Error> {
    if state.is_finished {
        return Err(run.fault(state, |_| Fault::Ended));
    }
    Ok(())
}

fn refuse(run: &Run, state: &mut RunState, request: &Request, refusal: Refusal) -> Error {
    run.fault_of(request, state, |evidence| {
        evidence.refused(request, refusal)
    })
}

/// A call that has passed the guards.
struct AdmittedCall<'a> {
    run: &'a Arc<Run>,
    call: Call<'a>,
    /// Its request after the first step towards its key.
    decoded: &'a Request,
}

impl AdmittedCall<'_> {
    /// The route of a call that the cassette has an entry for.
    fn recorded(mut self, state: &mut RunState, hit: Hit) -> Result<Route, Error> {
        let run = self.run;
        let entry = &run.entries()[hit.entry];
        let response = lookup::response_for(run, state, self.call.request, hit.entry)?;
        if !hit.is_first_use && state.polls.may_repeat(hit.entry) {
            state.polls.repeat(hit.entry);
        } else if !hit.is_first_use {
            return Ok(Route::Replay(Playback::new(response)));
        }
        let history = &mut *self.call.history;
        history.last_turn = LastTurn::Entry(hit.entry);
        let recorded_id = entry.placement.conversation.map(ConversationId::Recorded);
        history.id = history.id.or(recorded_id);
        if run.mode.verifies() {
            return self.verified(state, hit.entry, response);
        }

        let mut position = None;
        if run.mode.records() {
            state
                .pending_answers
                .note_call(self.call.request, Some(hit.entry));
            state.outbound.add_placeholders(&entry.response)?;
            position = Some(self.add_to_journal(state, JournalCall::ended(entry.clone().into())));
        }
        if entry.placement.reach() > 0 {
            state.note_enclosing(hit.entry, self.call.request);
        }
        let playback =
            Playback::of_entry(run, state, hit.entry, self.call.request, response, position);
        Ok(Route::Replay(playback))
    }

    /// The route of a recorded call that goes live too, to be compared with its entry.
    fn verified(
        mut self,
        state: &mut RunState,
        entry: usize,
        response: Response,
    ) -> Result<Route, Error> {
        if response.failed_as(TransportErrorKind::Cancelled) {
            return Ok(Route::Replay(Playback::new(response)));
        }
        let request = self.call.request;
        let (outgoing, mut call, part) =
            verify::live_call(self.run, state, request, self.decoded, entry)?;
        if let Part::Waiting = part {
            call.compared_with = None;
        }
        let position = self.add_to_journal(state, call);
        let mut live_call = LiveCall::new(self.run, position, outgoing, Some(response));
        if let Part::Awaited(waiting) = part {
            let answer = |own: &usize| lookup::response_for(self.run, state, request, *own);
            let answer = waiting.last().map(answer).transpose()?;
            let target = request.target.clone();
            live_call.awaits(AwaitedAnswer {
                entry,
                waiting,
                answer,
                target,
            });
        }
        Ok(Route::Live(live_call))
    }

    /// The route of a call that is new, or that is never stored.
    fn unrecorded(mut self, state: &mut RunState) -> Result<Route, Error> {
        let run = self.run;
        let request = self.call.request;
        if run.mode.mixes()
            && let Some(refusal) = state.outbound.carried_placeholder(request)?
        {
            return Err(refuse(run, state, request, refusal));
        }
        if self.call.caller == Caller::Test {
            state
                .matcher
                .table
                .origins
                .see(self.decoded.target_parts().host, None);
        }
        let mut exchange = Exchange::new(self.decoded.clone());
        exchange.placement.usage = self.call.usage;
        if !run.hooks.normalizers.is_empty() {
            exchange.unnormalized = Some(request.clone());
        }
        if self.call.caller == Caller::Test && state.earlier_answers.fill(&mut exchange) {
            let response = exchange.response.clone();
            let position = self.add_to_journal(state, JournalCall::ended(exchange));
            state.journal.arrive(position, AnswerPart::Start);
            return Ok(Route::Replay(Playback::new(response)));
        }
        if run.mode.records() && self.call.caller == Caller::Test {
            state.pending_answers.note_call(request, None);
        }
        let mut call = JournalCall::waiting(exchange);
        call.is_stored = self.call.caller == Caller::Test;
        let position = self.add_to_journal(state, call);
        self.call.history.last_turn = LastTurn::Live;
        let outgoing = verify::nested_request(run, state, request)?;
        Ok(Route::Live(LiveCall::new(run, position, outgoing, None)))
    }

    fn add_to_journal(&mut self, state: &mut RunState, mut call: JournalCall) -> usize {
        let new_id = ConversationId::New(state.journal.calls.len());
        call.conversation = Some(*self.call.history.id.get_or_insert(new_id));
        state.journal.add(call)
    }
}
