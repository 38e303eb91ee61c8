//! What a run with a planned injection remembers of its calls.

use std::collections::HashSet;
use std::iter;
use std::ops::Range;
use std::time::Duration;

use super::event::Event;
use super::likeness;
use super::plan::InjectionPlan;
use crate::cassette::Entry;
use crate::cassette::set_up::set_ups;
use crate::exchange::Request;
use crate::protocol::injection::Repetition;
use crate::values::ValueTable;

/// What a sweep asks of one run.
#[cfg_attr(not(all(feature = "intercept", unix)), allow(dead_code))]
pub(crate) struct Orders {
    /// `None` in the run that only lists the calls.
    pub(crate) plan: Option<InjectionPlan>,
    pub(crate) log: Box<dyn Fn(Event) + Send>,
    /// How long the first injected timeout leaves its client waiting.
    pub(crate) patience: Option<Duration>,
    /// The calls to the test's own servers are logged too.
    pub(crate) lists_own_calls: bool,
}

/// The position of a call among those of its run.
#[derive(Clone, Copy)]
pub(crate) struct TurnId(usize);

/// The state of a run that is part of a sweep.
#[cfg_attr(not(all(feature = "intercept", unix)), allow(dead_code))]
pub(in crate::broker) struct Injector {
    pub(super) orders: Orders,
    set_ups: Vec<Range<usize>>,
    /// One for each entry, in the run that only lists the calls.
    pub(super) likenesses: Vec<String>,
    /// How many calls the test's own servers have had.
    pub(super) own_calls: usize,
    /// The identity of the one that was failed.
    pub(super) failed_own_call: Option<String>,
    /// The number and the port of each that is being answered, the oldest first.
    pub(super) busy_servers: Vec<(usize, u16)>,
    /// The ports of the servers that have made calls themselves.
    pub(super) applications: HashSet<u16>,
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
    pub(super) fn new(orders: Orders, entries: &[Entry]) -> Self {
        Self {
            set_ups: set_ups(entries),
            likenesses: likeness::of_entries(if orders.plan.is_none() { entries } else { &[] }),
            orders,
            own_calls: 0,
            failed_own_call: None,
            busy_servers: Vec::new(),
            applications: HashSet::new(),
            has_injected: false,
            turns: Vec::new(),
            infallible: HashSet::new(),
        }
    }

    /// Whether an entry builds a schema. That is a migration tool's work, and is not swept.
    pub(super) fn is_set_up(&self, entry: usize) -> bool {
        self.set_ups.iter().any(|own| own.contains(&entry))
    }

    /// The port of the test's own server that makes a call which begins now, and goes to `called`.
    pub(super) fn note_busy_server(&mut self, called: Option<u16>) -> Option<u16> {
        let oldest = self.busy_servers.first().map(|own| own.1);
        let caller = oldest.filter(|own| Some(*own) != called);
        self.applications.extend(caller);
        caller
    }

    /// Marks the place of the injection in the test's output.
    pub(super) fn announce(&self, title: &str) {
        if let Some(plan) = self.orders.plan {
            eprintln!("cassette: failing {title} with `{}`", plan.injection_name());
        }
    }

    pub(super) fn spare(&mut self, request: &Request) {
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
