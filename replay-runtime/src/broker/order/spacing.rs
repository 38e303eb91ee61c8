//! Leaving room between the answers to different calls.
//!
//! If two arrive together, chance decides which one the test sees first, and whether the call that
//! follows from the first begins before the second.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::select;

use crate::broker::timer::{Lane, Timer, Wait};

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
    state: Mutex<State>,
}

/// Counts a call as in flight, until it is dropped.
pub(in crate::broker) struct InFlight {
    _count: Arc<()>,
}

/// What the length of the next pause depends on.
#[derive(Default)]
struct State {
    /// Gone once a call begins, which shows that it has been acted on.
    latest: Option<GivenAnswer>,
    /// The most calls in flight since there were none.
    crowd: usize,
    pauses: usize,
}

/// When an answer was given, and to whom.
#[derive(Clone, Copy)]
struct GivenAnswer {
    call: usize,
    lane: Lane,
    time: Instant,
}

impl Spacing {
    pub(in crate::broker) fn begin(&self) -> InFlight {
        let in_flight = Arc::strong_count(&self.in_flight);
        let mut state = self.state();
        state.latest = None;
        state.crowd = if in_flight == 1 {
            1
        } else {
            state.crowd.max(in_flight)
        };
        InFlight {
            _count: self.in_flight.clone(),
        }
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

    /// Completes when an answer to `call` may be given.
    pub(in crate::broker) async fn pause(&self, call: usize, wait: Wait, timer: &dyn Timer) {
        // The answer before may be in a future that nobody polls any more.
        let patience = timer.sleep(timer.limit(Wait::Straggler));
        let turn = pin!(self.turn.lock());
        let _turn = select(turn, patience).await;

        let lane = timer.lane();
        let latest = self.state().latest.filter(|latest| latest.call != call);
        match latest {
            None => {}
            Some(latest) if latest.lane == lane => timer.let_others_run().await,
            Some(latest) => {
                let end = latest.time + self.next_pause(timer.limit(wait));
                timer
                    .sleep(end.saturating_duration_since(timer.now()))
                    .await;
            }
        }

        if matches!(wait, Wait::LiveReaction) {
            self.wait_for_expected(timer).await;
        }
        let time = timer.now();
        self.state().latest = Some(GivenAnswer { call, lane, time });
    }

    fn next_pause(&self, longest: Duration) -> Duration {
        let mut state = self.state();
        state.pauses += 1;
        let crowd_share = (state.crowd / CALLS_PER_STEP).saturating_pow(2);
        let share = crowd_share.max(state.pauses / PAUSES_PER_STEP);
        if share > SMALLEST_SHARE {
            return Duration::ZERO;
        }
        longest / share.max(1) as u32
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
