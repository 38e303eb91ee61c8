//! How far a replay has come through the recorded order, and so whose turn it is.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::schedule::Schedule;
use super::waiting::{CallId, Time, Timer};

/// Each wait that runs out shortens the later ones by this factor, since the code has changed. A
/// wait for an optional step is shorter by as much.
const IMPATIENCE: u32 = 4;
const MOST_IMPATIENCE: u32 = 256;

/// The steps and the calls that have yet to happen, and the answers that wait for them.
pub(super) struct Timeline {
    pub(super) schedule: Schedule,
    /// The steps that are neither done nor skipped.
    pending: BTreeSet<usize>,
    /// The calls that wait for their turn, by their step.
    waiting: BTreeMap<usize, CallId>,
    /// For each entry, whether later calls wait for it to be asked for.
    is_awaited: Vec<bool>,
    first_awaited: usize,
    /// The pending steps that later groups wait for.
    awaited_steps: BTreeSet<usize>,
    /// The calls that wait for all entries before one.
    early: BTreeSet<(usize, CallId)>,
    /// The calls that wait for one entry.
    requiring: BTreeSet<(usize, CallId)>,
    /// How many entries have been asked for, and how many steps have happened.
    pub(super) events: u64,
    is_abandoned: bool,
    impatience: u32,
    /// When a step last fell due, was done, or was skipped.
    pub(super) last_progress: Time,
    pub(super) woken: Vec<CallId>,
}

impl Timeline {
    pub(super) fn new(schedule: Schedule, is_awaited: Vec<bool>) -> Self {
        let first_awaited = is_awaited.iter().position(|is_awaited| *is_awaited);
        let is_awaited_step =
            |step: &usize| first_awaited.is_some() && !schedule.steps[*step].is_optional;
        Self {
            awaited_steps: (0..schedule.steps.len()).filter(is_awaited_step).collect(),
            pending: (0..schedule.steps.len()).collect(),
            schedule,
            waiting: BTreeMap::new(),
            first_awaited: first_awaited.unwrap_or(is_awaited.len()),
            is_awaited,
            early: BTreeSet::new(),
            requiring: BTreeSet::new(),
            events: 0,
            is_abandoned: false,
            impatience: 1,
            last_progress: Time::ZERO,
            woken: Vec::new(),
        }
    }

    /// Notes that an entry has been asked for.
    pub(super) fn ask(&mut self, entry: usize) {
        self.events += 1;
        self.is_awaited[entry] = false;
        while let Some(&(required, call)) =
            self.requiring.range((entry, CallId::default())..).next()
            && required == entry
        {
            self.requiring.remove(&(required, call));
            self.woken.push(call);
        }
        while self.is_awaited.get(self.first_awaited) == Some(&false) {
            self.first_awaited += 1;
        }
        self.wake_early_calls();
    }

    fn wake_early_calls(&mut self) {
        while let Some(&(before, call)) = self.early.first()
            && !self.awaits_before(before)
        {
            self.early.pop_first();
            self.woken.push(call);
        }
    }

    /// Whether an awaited entry before this one has not been asked for, or not been answered.
    pub(super) fn awaits_before(&self, entry: usize) -> bool {
        let first_step = self.awaited_steps.first();
        self.first_awaited < entry
            || first_step.is_some_and(|own| *own < self.schedule.steps_before(entry))
    }

    /// Has `call` woken once the awaited entries before this one have been asked for.
    pub(super) fn wait_for_entries(&mut self, before: usize, call: CallId) {
        self.early.insert((before, call));
    }

    /// Has `call` woken once this entry has been asked for. Says whether that is still to come.
    pub(super) fn wait_for_entry(&mut self, entry: usize, call: CallId) -> bool {
        let is_missing = self.is_awaited[entry] && !self.is_abandoned;
        if is_missing {
            self.requiring.insert((entry, call));
        }
        is_missing
    }

    /// The code makes its calls in another order, so no answer waits for earlier entries again.
    pub(super) fn stop_awaiting(&mut self) {
        self.first_awaited = self.is_awaited.len();
        self.awaited_steps.clear();
        let early = mem::take(&mut self.early);
        self.woken.extend(early.into_iter().map(|(_, call)| call));
    }

    /// Has `call` woken when its step is due, and gives the time at which to stop waiting for that.
    /// Gives nothing if it is due now.
    pub(super) fn wait_for_turn(
        &mut self,
        step: usize,
        call: CallId,
        timer: Timer,
        since: Time,
    ) -> Option<Time> {
        let blocker = self.blocker(step)?;
        self.waiting.insert(step, call);
        let mut patience = timer.duration() / self.impatience;
        if self.schedule.steps[blocker].is_optional {
            patience /= IMPATIENCE;
        }
        Some(since.max(self.last_progress) + patience)
    }

    /// Notes that a step has happened, or never will.
    pub(super) fn finish(&mut self, step: usize, now: Time) {
        self.last_progress = now;
        self.events += 1;
        self.pending.remove(&step);
        self.waiting.remove(&step);
        self.awaited_steps.remove(&step);
        self.wake_early_calls();
        let group_start = self.schedule.steps[step].group_start;
        if let Some(due) = self.pending.range(group_start..).next() {
            self.woken.extend(self.waiting.remove(due));
        }
    }

    /// Skips what holds up this step, but only as far as the first answer that is waiting.
    pub(super) fn skip_towards(&mut self, step: usize, now: Time) {
        let Some(blocker) = self.blocker(step) else {
            return;
        };
        if !self.schedule.steps[blocker].is_optional {
            self.impatience = (self.impatience * IMPATIENCE).min(MOST_IMPATIENCE);
        }
        let first_waiting = self.waiting.range(blocker + 1..step).next();
        for skipped in blocker..first_waiting.map_or(step, |(first, _)| *first) {
            self.finish(skipped, now);
        }
    }

    /// Ends every wait, now and later.
    pub(super) fn abandon(&mut self) {
        self.is_abandoned = true;
        self.pending.clear();
        let requiring = mem::take(&mut self.requiring).into_iter();
        self.woken.extend(requiring.map(|(_, call)| call));
        self.woken.extend(mem::take(&mut self.waiting).values());
        self.stop_awaiting();
    }

    /// The first pending step of its group that comes before this one.
    pub(super) fn blocker(&self, step: usize) -> Option<usize> {
        let group_start = self.schedule.steps[step].group_start;
        self.pending.range(group_start..step).next().copied()
    }
}
