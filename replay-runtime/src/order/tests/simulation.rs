//! Runs a program against a scheduler in virtual time. A seed decides who runs when.

use std::time::Duration;

use fastrand::Rng;

use crate::exchange::Response;
use crate::order::placement::{AnswerPart, Placement};
use crate::order::{
    CallId, EventLog, Lane, Next, Schedule, Scheduler, StoredCall, Task, Time, Wanted,
};

pub(super) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Callers that run side by side, each making its calls one after another.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub(super) callers: Vec<Vec<PlannedCall>>,
    pub(super) is_single_threaded: bool,
    /// The longest that a caller works after an answer, and before its first call.
    /// Whether a watch sees the callers' threads react.
    pub(super) is_visible: bool,
    pub(super) longest_work: Duration,
    /// The longest that a caller which has been woken waits for a core.
    pub(super) longest_stall: Duration,
    /// When a fault ends the order.
    pub(super) fault_at: Option<Time>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PlannedCall {
    pub(super) name: usize,
    pub(super) parts: usize,
    pub(super) fate: Fate,
}

/// What a caller does when it is told to wait for an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Awaited,
    Dropped,
    /// It keeps the future, and never polls it again.
    SetAside,
}

/// What the program sees, with each call by its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Event {
    Began(usize),
    Given { call: usize, part: usize },
    Reacted(usize),
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Trace {
    pub(super) events: Vec<(Event, Time)>,
    /// Each stretch in which only a deadline of the scheduler could move the program on.
    pub(super) silences: Vec<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It runs, or waits for a core, until then.
    Busy(Time),
    /// The service answers then.
    Receiving(Time),
    Sleeping(Time),
    Watching,
    Done,
}

struct Caller {
    state: State,
    /// In reverse, so the last is the current one.
    calls: Vec<PlannedCall>,
    id: Option<CallId>,
    parts_given: usize,
    reacting_to: Option<usize>,
}

struct Simulation<'a> {
    program: &'a Program,
    /// The name of each entry's call, unless this is a recording.
    entries: Option<Vec<usize>>,
    scheduler: Scheduler,
    callers: Vec<Caller>,
    rng: Rng,
    now: Time,
    trace: Trace,
}

impl Program {
    pub(super) fn record(&self, seed: u64) -> Trace {
        self.run(Scheduler::new(Schedule::default(), Vec::new()), None, seed)
    }

    pub(super) fn replay(&self, recording: &Trace, seed: u64) -> Trace {
        let (entries, placements) = recording.stored();
        self.run(scheduler_for(&placements), Some(entries), !seed)
    }

    fn run(&self, scheduler: Scheduler, entries: Option<Vec<usize>>, seed: u64) -> Trace {
        let mut rng = Rng::with_seed(seed);
        let callers = self.callers.iter().map(|calls| Caller {
            state: State::Busy(up_to(self.longest_work, &mut rng)),
            calls: calls.iter().rev().copied().collect(),
            id: None,
            parts_given: 0,
            reacting_to: None,
        });
        let mut simulation = Simulation {
            program: self,
            entries,
            scheduler,
            callers: callers.collect(),
            rng,
            now: Time::ZERO,
            trace: Trace::default(),
        };
        for _ in 0..100_000 {
            if !simulation.advance() {
                return simulation.trace;
            }
        }
        panic!("seed {seed}: the program does not end: {self:?}");
    }
}

pub(super) fn scheduler_for(placements: &[Placement]) -> Scheduler {
    let response = Response::new().with_chunk("answer");
    let schedule = Schedule::new(placements.iter().map(|it| (it, &response)));
    Scheduler::new(schedule, vec![true; placements.len()])
}

fn up_to(longest: Duration, rng: &mut Rng) -> Duration {
    // Most are short, so that callers often run within a hair of each other.
    longest.mul_f64(rng.f64().powi(3))
}

fn answer_part(number: usize) -> AnswerPart {
    match number {
        0 => AnswerPart::Start,
        _ => AnswerPart::Chunk(number),
    }
}

impl Trace {
    /// The name of each entry's call, and its placement, as a cassette would hold them.
    pub(super) fn stored(&self) -> (Vec<usize>, Vec<Placement>) {
        let mut log = EventLog::default();
        let mut entries = Vec::new();
        for (event, _) in &self.events {
            match *event {
                Event::Began(call) => {
                    log.begin(entries.len());
                    entries.push(call);
                }
                Event::Given { call, part } => {
                    log.arrive(entry_of(call, &entries), answer_part(part))
                }
                Event::Reacted(_) => {}
            }
        }
        let stored = |_| {
            Some(StoredCall {
                has_answer: true,
                is_joined: false,
                has_end: false,
            })
        };
        let marks = log.into_marks(&Vec::from_iter(entries.iter().map(stored)));
        let placement = |order| Placement {
            order,
            ..Placement::default()
        };
        (entries, marks.into_iter().map(placement).collect())
    }
}

fn entry_of(call: usize, entries: &[usize]) -> usize {
    entries.iter().position(|name| *name == call).unwrap()
}

impl Simulation<'_> {
    /// Runs the caller that is next. Gives `false` once all are done.
    fn advance(&mut self) -> bool {
        let is_busy = |caller: &Caller| matches!(caller.state, State::Busy(_));
        if !self.callers.iter().any(is_busy) {
            for index in 0..self.callers.len() {
                if self.callers[index].state == State::Watching {
                    self.scheduler.end_watch(self.program.is_visible, self.now);
                    self.wake(index);
                }
            }
        }
        let due = self
            .callers
            .iter()
            .enumerate()
            .filter_map(|(index, caller)| match caller.state {
                State::Busy(time) | State::Receiving(time) | State::Sleeping(time) => {
                    Some((time, self.rng.u32(..), index))
                }
                State::Watching | State::Done => None,
            });
        let Some((time, _, index)) = due.min() else {
            return false;
        };
        let is_active =
            |caller: &Caller| matches!(caller.state, State::Busy(_) | State::Receiving(_));
        let fault = self
            .program
            .fault_at
            .filter(|at| self.now < *at && *at <= time);
        let time = fault.unwrap_or(time);
        if !self.callers.iter().any(is_active) {
            self.trace.silences.push(time - self.now);
        }
        self.now = time;
        match self.callers[index].state {
            _ if fault.is_some() => self.scheduler.abandon(),
            State::Busy(_) => self.run_caller(index),
            _ => self.wake(index),
        }
        while let Some(id) = self.scheduler.next_woken() {
            let is_asleep =
                |it: &Caller| it.id == Some(id) && matches!(it.state, State::Sleeping(_));
            if let Some(index) = self.callers.iter().position(is_asleep) {
                self.wake(index);
            }
        }
        true
    }

    fn wake(&mut self, index: usize) {
        let stall = up_to(self.program.longest_stall, &mut self.rng);
        self.callers[index].state = State::Busy(self.now + stall);
    }

    fn note(&mut self, event: Event) {
        self.trace.events.push((event, self.now));
    }

    fn run_caller(&mut self, index: usize) {
        let reacted_to = self.callers[index].reacting_to.take();
        if let Some(call) = reacted_to {
            self.note(Event::Reacted(call));
        }
        let caller = &mut self.callers[index];
        match (caller.calls.last().copied(), caller.id) {
            (None, _) => caller.state = State::Done,
            (Some(call), None) => self.begin(index, call),
            (Some(_), Some(_)) if reacted_to.is_some() && self.entries.is_none() => {
                self.receive(index)
            }
            (Some(call), Some(id)) => self.poll(index, call, id),
        }
    }

    fn begin(&mut self, index: usize, call: PlannedCall) {
        self.note(Event::Began(call.name));
        self.callers[index].parts_given = 0;
        let Some(entry) = self.entries.as_ref().map(|it| entry_of(call.name, it)) else {
            self.callers[index].id = Some(self.scheduler.begin_live());
            return self.receive(index);
        };
        if self.scheduler.ask(entry) {
            (0..call.parts).for_each(|_| self.give(index, call));
        } else {
            self.callers[index].id = Some(self.scheduler.begin_replayed(entry, self.now));
        }
    }

    fn receive(&mut self, index: usize) {
        let latency = ms(1) + up_to(ms(200), &mut self.rng);
        self.callers[index].state = State::Receiving(self.now + latency);
    }

    fn poll(&mut self, index: usize, call: PlannedCall, id: CallId) {
        let is_single_threaded = self.program.is_single_threaded;
        let task = Task {
            lane: Lane(if is_single_threaded { 0 } else { index as u64 }),
            is_single_threaded,
            has_others: true,
        };
        let part = match self.callers[index].parts_given {
            _ if self.entries.is_none() => Wanted::Live,
            0 => Wanted::Replayed(AnswerPart::Start),
            number => Wanted::Pushed(answer_part(number)),
        };
        match (self.scheduler.poll(id, part, task, self.now), call.fate) {
            (Next::Release, _) => self.give(index, call),
            (Next::Watch, _) => {
                assert!(!is_single_threaded, "a watch would move a paused clock");
                self.callers[index].state = State::Watching;
            }
            (_, Fate::Dropped) => self.end(index),
            (_, Fate::SetAside) => {
                self.callers[index].id = None;
                self.end(index);
            }
            (Next::Yield, Fate::Awaited) => self.wake(index),
            (Next::Sleep(deadline), Fate::Awaited) => {
                assert!(deadline > self.now, "a deadline has already passed");
                self.callers[index].state = State::Sleeping(deadline);
            }
        }
    }

    fn give(&mut self, index: usize, call: PlannedCall) {
        let part = self.callers[index].parts_given;
        self.note(Event::Given {
            call: call.name,
            part,
        });
        let caller = &mut self.callers[index];
        caller.parts_given += 1;
        caller.reacting_to = Some(call.name);
        caller.state = State::Busy(self.now + up_to(self.program.longest_work, &mut self.rng));
        if caller.parts_given == call.parts {
            self.end(index);
        } else if let Some(id) = caller.id
            && let Some(held) = self.scheduler.next_held_part(id)
            && held <= answer_part(caller.parts_given)
        {
            self.scheduler.finish_step(id, self.now);
        }
    }

    fn end(&mut self, index: usize) {
        let caller = &mut self.callers[index];
        caller.calls.pop();
        if let Some(id) = caller.id.take() {
            self.scheduler.end(id, self.now);
        }
    }
}
