//! What a run with a planned fault remembers of its calls.

use std::collections::{HashMap, HashSet};
use std::iter;

use serde_json::Value;

use super::plan::FaultPlan;
use crate::exchange::{Request, digest};
use crate::protocol::faults::Repetition;

/// Takes the events of a run.
pub(crate) type EventSink = Box<dyn Fn(Value) + Send>;

/// The position of a call among those of its run.
#[derive(Clone, Copy)]
pub(in crate::broker) struct TurnId(usize);

/// The state of a run that is part of a sweep.
pub(in crate::broker) struct Injector {
    /// `None` in the run that only lists the calls.
    pub(super) plan: Option<FaultPlan>,
    pub(super) log: EventSink,
    turns: Vec<Turn>,
    /// The call that got the fault first.
    faulted: Option<TurnId>,
    /// The latest entry that answered each identity.
    given: HashMap<String, usize>,
    /// The entries of the failed call and of the turns before it, which their retries get.
    owed: HashMap<String, usize>,
    /// The actions of the calls whose callers can't be given a failure.
    infallible: HashSet<String>,
}

/// One call, as the latest turn of its conversation.
pub(super) struct Turn {
    /// Equal for two calls that match alike, after turns that did too.
    pub(super) identity: String,
    previous: Option<TurnId>,
    pub(super) request: Request,
    pub(super) repetition: Repetition,
    pub(super) entry: Option<usize>,
}

impl Injector {
    pub(in crate::broker) fn new(plan: Option<FaultPlan>, log: EventSink) -> Self {
        Self {
            plan,
            log,
            turns: Vec::new(),
            faulted: None,
            given: HashMap::new(),
            owed: HashMap::new(),
            infallible: HashSet::new(),
        }
    }

    pub(in crate::broker) fn has_injected(&self) -> bool {
        self.faulted.is_some()
    }

    pub(in crate::broker) fn spare(&mut self, request: &Request) {
        self.infallible.insert(request.action.clone());
    }

    pub(super) fn can_fail(&self, request: &Request) -> bool {
        !self.infallible.contains(&request.action)
    }

    /// Adds a call that has this key, and that nothing has answered yet.
    pub(super) fn begin(
        &mut self,
        previous: Option<TurnId>,
        key: &[u8],
        request: &Request,
        repetition: Repetition,
    ) -> TurnId {
        let before = previous.map_or("", |previous| &self.turn(previous).identity);
        self.turns.push(Turn {
            identity: digest(&[before.as_bytes(), key].concat()),
            previous,
            request: request.clone(),
            repetition,
            entry: None,
        });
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

    pub(super) fn assign(&mut self, id: TurnId, entry: usize) {
        let turn = &mut self.turns[id.0];
        turn.entry = Some(entry);
        self.given.insert(turn.identity.clone(), entry);
    }

    pub(super) fn note_fault(&mut self, id: TurnId) {
        let turns = self.conversation(id);
        let owed = turns.filter_map(|turn| Some((turn.identity.clone(), turn.entry?)));
        self.owed = owed.collect();
        self.faulted.get_or_insert(id);
    }

    /// Whether a call is the one that got the fault, made again.
    pub(super) fn is_retry(&self, id: TurnId) -> bool {
        let faulted = self.faulted.map(|faulted| &self.turn(faulted).identity);
        faulted == Some(&self.turn(id).identity)
    }

    pub(super) fn take_owed(&mut self, id: TurnId) -> Option<usize> {
        self.owed.remove(&self.turns[id.0].identity)
    }

    pub(super) fn given_before(&self, id: TurnId) -> Option<usize> {
        self.given.get(&self.turn(id).identity).copied()
    }
}
