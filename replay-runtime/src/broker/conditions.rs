//! Conditions: what a client found on its way to a service, such as a refused connection.
//!
//! A client looks as often as its pool and its retries have it look, so a condition is no call.
//! It is stored once, when the run ends, and only if it was not as usual. One that changed during
//! the run is tied to the number of calls that had been made, since a call is what changes it.

#![cfg_attr(not(all(feature = "intercept", unix)), allow(dead_code))]

use std::collections::BTreeMap;

use super::Broker;
use super::record::journal::JournalCall;
use super::run::{Run, RunState};
use crate::cassette::{Entry, Exchange, Usage};
use crate::exchange::{Request, Response};
use crate::protocol::network::NAME;

/// How an outcome that is not stored on its own is written among others.
const USUAL: &str = "as usual";

/// What was tried, and where.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Question {
    action: String,
    target: String,
}

/// What was found, in one line. It is `None` if all was as usual.
pub(crate) type Outcome = Option<String>;

/// The conditions of one run.
#[derive(Default)]
pub(super) struct Conditions {
    seen: BTreeMap<Question, History>,
    /// Whether every live client has done a thing.
    habits: BTreeMap<Question, bool>,
    /// Read from the cassette when it is first needed.
    recorded: Option<BTreeMap<Question, Condition>>,
}

/// The outcomes of one question in their order, by the number of calls that had been made.
#[derive(Clone, Default, Debug, PartialEq)]
pub(crate) struct History(BTreeMap<usize, Vec<Outcome>>);

/// What is stored for one question.
#[derive(Debug, PartialEq)]
enum Condition {
    Constant(String),
    Changing(History),
}

impl Question {
    pub(crate) fn new(action: &str, target: &str) -> Self {
        Self {
            action: action.to_owned(),
            target: target.to_ascii_lowercase(),
        }
    }

    /// Those that replay may be asked have no secret in them.
    fn of(entry: &Entry) -> Option<Self> {
        let request = entry.request().filter(|own| own.protocol() == NAME)?;
        Some(Self::new(request.action(), request.target()))
    }
}

impl History {
    pub(crate) fn add(&mut self, calls: usize, outcome: Outcome) {
        self.0.entry(calls).or_default().push(outcome);
    }

    pub(crate) fn has_usual(&self) -> bool {
        self.0.values().flatten().any(Option::is_none)
    }

    /// For a client that tries until it gets through, or tries each of a host's addresses. Only its
    /// last attempt counts, or a recording would depend on how soon its service was up.
    pub(crate) fn last_attempts(mut self) -> Self {
        for outcomes in self.0.values_mut() {
            outcomes.drain(..outcomes.len() - 1);
        }
        self
    }

    /// Has `outcome` stored where there would be nothing.
    pub(crate) fn replace_usual(&mut self, outcome: &str) {
        for usual in self.0.values_mut().flatten() {
            usual.get_or_insert_with(|| outcome.to_owned());
        }
    }

    /// Each outcome is given once, and the last again and again.
    fn take(&mut self, calls: usize) -> Outcome {
        match self.0.get_mut(&calls)? {
            outcomes if outcomes.len() > 1 => outcomes.remove(0),
            outcomes => outcomes.first()?.clone(),
        }
    }
}

impl Condition {
    fn of(mut history: History) -> Option<Self> {
        let first = history.0.values().flatten().next()?.clone();
        if history.0.values().flatten().all(|own| *own == first) {
            return first.map(Self::Constant);
        }
        for outcomes in history.0.values_mut() {
            while matches!(&outcomes[..], [.., one, other] if one == other) {
                outcomes.pop();
            }
        }
        history
            .0
            .retain(|_, outcomes| outcomes.iter().any(Option::is_some));
        Some(Self::Changing(history))
    }

    fn to_text(&self) -> String {
        let history = match self {
            Self::Constant(outcome) => return outcome.clone(),
            Self::Changing(history) => history,
        };
        let mut lines = Vec::new();
        for (calls, outcomes) in &history.0 {
            let words = outcomes.iter().map(|own| own.as_deref().unwrap_or(USUAL));
            lines.extend(words.map(|outcome| format!("after call {calls}: {outcome}")));
        }
        lines.join("\n")
    }

    fn parse(text: &str) -> Self {
        let mut history = History::default();
        for line in text.lines() {
            let parts = line.strip_prefix("after call ");
            let parts = parts.and_then(|rest| rest.split_once(": "));
            let Some((Ok(calls), outcome)) = parts.map(|(calls, rest)| (calls.parse(), rest))
            else {
                return Self::Constant(text.trim().to_owned());
            };
            history.add(calls, (outcome != USUAL).then(|| outcome.to_owned()));
        }
        Self::Changing(history)
    }
}

impl Conditions {
    fn recorded(&mut self, run: &Run) -> &mut BTreeMap<Question, Condition> {
        self.recorded.get_or_insert_with(|| {
            let entries = run.entries().iter().filter(|_| run.mode.replays());
            let read = |entry: &Entry| {
                let question = Question::of(entry)?;
                let text = entry.response().body();
                Some((question, Condition::parse(&String::from_utf8_lossy(&text))))
            };
            entries.filter_map(read).collect()
        })
    }
}

impl Broker {
    /// How many calls the test has made.
    pub(crate) fn count_calls(&self) -> usize {
        self.run().state().calls
    }

    /// Notes what a live client has found.
    pub(crate) fn note_condition(&self, question: Question, outcome: Outcome) {
        let state = &mut *self.run().state();
        let history = state.conditions.seen.entry(question).or_default();
        history.add(state.calls, outcome);
    }

    /// Notes whether a live client has done a thing. It is stored, as `yes`, only if all have.
    pub(crate) fn note_habit(&self, question: Question, has_done_it: bool) {
        let habits = &mut self.run().state().conditions.habits;
        *habits.entry(question).or_insert(true) &= has_done_it;
    }

    /// Notes an outcome in the place of any others after so many calls.
    pub(crate) fn correct_condition(&self, question: Question, calls: usize, outcome: Outcome) {
        let seen = &mut self.run().state().conditions.seen;
        let history = seen.entry(question).or_default();
        history.0.insert(calls, vec![outcome]);
    }

    /// Takes back an outcome that was noted before the real one was known.
    pub(crate) fn retract_condition(&self, question: &Question, outcome: &Outcome) {
        let seen = &mut self.run().state().conditions.seen;
        let mut lists = seen
            .get_mut(question)
            .into_iter()
            .flat_map(|own| own.0.values_mut());
        lists.find_map(|list| Some(list.remove(list.iter().position(|own| own == outcome)?)));
    }

    pub(crate) fn forget_condition(&self, question: &Question) {
        self.run().state().conditions.seen.remove(question);
    }

    /// Notes all that live clients have found.
    pub(crate) fn note_history(&self, question: Question, history: History) {
        let seen = &mut self.run().state().conditions.seen;
        let known = seen.entry(question).or_default();
        for (calls, outcomes) in history.0 {
            known.0.entry(calls).or_default().extend(outcomes);
        }
    }

    /// What a client found at this point of the recording.
    pub(crate) fn recorded_condition(&self, question: &Question) -> Outcome {
        let state = &mut *self.run().state();
        match state.conditions.recorded(self.run()).get_mut(question)? {
            Condition::Constant(outcome) => Some(outcome.clone()),
            Condition::Changing(history) => history.take(state.calls),
        }
    }

    /// Whether anything is stored for the question.
    pub(crate) fn has_condition(&self, question: &Question) -> bool {
        let conditions = &mut self.run().state().conditions;
        conditions.recorded(self.run()).contains_key(question)
    }
}

/// Adds the run's new conditions to its journal. `RECORD=auto` keeps the cassette's.
pub(super) fn store(run: &Run, state: &mut RunState) {
    for (question, is_kept) in std::mem::take(&mut state.conditions.habits) {
        let history = state.conditions.seen.entry(question).or_default();
        history.add(0, is_kept.then(|| "yes".into()));
    }
    for (question, history) in std::mem::take(&mut state.conditions.seen) {
        let is_new = !state.conditions.recorded(run).contains_key(&question);
        if let Some(condition) = Condition::of(history).filter(|_| is_new) {
            let mut exchange = Exchange::new(Request::new(NAME, question.action, question.target));
            exchange.response = Response::new().with_chunk(condition.to_text());
            exchange.placement.usage = Usage::Repeatable;
            state.journal.add(JournalCall::ended(exchange));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Condition, History};

    #[test]
    fn a_stored_condition_gives_each_outcome_where_it_was_seen() {
        let mut random = fastrand::Rng::with_seed(22);
        for _ in 0..500 {
            let outcomes = [None, Some("refused".to_owned()), Some("a: b".to_owned())];
            let mut calls = 0;
            let seen = Vec::from_iter((0..random.usize(1..8)).map(|_| {
                calls += random.usize(..2);
                (calls, random.choice(&outcomes).unwrap().clone())
            }));
            let mut history = History::default();
            for (calls, outcome) in seen.clone() {
                history.add(calls, outcome);
            }
            let mut stored = Condition::of(history).map(|own| Condition::parse(&own.to_text()));
            for (calls, outcome) in seen {
                let replayed = stored.as_mut().and_then(|stored| match stored {
                    Condition::Constant(outcome) => Some(outcome.clone()),
                    Condition::Changing(history) => history.take(calls),
                });
                assert_eq!(replayed, outcome);
            }
        }
    }
}
