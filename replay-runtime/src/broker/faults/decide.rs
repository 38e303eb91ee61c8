//! Answering a call of a run that is part of a sweep, and logging it.
//!
//! `replay-cli/src/faults/log.rs` reads the events, and says what their fields mean.

use serde_json::{Value, json};

use super::injector::{Injector, TurnId};
use super::plan::FaultPlan;
use crate::broker::history::{History, LastTurn};
use crate::broker::replay::{self, Hit};
use crate::broker::run::{Run, RunState};
use crate::cassette::Usage;
use crate::exchange::{Error, ErrorKind, Request, Response, short_digest};
use crate::protocol::faults::{Injection, Repetition};
use crate::protocol::names::is_idempotency_key;

/// What answers a call.
pub(in crate::broker) enum Decision {
    /// The cassette, as in any replay.
    Replay(Hit),
    /// This, at once.
    Give(Response),
}

/// A call of a run that is part of a sweep.
pub(in crate::broker) struct SweptCall<'a> {
    run: &'a Run,
    /// As its caller made it.
    request: &'a Request,
    repetition: Repetition,
}

/// What a call got, and what the log says of that.
struct Outcome {
    decision: Decision,
    answer: Value,
    /// Set if this is an entry's first use, with the faults that the call could have had.
    first_use: Option<(usize, Vec<&'static str>)>,
}

impl<'a> SweptCall<'a> {
    /// It runs the user's `mutating` rule, so no lock may be held.
    pub(in crate::broker) fn new(run: &'a Run, request: &'a Request) -> Self {
        let repetition = match request.rules().repetition(request) {
            _ if !run.hooks.mutates(request) => Repetition::Harmless,
            Repetition::Unknown if run.hooks.mutating.is_none() => Repetition::Harmless,
            repetition => repetition,
        };
        Self {
            run,
            request,
            repetition,
        }
    }

    pub(in crate::broker) fn decide(
        self,
        state: &mut RunState,
        substituted: &Request,
        history: &mut History,
    ) -> Result<Decision, Error> {
        let key = self.key(state, substituted)?;
        let repetition = self.repetition.clone();
        let id = injector(state).begin(history.swept_turn, &key, self.request, repetition);
        history.swept_turn = Some(id);
        let outcome = match self.find(state, id, substituted, history)? {
            Some(hit) => self.recorded(state, id, hit, history)?,
            None => self.unrecorded(state)?,
        };
        self.log(state, id, &outcome);
        Ok(outcome.decision)
    }

    /// A retry is the same call even where `match_headers` binds its new idempotency key.
    fn key(&self, state: &mut RunState, substituted: &Request) -> Result<Vec<u8>, Error> {
        let mut request = substituted.clone();
        let headers = &mut request.headers.0;
        headers.retain(|(name, _)| !is_idempotency_key(name.as_bytes()));
        let policy = &self.run.policy;
        state.matcher.prepare(state.calls, &request, policy)?.key()
    }

    fn find(
        &self,
        state: &mut RunState,
        id: TurnId,
        substituted: &Request,
        history: &History,
    ) -> Result<Option<Hit>, Error> {
        let again = |entry| Hit {
            entry,
            is_first_use: false,
        };
        if let Some(entry) = injector(state).take_owed(id) {
            return Ok(Some(again(entry)));
        }
        let hit = replay::find(self.run, state, substituted, history.last_turn)?;
        Ok(hit.or(injector(state).given_before(id).map(again)))
    }

    fn recorded(
        &self,
        state: &mut RunState,
        id: TurnId,
        hit: Hit,
        history: &mut History,
    ) -> Result<Outcome, Error> {
        let entry = &self.run.entries()[hit.entry];
        let recorded = replay::response_for(self.run, state, self.request, hit.entry)?;
        let injector = injector(state);
        injector.assign(id, hit.entry);
        let mut outcome = Outcome {
            decision: Decision::Replay(hit),
            answer: json!("recorded"),
            first_use: None,
        };
        // Whether an optional call is made at all is left to chance.
        if hit.is_first_use && entry.placement.usage == Usage::Once {
            outcome.first_use = Some((hit.entry, self.possible_faults(injector, &recorded)));
        }

        let is_due = |plan: &FaultPlan| match injector.has_injected() {
            false => outcome.first_use.is_some() && plan.call() == hit.entry + 1,
            true => plan.is_lasting() && injector.is_retry(id),
        };
        let fault = injector.plan.filter(is_due).map(|plan| plan.fault);
        let failure = fault.and_then(|fault| Some((fault, self.fail(injector, fault, &recorded)?)));
        if let Some((fault, failure)) = failure {
            injector.note_fault(id);
            self.run.timeline.abandon();
            outcome.answer = self.describe(injector, id, fault, &recorded, &failure);
            outcome.decision = Decision::Give(failure);
        } else if injector.has_injected() {
            outcome.decision = Decision::Give(recorded);
        }
        if injector.has_injected() {
            history.last_turn = LastTurn::Entry(hit.entry);
        }
        Ok(outcome)
    }

    /// Only after the fault. Before it, such a call has been a miss.
    fn unrecorded(&self, state: &mut RunState) -> Result<Outcome, Error> {
        let injector = injector(state);
        if !injector.can_fail(self.request) {
            (injector.log)(json!({ "unanswerable": {} }));
            let report = "after the fault, this call has no recorded result, and no error to give";
            return Err(Error::new(ErrorKind::Miss, report));
        }
        let rules = self.request.rules();
        let response = rules.answer_unrecorded(self.request);
        Ok(Outcome {
            answer: json!(if rules.is_failure(&response) {
                "unrecorded"
            } else {
                "recorded"
            }),
            decision: Decision::Give(response),
            first_use: None,
        })
    }

    fn fail(&self, injector: &Injector, fault: Injection, recorded: &Response) -> Option<Response> {
        let failure = self.request.rules().fail(fault, self.request, recorded);
        failure.filter(|_| injector.can_fail(self.request))
    }

    fn possible_faults(&self, injector: &Injector, recorded: &Response) -> Vec<&'static str> {
        let is_possible = |fault: &Injection| self.fail(injector, *fault, recorded).is_some();
        let faults = Injection::ALL.into_iter().filter(is_possible);
        faults.map(Injection::as_str).collect()
    }

    fn describe(
        &self,
        injector: &Injector,
        id: TurnId,
        fault: Injection,
        recorded: &Response,
        failure: &Response,
    ) -> Value {
        let rules = self.request.rules();
        let opening = injector.conversation(id).last();
        let opening = opening.map_or(self.request, |turn| &turn.request);
        let mut turns = injector.conversation(id);
        let has_failed_anyway = rules.is_failure(recorded);
        // A timeout that the service itself reports has undone the call.
        let is_carried_out =
            fault == Injection::Lost || (fault.loses_answer() && failure.error.is_some());
        let has_effect = is_carried_out
            && !has_failed_anyway
            && !rules.is_provisional(opening, self.request)
            && turns.any(|turn| turn.repetition != Repetition::Harmless);
        let is_evident = !fault.is_in_body() && !has_failed_anyway;
        json!({ "fault": { "has_effect": has_effect, "is_evident": is_evident } })
    }

    fn log(&self, state: &mut RunState, id: TurnId, outcome: &Outcome) {
        let title = self.run.evidence(state).title(self.request);
        let injector = injector(state);
        let mut keys = Vec::new();
        for turn in injector.conversation(id) {
            if let Repetition::Keyed(key) = &turn.repetition {
                keys.push(short_digest(key));
            }
        }
        if outcome.answer.is_object()
            && let Some(plan) = injector.plan
        {
            eprintln!("cassette: failing {title} with `{}`", plan.fault_name());
        }
        let (entry, faults) = outcome.first_use.clone().unzip();
        (injector.log)(json!({ "call": {
            "identity": injector.turn(id).identity,
            "title": title,
            "number": entry.map(|entry| entry + 1),
            "faults": faults.unwrap_or_default(),
            "keys": keys,
            "answer": outcome.answer,
        }}));
    }
}

fn injector(state: &mut RunState) -> &mut Injector {
    let injector = state.injector.as_deref_mut();
    injector.expect("only a run with an injector has swept calls")
}
