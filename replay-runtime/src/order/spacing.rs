//! Leaves room between the answers to different calls, while recording and in replay.
//!
//! If two arrive together, chance decides which one the test sees first, and whether the call that
//! follows from the first begins before the second. So answers queue, and each goes through the
//! [`Stage`]s before it is released.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use super::waiting::{CallId, Lane, Next, Task, Time, Timer};

/// A pause is divided by the number of calls in flight, counted in these units.
const CALLS_PER_STEP: usize = 8;
/// Or by the number of pauses so far, counted in these.
const PAUSES_PER_STEP: usize = 12;
/// After this many reactions in a row, a missing one is more likely late than out of sight: a thread
/// can look asleep while it is held up. The pause is then longer by the second figure.
const STEADY_REACTIONS: usize = 8;
const PATIENCE: u32 = 4;
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);

/// Lets a run's answers through one at a time, each once the one before has been reacted to.
#[derive(Default)]
pub(super) struct Spacing {
    /// The answers on their way through, each with its place in the queue.
    answers: BTreeMap<CallId, (u64, Stage)>,
    queue: BTreeMap<u64, CallId>,
    last_place: u64,
    /// When the first in the queue last had, or will next have, something to do.
    pub(super) last_progress: Time,
    /// Forgotten once a call begins with no other in flight.
    latest: Option<GivenAnswer>,
    in_flight: usize,
    /// The most calls in flight since there were none.
    most_in_flight: usize,
    /// How many clients have connected, and have yet to make their call.
    expected_calls: usize,
    pauses: usize,
    /// How many answers in a row have been seen to get a reaction.
    reactions: usize,
    /// How many answers have been given.
    pub(super) releases: u64,
    pub(super) running_watches: usize,
    pub(super) woken: Vec<CallId>,
}

/// What an answer waits for, in this order.
#[derive(Clone, Copy)]
enum Stage {
    /// The answers before it.
    Queue,
    /// The test's threads, unless it can know that they have nothing to react to.
    Watch { is_needed: bool },
    /// A reaction to the latest answer that no thread has shown.
    Pause { until: Option<Time> },
    /// While recording, the calls of clients that have connected. The answer might have them
    /// dropped before they arrive, and replay would then have no entry for them.
    Connections { until: Option<Time> },
}

/// When an answer was given, and to whom.
#[derive(Clone, Copy)]
struct GivenAnswer {
    call: CallId,
    lane: Lane,
    time: Time,
    /// Another call has begun since, or one of the test's threads has run and gone back to sleep.
    has_reaction: bool,
}

impl Spacing {
    pub(super) fn begin_call(&mut self) {
        if self.in_flight == 0 {
            self.latest = None;
            self.most_in_flight = 0;
        }
        self.in_flight += 1;
        self.most_in_flight = self.most_in_flight.max(self.in_flight);
        self.note_reaction();
    }

    fn note_reaction(&mut self) {
        if let Some(latest) = &mut self.latest
            && !mem::replace(&mut latest.has_reaction, true)
        {
            self.woken.extend(self.queue.values().next());
        }
    }

    pub(super) fn end_call(&mut self, call: CallId, now: Time) {
        self.in_flight -= 1;
        self.leave(call, now);
    }

    #[cfg(any(test, feature = "_net"))]
    pub(super) fn expect_call(&mut self) {
        self.expected_calls += 1;
    }

    pub(super) fn receive_call(&mut self) {
        if self.expected_calls == 1 {
            self.woken.extend(self.queue.values().next());
        }
        self.expected_calls = self.expected_calls.saturating_sub(1);
    }

    pub(super) fn start_watch(&mut self) -> Next {
        self.running_watches += 1;
        Next::Watch
    }

    pub(super) fn end_watch(&mut self, has_seen_work: bool, now: Time) {
        self.running_watches -= 1;
        self.last_progress = self.last_progress.max(now);
        if has_seen_work {
            self.note_reaction();
        }
    }

    pub(super) fn has(&self, call: CallId) -> bool {
        self.answers.contains_key(&call)
    }

    /// Whether no answer is on its way through.
    pub(super) fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    pub(super) fn answered_last(&self, call: CallId) -> bool {
        self.latest.is_some_and(|latest| latest.call == call)
    }

    /// Puts the answer to `call`, or the next part of it, at the end of the queue.
    pub(super) fn enqueue(&mut self, call: CallId, now: Time) {
        if self.queue.is_empty() {
            self.last_progress = now;
        }
        self.last_place += 1;
        self.queue.insert(self.last_place, call);
        self.answers.insert(call, (self.last_place, Stage::Queue));
    }

    /// Takes an answer as far as it can go. Gives nothing once it is through, or if there is none.
    pub(super) fn poll(
        &mut self,
        call: CallId,
        is_live: bool,
        task: Task,
        now: Time,
    ) -> Option<Next> {
        loop {
            let (place, stage) = *self.answers.get(&call)?;
            let (stage, next) = match stage {
                Stage::Queue if !self.queue.contains_key(&place) => {
                    self.enqueue(call, now);
                    continue;
                }
                Stage::Queue => match self.wait_in_queue(place, now) {
                    Some(deadline) => return Some(Next::Sleep(deadline)),
                    None => self.leave_queue(call, task),
                },
                Stage::Watch { is_needed } => (
                    Stage::Pause { until: None },
                    is_needed.then(|| self.start_watch()),
                ),
                Stage::Pause { until } => match self.unseen_reaction(call, task) {
                    Some(given) => {
                        let until = until.unwrap_or_else(|| given + self.next_pause(is_live));
                        match now < until {
                            true => (Stage::Pause { until: Some(until) }, Some(self.sleep(until))),
                            false => (Stage::Connections { until: None }, None),
                        }
                    }
                    None => (Stage::Connections { until: None }, None),
                },
                Stage::Connections { until } if is_live && self.expected_calls > 0 => {
                    let until = until.unwrap_or(now + Timer::Connection.duration());
                    if now >= until {
                        self.expected_calls = 0;
                    }
                    let next = (now < until).then(|| self.sleep(until));
                    (Stage::Connections { until: Some(until) }, next)
                }
                Stage::Connections { .. } => {
                    self.release(call, task.lane, now);
                    return None;
                }
            };
            self.answers.insert(call, (place, stage));
            self.last_progress = self.last_progress.max(now);
            if next.is_some() {
                return next;
            }
        }
    }

    /// When to look again, unless this place is the first. If the queue has stood still, those
    /// ahead lose their places. Any that are still polled queue again.
    fn wait_in_queue(&mut self, place: u64, now: Time) -> Option<Time> {
        if self.queue.keys().next() == Some(&place) {
            return None;
        }
        if self.running_watches > 0 {
            self.last_progress = self.last_progress.max(now);
        }
        let deadline = self.last_progress + Timer::Unpolled.duration();
        if now < deadline {
            return Some(deadline);
        }
        let rest = self.queue.split_off(&place);
        let ahead = mem::replace(&mut self.queue, rest);
        self.woken.extend(ahead.values());
        None
    }

    /// Within a lane, yielding lets the code react. Other lanes have to be watched.
    fn leave_queue(&self, call: CallId, task: Task) -> (Stage, Option<Next>) {
        let is_alone = self.in_flight == 1 && self.latest.is_none();
        let is_needed = match task.is_single_threaded {
            // Such a runtime would be idle during a watch, and move its paused clock.
            true => self.unseen_reaction(call, task).is_some(),
            // The answer may end a race, or abort a task, that has yet to make its next call.
            false => !is_alone || task.has_others,
        };
        (
            Stage::Watch { is_needed },
            (!is_alone).then_some(Next::Yield),
        )
    }

    /// When the latest answer was given, if it went to another lane and nothing has come of it.
    fn unseen_reaction(&self, call: CallId, task: Task) -> Option<Time> {
        let latest = self.latest?;
        (latest.call != call && latest.lane != task.lane && !latest.has_reaction)
            .then_some(latest.time)
    }

    fn next_pause(&mut self, is_live: bool) -> Duration {
        self.pauses += 1;
        let shrinking = (self.most_in_flight / CALLS_PER_STEP).max(self.pauses / PAUSES_PER_STEP);
        let timer = if is_live {
            Timer::LiveReaction
        } else {
            Timer::Reaction
        };
        if self.reactions >= STEADY_REACTIONS {
            return timer.duration() * PATIENCE;
        }
        (timer.duration() / shrinking.max(1) as u32).max(SHORTEST_PAUSE)
    }

    /// The queue does not count as standing still before `until`.
    fn sleep(&mut self, until: Time) -> Next {
        self.last_progress = self.last_progress.max(until);
        Next::Sleep(until)
    }

    pub(super) fn release(&mut self, call: CallId, lane: Lane, now: Time) {
        self.releases += 1;
        self.reactions = match self.latest {
            Some(latest) if latest.has_reaction => self.reactions + 1,
            _ => 0,
        };
        self.latest = Some(GivenAnswer {
            call,
            lane,
            time: now,
            has_reaction: false,
        });
        self.leave(call, now);
    }

    fn leave(&mut self, call: CallId, now: Time) {
        let Some((place, _)) = self.answers.remove(&call) else {
            return;
        };
        let was_first = self.queue.keys().next() == Some(&place);
        self.queue.remove(&place);
        if was_first {
            self.last_progress = now;
            self.woken.extend(self.queue.values().next());
        }
    }
}
