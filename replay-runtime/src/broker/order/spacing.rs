//! Leaving room between the answers to different calls.
//!
//! If two arrive together, chance decides which one the test sees first, and whether the call that
//! follows from the first begins before the second.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::{Either, select};

use super::activity::Activity;
use crate::host::timer::{Lane, Timer, Wait};

/// Pauses shrink with the square of the number of calls in flight, counted in these units.
const CALLS_PER_STEP: usize = 8;
/// They also shorten after each so many, which bounds their sum in a run.
const PAUSES_PER_STEP: usize = 12;
/// Past this fraction of the whole length, a pause is not worth its timer.
const SMALLEST_SHARE: usize = 32;
/// How often an answer looks for the expected calls, within its limit.
const CHECKS: u32 = 250;

/// Lets a run's answers through one at a time, each once the one before has been acted on.
#[derive(Default)]
pub(in crate::broker) struct Spacing {
    /// Held by the answer that is pausing. It is fair, so answers keep their order.
    turn: tokio::sync::Mutex<()>,
    /// Has a clone for each call in flight.
    in_flight: Arc<()>,
    /// How many clients have connected, and have yet to make their call.
    expected: AtomicUsize,
    activity: Arc<Activity>,
    state: Mutex<State>,
}

/// Counts a call as in flight, until it is dropped.
pub(in crate::broker) struct InFlight {
    _count: Arc<()>,
}

/// What the length of the next pause depends on.
#[derive(Default)]
struct State {
    /// Gone once a call begins with no other in flight.
    latest: Option<GivenAnswer>,
    /// The most calls in flight since there were none.
    crowd: usize,
    pauses: usize,
    turns: u64,
}

/// When an answer was given, and to whom.
#[derive(Clone, Copy)]
struct GivenAnswer {
    call: usize,
    lane: Lane,
    time: Instant,
    /// A call has begun since.
    is_heeded: bool,
}

impl Spacing {
    pub(in crate::broker) fn begin(&self) -> InFlight {
        let in_flight = Arc::strong_count(&self.in_flight);
        self.activity.add_current();
        let mut state = self.state();
        if in_flight == 1 {
            state.latest = None;
            state.crowd = 0;
        }
        state.crowd = state.crowd.max(in_flight);
        if let Some(latest) = &mut state.latest {
            latest.is_heeded = true;
        }
        InFlight {
            _count: self.in_flight.clone(),
        }
    }

    /// Notes that the calling thread works for the test, though the broker gets no call from it.
    pub(in crate::broker) fn see_thread(&self) {
        self.activity.add_current();
    }

    /// Notes that a client has connected.
    #[cfg(feature = "_net")]
    pub(in crate::broker) fn expect_call(&self) {
        self.expected.fetch_add(1, Ordering::Relaxed);
    }

    /// Notes that a call has reached the broker.
    pub(in crate::broker) fn receive_call(&self) {
        let fewer = |count: usize| count.checked_sub(1);
        let _ = self
            .expected
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, fewer);
    }

    /// Waits for the calls that are on their way. An answer might have them dropped before they
    /// arrive, and replay would then have no entry for them.
    async fn wait_for_expected(&self, timer: &dyn Timer) {
        for _ in 0..CHECKS {
            if self.expected.load(Ordering::Relaxed) == 0 {
                return;
            }
            timer.sleep(timer.limit(Wait::Straggler) / CHECKS).await;
        }
        self.expected.store(0, Ordering::Relaxed);
    }

    /// A number that grows for as long as answers are being let through.
    pub(super) fn progress(&self) -> u64 {
        self.state().turns + self.activity.progress()
    }

    /// Waits for the threads that have work to do, and have had no core to do it on.
    pub(super) async fn wait_for_threads(&self, timer: &dyn Timer) {
        // An idle runtime would move its paused clock.
        if !timer.tasks_take_turns() {
            self.activity.until_idle(timer).await;
        }
    }

    /// Whether the last answer that was let through was to this call.
    pub(in crate::broker) fn is_answering(&self, call: usize) -> bool {
        self.state().latest.is_some_and(|last| last.call == call)
    }

    /// Completes when an answer to `call`, or the next part of one, may be given.
    pub(in crate::broker) async fn pause(&self, call: usize, wait: Wait, timer: &dyn Timer) {
        let _turn = self.take_turn(timer).await;
        let lane = timer.lane();
        let is_alone = self.is_alone();
        let unheeded = self.state().unheeded(call);
        match unheeded {
            Some(latest) if latest.lane != lane => {
                let end = latest.time + self.next_pause(timer.limit(wait));
                let left = end.saturating_duration_since(timer.now());
                timer.sleep(left).await;
            }
            None if is_alone => {}
            _ => timer.let_others_run().await,
        }
        // The answer may end a race, or abort a task, that has yet to make its next call.
        if (!is_alone || timer.has_tasks()) && !self.is_crowded() {
            self.wait_for_threads(timer).await;
        }
        if matches!(wait, Wait::LiveReaction) {
            self.wait_for_expected(timer).await;
        }

        let mut state = self.state();
        state.turns += 1;
        state.latest = Some(GivenAnswer {
            call,
            lane,
            time: timer.now(),
            is_heeded: false,
        });
    }

    /// Gives up if the answer that has the turn stands still. It may be in a future that nobody
    /// polls any more.
    async fn take_turn(&self, timer: &dyn Timer) -> Option<tokio::sync::MutexGuard<'_, ()>> {
        let mut turn = pin!(self.turn.lock());
        loop {
            let progress = self.progress();
            let patience = timer.sleep(timer.limit(Wait::Straggler));
            match select(turn.as_mut(), patience).await {
                Either::Left((turn, _)) => return Some(turn),
                Either::Right(_) if self.progress() == progress => return None,
                Either::Right(_) => {}
            }
        }
    }

    /// Whether one call is in flight, and no answer has been let through since it began.
    fn is_alone(&self) -> bool {
        let in_flight = Arc::strong_count(&self.in_flight) - 1;
        in_flight <= 1 && self.state().latest.is_none()
    }

    fn is_crowded(&self) -> bool {
        self.state().crowd_share() > SMALLEST_SHARE
    }

    fn next_pause(&self, longest: Duration) -> Duration {
        let mut state = self.state();
        state.pauses += 1;
        let share = state.crowd_share().max(state.pauses / PAUSES_PER_STEP);
        if share > SMALLEST_SHARE {
            return Duration::ZERO;
        }
        longest / share.max(1) as u32
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// The latest answer, if it was to another call and nothing shows that it has been acted on.
    fn unheeded(&self, call: usize) -> Option<GivenAnswer> {
        self.latest
            .filter(|latest| latest.call != call && !latest.is_heeded)
    }

    fn crowd_share(&self) -> usize {
        (self.crowd / CALLS_PER_STEP).saturating_pow(2)
    }
}
