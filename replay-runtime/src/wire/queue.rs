//! What a client has sent on a connection behind the call that is being answered.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use tokio::sync::Notify;

/// Counts the calls that can't be answered before the current one has been.
#[derive(Default)]
pub(crate) struct Queue {
    /// Set if even sequential code sends several calls at once. Otherwise queued calls are racing.
    has_pipelines: bool,
    length: AtomicUsize,
    grown: Notify,
    /// The next call came while the one before it was waiting for the server.
    has_raced: AtomicBool,
}

impl Queue {
    pub(super) fn with_pipelines() -> Self {
        Self {
            has_pipelines: true,
            ..Self::default()
        }
    }

    /// Whether it shows that concurrent code shares the connection. Sequential code would have
    /// waited for the answer to a call that `was_alone`.
    pub(super) fn shows_race(&self, was_alone: bool) -> bool {
        !self.is_empty() && (was_alone || !self.has_pipelines)
    }

    pub(super) fn push(&self) {
        self.length.fetch_add(1, Ordering::Relaxed);
        self.grown.notify_one();
    }

    pub(super) fn pop(&self) {
        self.length.fetch_sub(1, Ordering::Relaxed);
    }

    pub(super) fn clear(&self) {
        self.length.store(0, Ordering::Relaxed);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.length.load(Ordering::Relaxed) == 0
    }

    /// Notes whether the next call has raced the current one. Says if that one raced the one before.
    pub(super) fn pass_on_race(&self, has_raced: bool) -> bool {
        self.has_raced.swap(has_raced, Ordering::Relaxed)
    }

    /// Completes once it is not empty.
    pub(super) async fn filled(&self) {
        while self.is_empty() {
            self.grown.notified().await;
        }
    }
}
