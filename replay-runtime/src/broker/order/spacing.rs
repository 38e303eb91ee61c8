//! Leaving room between the answers to different calls.
//!
//! If two arrive together, chance decides which one the test sees first, and whether the call that
//! follows from the first begins before the second.

use std::time::{Duration, Instant};

use crate::broker::timer::{Lane, Timer, Wait};

/// So many calls in flight share the length of one pause.
const CALLS_PER_PAUSE: u32 = 4;
/// Pauses shorten after each so many, which bounds their sum in a run.
const PAUSES_PER_STEP: u32 = 8;
/// Past this fraction of the whole length, a pause is not worth its timer.
const SMALLEST_SHARE: u32 = 64;

/// The latest answer of a run, and what follows from it for the next.
#[derive(Default)]
pub(in crate::broker) struct Spacing {
    latest: Option<Slot>,
    /// A call has begun since, which shows that the answer has been acted on.
    has_reaction: bool,
    unanswered: u32,
    pauses: u32,
}

/// When an answer is given, and to whom.
struct Slot {
    call: usize,
    lane: Lane,
    time: Instant,
}

/// What an answer waits for.
pub(in crate::broker) enum Pause {
    None,
    /// The rest of its own lane.
    Yield,
    Sleep(Duration),
}

impl Spacing {
    pub(in crate::broker) fn begin(&mut self) {
        self.has_reaction = true;
        self.unanswered = self.unanswered.saturating_add(1);
    }

    /// Takes the next slot for an answer to `call`, so that answers keep their order.
    pub(in crate::broker) fn reserve(&mut self, call: usize, timer: &dyn Timer) -> Pause {
        let now = timer.now();
        let lane = timer.lane();
        let mut time = now;
        let mut pause = Pause::None;
        if let Some(latest) = self.latest.take()
            && latest.call != call
            && (latest.time > now || !self.has_reaction)
        {
            let gap = if latest.lane == lane {
                Duration::ZERO
            } else {
                self.next_gap(timer)
            };
            time = now.max(latest.time + gap);
            pause = if time > now {
                Pause::Sleep(time - now)
            } else {
                Pause::Yield
            };
        }
        self.latest = Some(Slot { call, lane, time });
        self.has_reaction = false;
        self.unanswered = self.unanswered.saturating_sub(1);
        pause
    }

    fn next_gap(&mut self, timer: &dyn Timer) -> Duration {
        self.pauses = self.pauses.saturating_add(1);
        let share = (self.unanswered / CALLS_PER_PAUSE).max(self.pauses / PAUSES_PER_STEP);
        if share > SMALLEST_SHARE {
            return Duration::ZERO;
        }
        timer.limit(Wait::Reaction) / share.max(1)
    }
}

impl Pause {
    pub(in crate::broker) async fn take(self, timer: &dyn Timer) {
        match self {
            Self::None => {}
            Self::Yield => timer.let_others_run().await,
            Self::Sleep(duration) => timer.sleep(duration).await,
        }
    }
}
