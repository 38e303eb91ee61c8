//! Noticing that the recorded order can't be kept, because a pool has no connection left.
//!
//! A pool may serve its tasks in another order than it did while recording. Each of its connections
//! then waits for a statement that is queueing for one of them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures_util::future::pending;

use crate::host::durations::STARVED_POOL;
use crate::host::sleep;

/// Counts one server's sessions, and those among them whose answers are held back.
#[derive(Default)]
pub(crate) struct Starvation(Mutex<Counts>);

/// What is counted.
#[derive(Default)]
struct Counts {
    sessions: usize,
    waiting: usize,
    /// Grows whenever a wait ends, so that another can tell whether anything has happened.
    waits_ended: u64,
    /// It has happened once, so there is no order left to wait for.
    is_starved: bool,
}

/// One session's wait, until this is dropped.
struct Waiting<'a>(&'a Starvation);

impl Starvation {
    pub(crate) fn set_sessions(&self, sessions: usize) {
        self.counts().sessions = sessions;
    }

    /// Counts a session as waiting. It ends if that was the last one, and nothing else happens.
    pub(crate) async fn wait(&self) {
        self.counts().waiting += 1;
        let _waiting = Waiting(self);
        let before = self.stall();
        if before.is_some() && !self.counts().is_starved {
            sleep(STARVED_POOL).await;
        }
        if before.is_none() || self.stall() != before {
            return pending().await;
        }
        self.counts().is_starved = true;
    }

    /// The number of waits that have ended, if every session is waiting.
    fn stall(&self) -> Option<u64> {
        let counts = self.counts();
        (counts.waiting == counts.sessions).then_some(counts.waits_ended)
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.counts();
        counts.waiting -= 1;
        counts.waits_ended += 1;
    }
}
