//! Answering a call of a run that is part of a sweep, and logging it.
//!
//! `replay-cli/src/faults/log.rs` reads the events, and says what their fields mean.

use serde_json::{Value, json};

use super::injector::{Injector, Turn, TurnId};
use super::plan::InjectionPlan;
use crate::broker::conversation::history::{History, LastTurn};
use crate::broker::replay::lookup::{self, Hit};
use crate::broker::run::{Run, RunState};
use crate::cassette::Usage;
use crate::exchange::{Error, ErrorKind, Request, Response, digest, short_digest};
use crate::matching::ReplayIndex;
use crate::protocol::injection::{Injection, Repetition};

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
        decoded: &Request,
        history: &mut History,
    ) -> Result<Decision, Error> {
        let previous = history.swept_turn;
        let may_generate = previous.is_none() && self.run.policy.generated.reaches_fields();
        let generated = may_generate.then(|| state.matcher.table.clone());
        let hit = lookup::find(self.run, state, decoded, history.last_turn)?;

        let key = self.key(hit)?;
        let injector = injector(state);
        let before = previous.map_or("", |previous| &injector.turn(previous).identity);
        let turn = Turn {
            identity: digest(&[before.as_bytes(), &key].concat()),
            previous,
            request: self.request.clone(),
            repetition: self.repetition.clone(),
            entry: hit.filter(|hit| hit.is_first_use).map(|hit| hit.entry),
            generated,
        };
        let id = injector.add(turn);
        history.swept_turn = Some(id);

        let outcome = match hit {
            Some(hit) => self.recorded(state, id, hit, history)?,
            None => self.unrecorded(state)?,
        };
        self.log(state, id, &outcome);
        Ok(outcome.decision)
    }

    /// That of the entry, since a retry may have new generated values and still be the same call.
    fn key(&self, hit: Option<Hit>) -> Result<Vec<u8>, Error> {
        let Some(hit) = hit else {
            return Ok(format!("{} {}", self.request.action, self.request.target).into());
        };
        self.run.entries()[hit.entry].key(&self.run.policy)
    }

    fn recorded(
        &self,
        state: &mut RunState,
        id: TurnId,
        hit: Hit,
        history: &mut History,
    ) -> Result<Outcome, Error> {
        let recorded = lookup::response_for(self.run, state, self.request, hit.entry)?;
        let injector = injector(state);
        let mut outcome = Outcome {
            decision: Decision::Replay(hit),
            answer: json!("recorded"),
            first_use: None,
        };
        // Whether an optional call is made at all is left to chance.
        if hit.is_first_use && self.run.entries()[hit.entry].placement.usage == Usage::Once {
            outcome.first_use = Some((hit.entry, self.possible_faults(injector, &recorded)));
        }

        let is_due = |plan: &InjectionPlan| {
            plan.call() == hit.entry + 1 && (plan.is_lasting() || !injector.has_injected)
        };
        let fault = injector.plan.filter(is_due).map(|plan| plan.fault);
        let failure = fault.and_then(|fault| Some((fault, self.fail(injector, fault, &recorded)?)));
        if let Some((fault, failure)) = failure {
            injector.has_injected = true;
            outcome.answer = self.describe(injector, id, fault, &recorded, &failure);
            outcome.decision = Decision::Give(failure);
            self.run.pacer.abandon();
            self.rewind(state, id)?;
        } else if injector.has_injected {
            outcome.decision = Decision::Give(recorded);
        }
        if state.is_past_injection() {
            history.last_turn = LastTurn::Entry(hit.entry);
        }
        Ok(outcome)
    }

    /// Gives back the entries and the generated values of a failed call's conversation, so that a
    /// retry finds them as its first attempt did.
    fn rewind(&self, state: &mut RunState, id: TurnId) -> Result<(), Error> {
        let injector = injector(state);
        let turns = injector.conversation(id);
        let given_back: Vec<usize> = turns.filter_map(|turn| turn.entry).collect();
        let opening = injector.conversation(id).last();
        if let Some(generated) = opening.and_then(|turn| turn.generated.clone()) {
            state.matcher.table = generated;
        }
        let entries = self.run.entries();
        let mut index = ReplayIndex::new(entries, &self.run.policy)?;
        for entry in 0..entries.len() {
            if state.index.is_used(entry) && !given_back.contains(&entry) {
                index.mark_used(entry);
            }
        }
        state.index = index;
        Ok(())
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
