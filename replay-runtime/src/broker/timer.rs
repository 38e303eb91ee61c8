//! The clock, which the broker is given and does not own.

use std::time::Duration;

use futures_util::future::BoxFuture;

/// A reason for the broker to wait.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    /// For a caller to give up where it gave up while recording.
    GiveUp,
}

/// Real time, which needs no async runtime and goes on while tokio's clock is paused.
pub(crate) trait Timer: Send + Sync {
    /// How long the broker waits for this reason.
    fn limit(&self, wait: Wait) -> Duration;

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()>;
}
