//! Following a replay through the recorded order, and waking the answers whose turn has come.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::mem;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::future::{Either, select};

use super::schedule::{EntryEvents, Schedule};
use super::spacing::{InFlight, Spacing};
use crate::cassette::{Cassette, Usage};
use crate::host::timer::{Timer, Wait};

/// Each wait that runs out shortens the later ones by this factor, since the code has changed.
const IMPATIENCE: u32 = 4;
/// The most that they are shortened by.
const MOST_IMPATIENCE: u32 = 256;

/// How far a replay has come.
pub(crate) struct Timeline {
    schedule: Schedule,
    pub(in crate::broker) spacing: Spacing,
    state: Mutex<State>,
}

/// What changes as calls are made and answered.
struct State {
    is_done: Vec<bool>,
    /// For each group, the first event that is neither done nor skipped.
    cursors: Vec<usize>,
    /// The answers that wait, by their events.
    waiting: BTreeMap<usize, Waker>,
    /// For each entry, whether it is needed and has not been asked for.
    is_awaited: Vec<bool>,
    first_awaited: usize,
    /// The answers that wait for stragglers, by the entry before which these lie and their own.
    waiting_for_stragglers: BTreeMap<(usize, usize), Waker>,
    /// Counts what has happened, so that a wait can tell whether anything has.
    progress: u64,
    impatience: u32,
}

/// What an entry's answer has to wait for.
pub(super) struct Waits {
    /// The needed calls before this entry, which did not overlap it.
    pub(super) stragglers_before: Option<usize>,
    pub(super) events: Option<EntryEvents>,
    pub(super) in_flight: InFlight,
}

impl Timeline {
    /// `needs_all` says that the test must ask for every entry that is not optional.
    pub(in crate::broker) fn new(cassette: &Cassette, needs_all: bool) -> Self {
        let schedule = Schedule::of(cassette);
        let entries = cassette.entries().iter();
        let is_awaited = entries.map(|entry| {
            needs_all && entry.placement.usage == Usage::Once && !entry.has_free_order()
        });
        let mut state = State {
            is_done: vec![false; schedule.events.len()],
            cursors: schedule.group_starts.clone(),
            waiting: BTreeMap::new(),
            is_awaited: is_awaited.collect(),
            first_awaited: 0,
            waiting_for_stragglers: BTreeMap::new(),
            progress: 0,
            impatience: 1,
        };
        state.pass_arrived();
        Self {
            schedule,
            spacing: Spacing::default(),
            state: Mutex::new(state),
        }
    }

    /// Notes that an entry has been asked for. Gives nothing if its answer is due at once.
    pub(super) fn begin(&self, entry: usize) -> Option<Waits> {
        let events = self.schedule.entries.get(entry).cloned().flatten();
        let before = events.as_ref().map_or(entry, |own| own.first_of_group);
        let mut state = self.state();
        state.is_awaited[entry] = false;
        let wakers = state.pass_arrived();
        let stragglers_before = (state.first_awaited < before).then_some(before);
        drop(state);
        wakers.into_values().for_each(Waker::wake);

        if events.is_none() && stragglers_before.is_none() {
            return None;
        }
        let in_flight = self.spacing.begin();
        if let Some(events) = &events {
            self.finish(events.begin);
        }
        Some(Waits {
            in_flight,
            stragglers_before,
            events,
        })
    }

    /// Notes that an event has happened, or never will.
    pub(super) fn finish(&self, event: usize) {
        let group = self.schedule.events[event].group;
        let mut state = self.state();
        state.is_done[event] = true;
        let waker = self.advance(&mut state, group);
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }

    /// Notes that a call has reached the broker.
    pub(in crate::broker) fn receive_call(&self) {
        self.spacing.receive_call();
    }

    /// Notes that a client has connected.
    #[cfg(feature = "_net")]
    pub(in crate::broker) fn expect_call(&self) {
        self.spacing.expect_call();
    }

    /// Notes that the calling thread works for the test.
    pub(in crate::broker) fn see_thread(&self) {
        self.spacing.see_thread();
    }

    /// Ends every wait, now and later. After a fault, the recorded calls may never come.
    pub(in crate::broker) fn abandon(&self) {
        let mut state = self.state();
        state.cursors.fill(self.schedule.events.len());
        let waiting = mem::take(&mut state.waiting);
        drop(state);
        waiting.into_values().for_each(Waker::wake);
        self.abandon_stragglers();
    }

    /// Waits until the events before this one are done, or until nothing has happened for a while.
    pub(super) async fn wait_for_turn(&self, event: usize, wait: Wait, timer: &dyn Timer) {
        while let Some((patience, progress)) = self.patience(event, timer.limit(wait)) {
            let turn = pin!(poll_fn(|context| self.poll_turn(event, context)));
            if let Either::Right(_) = select(turn, timer.sleep(patience)).await {
                self.spacing.wait_for_threads(timer).await;
                self.skip_ahead(event, progress);
            }
        }
    }

    /// Leaves room between an answer whose turn has come and the one before.
    pub(super) async fn pause(&self, entry: usize, timer: &dyn Timer) {
        self.state().progress += 1;
        self.spacing.pause(entry, Wait::Reaction, timer).await;
    }

    /// A number that grows with each call that begins, and with each answer that falls due.
    #[cfg(feature = "proxy")]
    pub(in crate::broker) fn progress(&self) -> u64 {
        self.state().progress + self.spacing.progress()
    }

    /// Waits for the needed calls before an entry. If they don't come, the code makes its calls in
    /// another order, and no answer waits for any again.
    pub(super) async fn wait_for_stragglers(&self, before: usize, own: usize, timer: &dyn Timer) {
        if timer.has_tasks() {
            let arrival = pin!(poll_fn(|context| {
                let mut state = self.state();
                if state.first_awaited >= before {
                    return Poll::Ready(());
                }
                let waker = context.waker().clone();
                state.waiting_for_stragglers.insert((before, own), waker);
                Poll::Pending
            }));
            let patience = timer.sleep(timer.limit(Wait::Straggler));
            if let Either::Left(_) = select(arrival, patience).await {
                return timer.let_others_run().await;
            }
        }
        self.abandon_stragglers();
    }

    fn abandon_stragglers(&self) {
        let mut state = self.state();
        state.first_awaited = state.is_awaited.len();
        let waiting = mem::take(&mut state.waiting_for_stragglers);
        drop(state);
        waiting.into_values().for_each(Waker::wake);
    }

    /// How long an event may still wait, and the progress so far. Nothing if its turn has come.
    fn patience(&self, event: usize, limit: Duration) -> Option<(Duration, u64)> {
        let state = self.state();
        let cursor = state.cursors[self.schedule.events[event].group];
        if cursor >= event {
            return None;
        }
        let mut patience = limit / state.impatience;
        if self.schedule.events[cursor].is_optional {
            patience /= IMPATIENCE;
        }
        Some((patience, state.progress))
    }

    fn poll_turn(&self, event: usize, context: &mut Context<'_>) -> Poll<()> {
        let mut state = self.state();
        if state.cursors[self.schedule.events[event].group] >= event {
            return Poll::Ready(());
        }
        state.waiting.insert(event, context.waker().clone());
        Poll::Pending
    }

    /// Unless something has happened, skips what holds up the first answer that is waiting.
    fn skip_ahead(&self, event: usize, progress: u64) {
        let group = self.schedule.events[event].group;
        let mut state = self.state();
        let cursor = state.cursors[group];
        if state.progress != progress || cursor >= event {
            return;
        }
        if !self.schedule.events[cursor].is_optional {
            state.impatience = (state.impatience * IMPATIENCE).min(MOST_IMPATIENCE);
        }
        let first_waiting = state.waiting.range(cursor + 1..event).next();
        state.cursors[group] = first_waiting.map_or(event, |(first, _)| *first);
        let waker = self.advance(&mut state, group);
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }

    /// Moves a group's cursor past what is done. Gives the waker of the answer that is then due.
    fn advance(&self, state: &mut State, group: usize) -> Option<Waker> {
        state.progress += 1;
        let events = &self.schedule.events;
        let mut cursor = state.cursors[group];
        while cursor < events.len() && events[cursor].group == group && state.is_done[cursor] {
            cursor += 1;
        }
        state.cursors[group] = cursor;
        state.waiting.remove(&cursor)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Moves past the entries that are not awaited. Gives the wakers that have waited for them.
    fn pass_arrived(&mut self) -> BTreeMap<(usize, usize), Waker> {
        while self.is_awaited.get(self.first_awaited) == Some(&false) {
            self.first_awaited += 1;
        }
        let still_waiting = self
            .waiting_for_stragglers
            .split_off(&(self.first_awaited + 1, 0));
        mem::replace(&mut self.waiting_for_stragglers, still_waiting)
    }
}
