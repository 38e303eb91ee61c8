//! The clock and the scheduler, which the broker is given and does not own.

use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

/// A reason for the broker to wait.
#[derive(Clone, Copy)]
pub(crate) enum Wait {
    /// For a caller to give up where it gave up while recording.
    GiveUp,
    /// For what came before an answer while recording.
    Answer,
    /// For what came before a message of a stream, which may be its cause.
    Push,
    /// For earlier calls that did not overlap this one, but may come from another task.
    Straggler,
    /// For a caller to act on its answer, before another caller gets one.
    Reaction,
    /// The same while recording. It is longer, so that what a caller does in replay's pause has
    /// been recorded.
    LiveReaction,
    /// For the test's threads to get a core, and to do what they have been woken for.
    Idle,
    /// For one of them to do that, in its own CPU time.
    Work,
    /// For the tasks that make the same call to other servers on random ports.
    #[cfg(feature = "_http")]
    Rivals,
}

/// Names code that never runs at the same time as other code of the same lane: a task, or a thread
/// with all its tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lane(pub(crate) u64);

/// Real time, which needs no async runtime and goes on while tokio's clock is paused.
pub(crate) trait Timer: Send + Sync {
    /// How long the broker waits for this reason.
    fn limit(&self, wait: Wait) -> Duration;

    fn now(&self) -> Instant;

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()>;

    /// The lane of the calling code.
    fn lane(&self) -> Lane;

    /// Completes once the rest of the caller's lane has had its turn.
    fn let_others_run(&self) -> BoxFuture<'static, ()>;

    /// Whether the calling code's runtime has one thread, and its tasks are the test's own.
    fn tasks_take_turns(&self) -> bool;

    /// Whether a task other than the test's main one may be running.
    fn has_tasks(&self) -> bool;

    /// Whether this thread can sleep without holding up any task.
    fn may_block(&self) -> bool;
}
