//! What a run with a planned injection remembers of its calls.

use std::collections::HashSet;
use std::iter;

use super::event::Event;
use super::plan::InjectionPlan;
use crate::exchange::Request;
use crate::protocol::injection::Repetition;
use crate::values::ValueTable;

/// Takes the events of a run.
pub(crate) type EventSink = Box<dyn Fn(Event) + Send>;

/// The position of a call among those of its run.
#[derive(Clone, Copy)]
pub(crate) struct TurnId(usize);

/// The state of a run that is part of a sweep.
pub(in crate::broker) struct Injector {
    /// `None` in the run that only lists the calls.
    pub(super) plan: Option<InjectionPlan>,
    pub(super) log: EventSink,
    pub(in crate::broker) has_injected: bool,
    turns: Vec<Turn>,
    /// The actions of the calls whose callers can't be given a failure.
    infallible: HashSet<String>,
}

/// One call, as the latest turn of its conversation.
pub(super) struct Turn {
    /// Equal for two calls that match alike, after turns that did too.
    pub(super) identity: String,
    pub(super) previous: Option<TurnId>,
    pub(super) request: Request,
    pub(super) repetition: Repetition,
    /// The entry that it has used up.
    pub(super) entry: Option<usize>,
    /// For a first turn, the generated values from before it. A retry may make new ones.
    pub(super) generated: Option<ValueTable>,
}

impl Injector {
    pub(in crate::broker) fn new(plan: Option<InjectionPlan>, log: EventSink) -> Self {
        Self {
            plan,
            log,
            has_injected: false,
            turns: Vec::new(),
            infallible: HashSet::new(),
        }
    }

    pub(in crate::broker) fn spare(&mut self, request: &Request) {
        self.infallible.insert(request.action.clone());
    }

    pub(super) fn can_fail(&self, request: &Request) -> bool {
        !self.infallible.contains(&request.action)
    }

    pub(super) fn add(&mut self, turn: Turn) -> TurnId {
        self.turns.push(turn);
        TurnId(self.turns.len() - 1)
    }

    pub(super) fn turn(&self, id: TurnId) -> &Turn {
        &self.turns[id.0]
    }

    /// A turn and those before it, back to the conversation's first.
    pub(super) fn conversation(&self, id: TurnId) -> impl Iterator<Item = &Turn> {
        let previous = |turn: &&Turn| turn.previous.map(|id| self.turn(id));
        iter::successors(Some(self.turn(id)), previous)
    }
}
