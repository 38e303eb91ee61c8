//! Ending a run only after what its clients have already sent.
//!
//! A test may end straight after a message that it needs no reply to, such as the release of a
//! lock. Whether that message was recorded, or used its entry, must not depend on a race.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use tokio::runtime::Handle;
use tokio::task::yield_now;

use crate::broker::Broker;
use crate::host::durations::{BACKLOG, BACKLOG_POLL};

/// A yield lets the runtime poll its sockets, and move a message on by one step: from `accept` to
/// its task, or from that task to the broker. No message takes as many steps as this.
const IDLE_YIELDS: usize = 8;

/// Counts the messages that a listener's tasks work on.
#[derive(Clone, Default)]
pub(crate) struct Backlog(Arc<Counts>);

/// What the handles of one backlog share.
#[derive(Default)]
struct Counts {
    runtime: OnceLock<Handle>,
    begun: AtomicUsize,
    ended: AtomicUsize,
}

/// The work on one message. It ends when this is dropped.
pub(crate) struct Work(Backlog);

impl Backlog {
    /// A backlog that `broker` waits for before it finishes.
    pub(crate) fn of(broker: &Broker) -> Self {
        let backlog = Self::default();
        let awaited = backlog.clone();
        broker.before_finish(move || awaited.wait());
        backlog
    }

    /// Names the runtime of the tasks. Until then there is nothing to wait for.
    pub(crate) fn runs_on(&self, runtime: Handle) {
        let _ = self.0.runtime.set(runtime);
    }

    pub(crate) fn begin(&self) -> Work {
        self.0.begun.fetch_add(1, Ordering::Relaxed);
        Work(self.clone())
    }

    /// For a message that is dealt with at once, or whose reply is not to be waited for.
    pub(crate) fn note_progress(&self) {
        drop(self.begin());
    }

    fn wait(self) {
        let Some(runtime) = self.0.runtime.get().cloned() else {
            return;
        };
        let (report, emptied) = mpsc::channel();
        runtime.spawn(async move {
            while !self.stays_empty().await {
                tokio::time::sleep(BACKLOG_POLL).await;
            }
            let _ = report.send(());
        });
        let _ = emptied.recv_timeout(BACKLOG);
    }

    async fn stays_empty(&self) -> bool {
        let ended_before = self.0.ended.load(Ordering::Relaxed);
        for _ in 0..IDLE_YIELDS {
            yield_now().await;
        }
        self.0.begun.load(Ordering::Relaxed) == ended_before
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        let Self(Backlog(counts)) = self;
        counts.ended.fetch_add(1, Ordering::Relaxed);
    }
}
