//! Decides when each answer may be given.
//!
//! A replayed answer waits for earlier calls, then for its turn, and then for room after the answer
//! before. A live one waits only for room.
//!
//! A deadline takes effect when its own call is polled, and not before. A runtime that has been
//! blocked therefore catches up before anything is skipped.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::constraints::LONGEST_TAIL;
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
    urgencies: BTreeMap<CallId, Urgency>,
    last_call: CallId,
    /// The last racing entry that has been answered out of turn.
    last_deviation: Option<usize>,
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

/// What cuts the waits of an answer's first part short.
#[derive(Clone, Copy, Default)]
struct Urgency {
    /// When its client may be about to time out.
    deadline: Option<Time>,
    /// Other calls are queued behind it, so it waits only while something else can still happen.
    is_hurried: bool,
}

/// What a replayed answer has still to wait for.
#[derive(Default)]
struct ReplayedCall {
    entry: usize,
    /// Set if awaited entries before this one have not been asked for, or not been answered.
    ahead_of: Option<usize>,
    /// Each step, after the part with which it starts.
    steps: VecDeque<(AnswerPart, usize)>,
    /// The step whose parts are being given.
    current_step: Option<usize>,
    waiting_since: Option<Time>,
    /// A deadline that has passed, and after which the threads have been watched.
    watched_deadline: Option<Time>,
    /// How many events there had been when it last had the threads watched.
    watched_events: Option<u64>,
    /// When it began to wait for a required call, and how many events there had been then.
    requiring_since: Option<(Time, u64)>,
    /// Its entry has been seen in other places, so the earlier ones may be waiting for it.
    gives_way: bool,
    /// It has been shown to race the calls that must come before it.
    is_excused: bool,
}

impl Scheduler {
    /// `is_awaited` says for each entry whether later calls wait for it to be asked for.
    pub(crate) fn new(schedule: Schedule, is_awaited: Vec<bool>) -> Self {
        Self {
            timeline: Timeline::new(schedule, is_awaited),
            spacing: Spacing::default(),
            replayed: BTreeMap::new(),
            urgencies: BTreeMap::new(),
            last_call: CallId::default(),
            last_deviation: None,
        }
    }

    /// Notes that an entry has been asked for, and says whether its answer is due at once. If it is
    /// not, [`Self::begin_replayed`] must follow.
    pub(crate) fn ask(&mut self, entry: usize) -> bool {
        self.timeline.ask(entry);
        !self.timeline.awaits_before(entry) && self.timeline.schedule.steps_of(entry).is_none()
    }

    pub(crate) fn begin_replayed(&mut self, entry: usize, now: Time) -> CallId {
        let mut call = ReplayedCall {
            entry,
            ..ReplayedCall::default()
        };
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

    /// Has the first part of an answer released by `deadline`, whatever it waits for.
    pub(crate) fn limit(&mut self, id: CallId, deadline: Time) {
        self.urgencies.entry(id).or_default().deadline = Some(deadline);
    }

    pub(crate) fn deadline(&self, id: CallId) -> Option<Time> {
        self.urgencies.get(&id)?.deadline
    }

    /// Notes that other calls can't be made, or can't be answered, until this one has been.
    #[cfg(any(test, feature = "_wire"))]
    pub(crate) fn hurry(&mut self, id: CallId) {
        self.urgencies.entry(id).or_default().is_hurried = true;
        self.timeline.woken.push(id);
    }

    /// Has a replayed call wait for earlier entries only while something else can still happen.
    pub(crate) fn give_way(&mut self, id: CallId) {
        self.replayed.entry(id).or_default().gives_way = true;
    }

    /// Notes that a replayed call may rightly be ahead of those that must come before it.
    pub(crate) fn excuse(&mut self, id: CallId) {
        self.give_way(id);
        self.replayed.entry(id).or_default().is_excused = true;
        self.timeline.woken.push(id);
    }

    /// Whether a call may be ahead of `missing`. The first and the last calls of racing tasks may
    /// have looked sequential, and a lock or a shared connection can't be made to keep their order.
    pub(crate) fn is_excused(&self, id: CallId, missing: usize) -> bool {
        let holds_others_up = self.urgencies.get(&id).is_some_and(|own| own.is_hurried);
        let is_excused = |call: &ReplayedCall| {
            call.is_excused
                || (holds_others_up && self.is_racing(call) && call.entry <= missing + LONGEST_TAIL)
        };
        self.replayed.get(&id).is_some_and(is_excused)
            || self
                .last_deviation
                .is_some_and(|entry| missing <= entry + LONGEST_TAIL)
    }

    fn is_racing(&self, call: &ReplayedCall) -> bool {
        call.gives_way || self.timeline.schedule.steps_of(call.entry).is_some()
    }

    /// Waits for the entry that must come before a call. It may be missing still at the release.
    pub(crate) fn poll_required(
        &mut self,
        id: CallId,
        entry: usize,
        timer: Timer,
        now: Time,
    ) -> Next {
        let limit = self.deadline(id).unwrap_or(Time::MAX);
        let call = self.replayed.entry(id).or_default();
        let events = self.timeline.events;
        let unchanged = call
            .requiring_since
            .take()
            .filter(|(_, own)| *own == events);
        if now >= limit || call.is_excused || !self.timeline.wait_for_entry(entry, id) {
            return Next::Release;
        }
        let deadline = call
            .requiring_since
            .insert(unchanged.unwrap_or((now, events)))
            .0
            + timer.duration();
        if now < deadline {
            return Next::Sleep(deadline.min(limit));
        }
        // The call that is missing may only be waiting for a core.
        if call.watched_deadline.replace(deadline) != Some(deadline) {
            return self.spacing.start_watch();
        }
        Next::Release
    }

    /// Takes a part as far as it can go. Poll for the same part until it is released.
    pub(crate) fn poll(&mut self, id: CallId, part: Wanted, task: Task, now: Time) -> Next {
        let urgency = self.urgencies.get(&id).copied().unwrap_or_default();
        let limit = urgency.deadline.unwrap_or(Time::MAX);
        let next = match now < limit {
            true => self.poll_in_time(id, part, task, urgency.is_hurried, now),
            false => self.cut_short(id, part, task, now),
        };
        match next {
            Next::Release => {
                self.urgencies.remove(&id);
                self.note_deviation(id, urgency.is_hurried);
            }
            Next::Sleep(deadline) => return Next::Sleep(deadline.min(limit)),
            Next::Yield | Next::Watch => {}
        }
        next
    }

    /// A hurried answer leaves the test no time to react to the one before it.
    fn note_deviation(&mut self, id: CallId, is_hurried: bool) {
        let Some(call) = self.replayed.get(&id) else {
            return;
        };
        let is_out_of_turn = match call.current_step {
            Some(step) => self.timeline.blocker(step).is_some(),
            None => call.gives_way && self.timeline.awaits_before(call.entry),
        };
        if is_out_of_turn || (is_hurried && self.is_racing(call)) {
            self.last_deviation = self.last_deviation.max(Some(call.entry));
        }
    }

    fn poll_in_time(
        &mut self,
        id: CallId,
        part: Wanted,
        task: Task,
        is_hurried: bool,
        now: Time,
    ) -> Next {
        loop {
            let is_live = matches!(part, Wanted::Live);
            if is_hurried && (is_live || self.spacing.has(id)) {
                return self.cut_short(id, Wanted::Live, task, now);
            }
            if let Some(next) = self.spacing.poll(id, is_live, task, now) {
                return next;
            }
            let (part, timer) = match part {
                Wanted::Live if self.spacing.answered_last(id) => return Next::Release,
                Wanted::Live => {
                    self.spacing.enqueue(id, now);
                    continue;
                }
                Wanted::Replayed(part) => (part, Timer::Turn),
                Wanted::Pushed(part) => (part, Timer::PushTurn),
            };
            let next = match self.poll_earlier_calls(id, timer, task, is_hurried, now) {
                Some(next) => Some(next),
                None => self.poll_turn(id, part, timer, task, is_hurried, now),
            };
            match next {
                Some(next) => return next,
                None => self.spacing.enqueue(id, now),
            }
        }
    }

    /// Releases a part now. The steps that it waited for stay, since their calls may still come.
    fn cut_short(&mut self, id: CallId, part: Wanted, task: Task, now: Time) -> Next {
        if let Wanted::Replayed(part) | Wanted::Pushed(part) = part
            && let Some(call) = self.replayed.get_mut(&id)
        {
            call.ahead_of = None;
            if call.steps.front().is_some_and(|(first, _)| *first <= part) {
                call.begin_step();
            }
        }
        self.spacing.release(id, task.lane, now);
        Next::Release
    }

    /// Waits for the calls that were over before this one began, if another task may make them.
    fn poll_earlier_calls(
        &mut self,
        id: CallId,
        timer: Timer,
        task: Task,
        is_hurried: bool,
        now: Time,
    ) -> Option<Next> {
        let timeline = &mut self.timeline;
        let call = self.replayed.entry(id).or_default();
        let before = call.ahead_of?;
        let may_come = task.has_others || call.waiting_since.is_some();
        let timer = if matches!(timer, Timer::PushTurn) {
            timer
        } else {
            Timer::EarlierCalls
        };
        let deadline = *call.waiting_since.get_or_insert(now) + timer.duration();
        let gives_way = is_hurried || call.gives_way;
        if may_come && timeline.awaits_before(before) && now < deadline {
            timeline.wait_for_entries(before, id);
            if !gives_way {
                return Some(Next::Sleep(deadline));
            }
            if let Some(next) = call.poll_stall(timeline, &mut self.spacing, now) {
                return Some(next);
            }
        }
        call.ahead_of = None;
        call.waiting_since = None;
        if may_come && !timeline.awaits_before(before) {
            // Their callers have yet to react.
            return Some(if task.is_single_threaded {
                Next::Yield
            } else {
                self.spacing.start_watch()
            });
        }
        if !gives_way {
            timeline.stop_awaiting();
        }
        None
    }

    /// Gives nothing if a step has just fallen due.
    fn poll_turn(
        &mut self,
        id: CallId,
        part: AnswerPart,
        timer: Timer,
        task: Task,
        is_hurried: bool,
        now: Time,
    ) -> Option<Next> {
        let timeline = &mut self.timeline;
        let call = self.replayed.entry(id).or_default();
        let Some(&(_, step)) = call.steps.front().filter(|(first, _)| *first <= part) else {
            return Some(Next::Release);
        };
        if let Some(previous) = call.current_step.take() {
            timeline.finish(previous, now);
        }
        let since = *call.waiting_since.get_or_insert(now);
        while let Some(deadline) = timeline.wait_for_turn(step, id, timer, since) {
            if now < deadline && is_hurried {
                match call.poll_stall(timeline, &mut self.spacing, now) {
                    Some(next) => return Some(next),
                    None => break,
                }
            }
            if now < deadline {
                return Some(Next::Sleep(deadline));
            }
            // The call that is missing may only be waiting for a core.
            let has_watched = call.watched_deadline.replace(deadline) == Some(deadline);
            if !has_watched && !task.is_single_threaded {
                return Some(self.spacing.start_watch());
            }
            timeline.skip_towards(step, now);
        }
        timeline.last_progress = now;
        call.begin_step();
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
        self.urgencies.remove(&id);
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
    /// `has_seen_work` says that one of the test's own threads has run since the watch before.
    pub(crate) fn end_watch(&mut self, has_seen_work: bool, now: Time) {
        self.spacing.end_watch(has_seen_work, now);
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
    fn begin_step(&mut self) {
        self.current_step = self.steps.pop_front().map(|(_, step)| step);
        self.waiting_since = None;
    }

    /// Gives nothing once the test has stalled: its threads sleep, and no answer is on its way.
    fn poll_stall(
        &mut self,
        timeline: &Timeline,
        spacing: &mut Spacing,
        now: Time,
    ) -> Option<Next> {
        if !spacing.is_idle() {
            return Some(Next::Sleep(now + Timer::Hurried.duration()));
        }
        let events = timeline.events + spacing.releases;
        (self.watched_events.replace(events) != Some(events)).then(|| spacing.start_watch())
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
