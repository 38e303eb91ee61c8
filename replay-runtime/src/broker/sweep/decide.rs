//! Answering a call of a run that is part of a sweep, and logging it.

use super::event::{Answer, Event, LoggedCall};
use super::injector::{Injector, Turn, TurnId};
use super::plan::InjectionPlan;
use crate::broker::conversation::history::{History, LastTurn};
use crate::broker::replay::lookup::{self, Hit};
use crate::broker::run::{Run, RunState};
use crate::cassette::Usage;
use crate::exchange::{Error, ErrorKind, Request, Response, digest, short_digest};

use crate::protocol::injection::{Injection, Repetition};

/// What answers a call.
pub(in crate::broker) enum Decision {
    /// The cassette, as in any replay.
    Replay(Hit),
    /// This response, with no waiting for its turn.
    Give(Response),
}

/// A call of a run that is part of a sweep.
pub(in crate::broker) struct SweptCall<'a> {
    run: &'a Run,
    /// The request as its caller made it, before any decoding.
    request: &'a Request,
    repetition: Repetition,
}

/// What a call got, and what the log says of that.
struct Outcome {
    decision: Decision,
    answer: Answer,
    /// Set if this is an entry's first use, with the injections that apply to the call.
    first_use: Option<(usize, Vec<String>)>,
    has_failed: bool,
}

impl<'a> SweptCall<'a> {
    /// It runs the user's `mutating` rule, so no lock may be held.
    pub(in crate::broker) fn new(run: &'a Run, request: &'a Request) -> Self {
        Self {
            run,
            request,
            repetition: repetition_of(run, request),
        }
    }

    pub(in crate::broker) fn decide(
        self,
        state: &mut RunState,
        decoded: &Request,
        history: &mut History,
    ) -> Result<Decision, Error> {
        let previous = history.swept_turn;
        let may_generate = previous.is_none()
            && (state.has_patterns || self.run.policy.generated.reaches_fields());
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
        let is_set_up =
            hit.is_some_and(|own| own.is_first_use && self::injector(state).is_set_up(own.entry));
        if !is_set_up {
            self.log(state, id, &outcome);
        }
        Ok(outcome.decision)
    }

    /// Identifies the call by its entry's key, since a retry may have new generated values.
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
            answer: Answer::Recorded,
            first_use: None,
            has_failed: self.request.rules().is_failure(&recorded),
        };
        // Whether an optional call is made at all is left to chance.
        if hit.is_first_use && self.run.entries()[hit.entry].placement.usage == Usage::Once {
            let is_listed = injector.orders.plan.is_none() && injector.can_fail(self.request);
            let injections = is_listed.then(|| possible_injections(self.request, &recorded));
            outcome.first_use = Some((hit.entry, injections.unwrap_or_default()));
        }

        let is_due = |plan: &InjectionPlan| {
            plan.call() == hit.entry + 1 && (plan.is_lasting() || !injector.has_injected)
        };
        let injection = injector
            .orders
            .plan
            .filter(is_due)
            .map(|plan| plan.injection);
        let failure = injection
            .and_then(|injection| Some((injection, self.fail(injector, injection, &recorded)?)));
        if let Some((injection, failure)) = failure {
            injector.has_injected = true;
            outcome.answer = injected(
                injection,
                &failure,
                outcome.has_failed,
                self.is_harmful(injector, id),
            );
            outcome.decision = Decision::Give(failure);
            self.run.pacer.abandon();
            self.rewind(state, id);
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
    fn rewind(&self, state: &mut RunState, id: TurnId) {
        let injector = injector(state);
        let turns = injector.conversation(id);
        let given_back: Vec<usize> = turns.filter_map(|turn| turn.entry).collect();
        let opening = injector.conversation(id).last();
        if let Some(generated) = opening.and_then(|turn| turn.generated.clone()) {
            state.matcher.table = generated;
        }
        state.index.give_back(&given_back);
    }

    /// Answers a call that has no entry. Before the injection, such a call is a miss instead.
    fn unrecorded(&self, state: &mut RunState) -> Result<Outcome, Error> {
        let injector = injector(state);
        if !injector.can_fail(self.request) {
            (injector.orders.log)(Event::Unanswerable);
            let report = "after the fault, this call has no recorded result, and no error to give";
            return Err(Error::new(ErrorKind::Miss, report));
        }
        let rules = self.request.rules();
        let response = rules.answer_unrecorded(self.request);
        Ok(Outcome {
            answer: if rules.is_failure(&response) {
                Answer::Unrecorded
            } else {
                Answer::Recorded
            },
            decision: Decision::Give(response),
            first_use: None,
            has_failed: false,
        })
    }

    fn fail(
        &self,
        injector: &Injector,
        injection: Injection,
        recorded: &Response,
    ) -> Option<Response> {
        let failure = self.request.rules().fail(injection, self.request, recorded);
        failure.filter(|_| injector.can_fail(self.request))
    }

    /// Whether it does harm to carry the call out twice, with the turns before it.
    fn is_harmful(&self, injector: &Injector, id: TurnId) -> bool {
        let opening = injector.conversation(id).last();
        let opening = opening.map_or(self.request, |turn| &turn.request);
        let mut turns = injector.conversation(id);
        !self.request.rules().is_provisional(opening, self.request)
            && turns.any(|turn| turn.repetition != Repetition::Harmless)
    }

    fn log(&self, state: &mut RunState, id: TurnId, outcome: &Outcome) {
        // Each run replays the calls before its own, and no report names those.
        let is_named = outcome.answer != Answer::Recorded || injector(state).orders.plan.is_none();
        let title = match is_named {
            true => self.run.evidence(state).title(self.request),
            false => String::new(),
        };
        let injector = injector(state);
        let mut keys = Vec::new();
        for turn in injector.conversation(id) {
            if let Repetition::Keyed(key) = &turn.repetition {
                keys.push(short_digest(key));
            }
        }
        if matches!(outcome.answer, Answer::Injected { .. }) {
            injector.announce(&title);
        }
        let (entry, injections) = outcome.first_use.clone().unzip();
        let during = entry.and_then(|_| injector.note_busy_server(None));
        let likeness = entry.and_then(|own| injector.likenesses.get(own));
        (injector.orders.log)(Event::Call(LoggedCall {
            identity: injector.turn(id).identity.clone(),
            title,
            number: entry.map(|entry| entry + 1),
            injections: injections.unwrap_or_default(),
            keys,
            answer: outcome.answer,
            has_failed: outcome.has_failed,
            likeness: likeness.cloned().unwrap_or_default(),
            server: None,
            during,
        }));
    }
}

/// It runs the user's `mutating` rule, so no lock may be held.
pub(super) fn repetition_of(run: &Run, request: &Request) -> Repetition {
    match request.rules().repetition(request) {
        _ if !run.hooks.mutates(request) => Repetition::Harmless,
        Repetition::Unknown if run.hooks.mutating.is_none() => Repetition::Harmless,
        repetition => repetition,
    }
}

/// The names of the injections that can take the place of `answer`.
pub(super) fn possible_injections(request: &Request, answer: &Response) -> Vec<String> {
    let is_possible = |own: &Injection| request.rules().fail(*own, request, answer).is_some();
    let injections = Injection::ALL.into_iter().filter(is_possible);
    injections
        .map(|injection| injection.as_str().into())
        .collect()
}

/// What the log says of a call that got `failure`.
pub(super) fn injected(
    injection: Injection,
    failure: &Response,
    has_failed_anyway: bool,
    is_harmful: bool,
) -> Answer {
    // A timeout that the service itself reports has undone the call.
    let is_carried_out =
        injection == Injection::Lost || (injection.loses_answer() && failure.error.is_some());
    Answer::Injected {
        has_effect: is_carried_out && !has_failed_anyway && is_harmful,
        is_evident: !injection.is_in_body() && !has_failed_anyway,
    }
}

pub(super) fn injector(state: &mut RunState) -> &mut Injector {
    let injector = state.injector.as_deref_mut();
    injector.expect("only a run with an injector has swept calls")
}
