//! Decides when each answer may be given.
//!
//! A replayed answer waits for earlier calls, then for its turn, and then for room after the answer
//! before. A live one waits only for room.
//!
//! A deadline takes effect when its own call is polled, and not before. A runtime that has been
//! blocked therefore catches up before anything is skipped.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::placement::AnswerPart;
use super::schedule::Schedule;
use super::spacing::Spacing;
use super::timeline::Timeline;
use super::waiting::{CallId, Next, Task, Time, Timer};

/// The order of one run. After each method, [`Self::next_woken`] names the calls to poll again.
pub(crate) struct Scheduler {
    timeline: Timeline,
    spacing: Spacing,
    replayed: BTreeMap<CallId, ReplayedCall>,
    last_call: CallId,
}

/// The part of an answer that a caller asks for.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    /// Whatever the service has just sent.
    Live,
    Replayed(AnswerPart),
    /// A later message of a replayed stream, which the service sent of its own accord.
    Pushed(AnswerPart),
}

/// What a replayed answer has still to wait for.
#[derive(Default)]
struct ReplayedCall {
    /// Set if awaited entries before this one have not been asked for.
    ahead_of: Option<usize>,
    /// Each step, after the part with which it starts.
    steps: VecDeque<(AnswerPart, usize)>,
    /// The step whose parts are being given.
    current_step: Option<usize>,
    waiting_since: Option<Time>,
    /// A deadline that has passed, and after which the threads have been watched.
    watched_deadline: Option<Time>,
}

impl Scheduler {
    /// `is_awaited` says for each entry whether later calls wait for it to be asked for.
    pub(crate) fn new(schedule: Schedule, is_awaited: Vec<bool>) -> Self {
        Self {
            timeline: Timeline::new(schedule, is_awaited),
            spacing: Spacing::default(),
            replayed: BTreeMap::new(),
            last_call: CallId::default(),
        }
    }

    /// Notes that an entry has been asked for, and says whether its answer is due at once. If it is
    /// not, [`Self::begin_replayed`] must follow.
    pub(crate) fn ask(&mut self, entry: usize) -> bool {
        self.timeline.ask(entry);
        !self.timeline.awaits_before(entry) && self.timeline.schedule.steps_of(entry).is_none()
    }

    pub(crate) fn begin_replayed(&mut self, entry: usize, now: Time) -> CallId {
        let mut call = ReplayedCall::default();
        let mut first_of_group = entry;
        if let Some(steps) = self.timeline.schedule.steps_of(entry) {
            first_of_group = steps.first_of_group;
            call.steps.clone_from(&steps.answer);
            self.timeline.finish(steps.begin, now);
        }
        call.ahead_of = Some(first_of_group).filter(|first| self.timeline.awaits_before(*first));
        let id = self.begin_live();
        self.replayed.insert(id, call);
        id
    }

    pub(crate) fn begin_live(&mut self) -> CallId {
        self.spacing.begin_call();
        self.last_call.0 += 1;
        self.last_call
    }

    /// Takes a part as far as it can go. Poll for the same part until it is released.
    pub(crate) fn poll(&mut self, id: CallId, part: Wanted, task: Task, now: Time) -> Next {
        loop {
            let is_live = matches!(part, Wanted::Live);
            if let Some(next) = self.spacing.poll(id, is_live, task, now) {
                return next;
            }
            let next = match part {
                Wanted::Live => self.spacing.answered_last(id).then_some(Next::Release),
                Wanted::Replayed(part) => self.poll_turn(id, part, Timer::Turn, task, now),
                Wanted::Pushed(part) => self.poll_turn(id, part, Timer::PushTurn, task, now),
            };
            match next {
                Some(next) => return next,
                None => self.spacing.enqueue(id, now),
            }
        }
    }

    /// Gives nothing if a step has just fallen due.
    fn poll_turn(
        &mut self,
        id: CallId,
        part: AnswerPart,
        timer: Timer,
        task: Task,
        now: Time,
    ) -> Option<Next> {
        let timeline = &mut self.timeline;
        let call = self.replayed.entry(id).or_default();
        if let Some(next) = call.poll_earlier_calls(id, timeline, task, now) {
            return Some(next);
        }
        let Some(&(_, step)) = call.steps.front().filter(|(first, _)| *first <= part) else {
            return Some(Next::Release);
        };
        if let Some(previous) = call.current_step.take() {
            timeline.finish(previous, now);
        }
        let since = *call.waiting_since.get_or_insert(now);
        while let Some(deadline) = timeline.wait_for_turn(step, id, timer, since) {
            if now < deadline {
                return Some(Next::Sleep(deadline));
            }
            // The call that is missing may only be waiting for a core.
            let has_watched = call.watched_deadline.replace(deadline) == Some(deadline);
            if !has_watched && self.spacing.start_watch(task) {
                return Some(Next::Watch);
            }
            timeline.skip_towards(step, now);
        }
        timeline.last_progress = now;
        call.steps.pop_front();
        call.current_step = Some(step);
        call.waiting_since = None;
        None
    }

    /// The first part of a replayed answer that has yet to wait. Those before it need no poll.
    pub(crate) fn next_held_part(&self, id: CallId) -> Option<AnswerPart> {
        Some(self.replayed.get(&id)?.steps.front()?.0)
    }

    /// Notes that the caller has had all parts up to the next held one, so later answers may go on.
    pub(crate) fn finish_step(&mut self, id: CallId, now: Time) {
        let call = self.replayed.get_mut(&id);
        if let Some(step) = call.and_then(|call| call.current_step.take()) {
            self.timeline.finish(step, now);
        }
    }

    /// Notes that an answer has been dropped. Nothing waits for the rest of it.
    pub(crate) fn end(&mut self, id: CallId, now: Time) {
        self.finish_step(id, now);
        for (_, step) in self.replayed.remove(&id).unwrap_or_default().steps {
            self.timeline.finish(step, now);
        }
        self.spacing.end_call(id, now);
    }

    /// Notes that a client has connected, so that a call is on its way.
    #[cfg(any(test, feature = "_net"))]
    pub(crate) fn expect_call(&mut self) {
        self.spacing.expect_call();
    }

    /// Notes that the broker has routed a call.
    pub(crate) fn receive_call(&mut self) {
        self.spacing.receive_call();
    }

    /// Notes the end of a [`Next::Watch`], even if its call has been dropped.
    pub(crate) fn end_watch(&mut self, now: Time) {
        self.spacing.end_watch(now);
    }

    /// Stops keeping the recorded order. After a fault, the recorded calls may never come.
    pub(crate) fn abandon(&mut self) {
        self.timeline.abandon();
    }

    pub(crate) fn next_woken(&mut self) -> Option<CallId> {
        let from_timeline = self.timeline.woken.pop();
        from_timeline.or_else(|| self.spacing.woken.pop())
    }

    /// For how long no overlapping call has begun, and no answer has moved.
    #[cfg(feature = "proxy")]
    pub(crate) fn quiet_for(&self, now: Time) -> Duration {
        if self.spacing.running_watches > 0 {
            return Duration::ZERO;
        }
        now.saturating_sub(self.timeline.last_progress.max(self.spacing.last_progress))
    }
}

impl ReplayedCall {
    /// Waits for the calls that were over before this one began, if another task may make them.
    fn poll_earlier_calls(
        &mut self,
        id: CallId,
        timeline: &mut Timeline,
        task: Task,
        now: Time,
    ) -> Option<Next> {
        let before = self.ahead_of?;
        let may_come = task.has_others || self.waiting_since.is_some();
        let deadline = *self.waiting_since.get_or_insert(now) + Timer::EarlierCalls.duration();
        if may_come && timeline.awaits_before(before) && now < deadline {
            timeline.wait_for_entries(before, id);
            return Some(Next::Sleep(deadline));
        }
        self.ahead_of = None;
        self.waiting_since = None;
        if may_come && !timeline.awaits_before(before) {
            return Some(Next::Yield);
        }
        timeline.stop_awaiting();
        None
    }
}

/// What becomes of a replayed call at the point where its caller gave up while recording.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum GivenUp {
    /// It waits this much longer for its caller to give up again.
    Sleep(Duration),
    /// It gets the answer of this entry.
    Answer(usize),
    Fail,
}

impl GivenUp {
    /// `equal_call` is the entry of an equal call that overlapped this one, was answered, and has
    /// been asked for. Nothing says which caller is which, so one that keeps waiting gets that
    /// answer too.
    pub(crate) fn after(waited: Duration, equal_call: Option<usize>) -> Self {
        let patience = Timer::EqualCall.duration();
        match equal_call {
            Some(entry) if waited >= patience => Self::Answer(entry),
            _ if waited >= Timer::GiveUp.duration() => Self::Fail,
            _ => Self::Sleep(patience.min(Timer::GiveUp.duration() - waited)),
        }
    }
}
