//! What tokio can tell of the code that is running. Under another runtime, a thread is a lane.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::thread;

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task;

use super::timer::Lane;

/// The name of a listener's thread.
pub(crate) const LISTENER_THREAD: &str = "cassette-listener";

/// How many tasks an answer may pass through, from a connection's to the test's own.
const YIELDS: usize = 4;

pub(super) fn lane() -> Lane {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    Lane(match task::try_id() {
        Some(task) if !tasks_take_turns() => hasher.hash_one(("task", task)),
        _ => hasher.hash_one(("thread", thread::current().id())),
    })
}

pub(super) fn tasks_take_turns() -> bool {
    let has_one_thread = Handle::try_current()
        .is_ok_and(|runtime| runtime.runtime_flavor() == RuntimeFlavor::CurrentThread);
    // Each of a listener's tasks stands for a client, which runs elsewhere.
    has_one_thread && thread::current().name() != Some(LISTENER_THREAD)
}

/// Unlike a sleep, this takes no time, and so does not move a paused clock.
pub(super) async fn let_others_run() {
    for _ in 0..YIELDS {
        task::yield_now().await;
    }
}

pub(super) fn has_tasks() -> bool {
    Handle::try_current().is_ok_and(|runtime| runtime.metrics().num_alive_tasks() > 0)
}

pub(super) fn may_block() -> bool {
    Handle::try_current().is_err()
}

/// A number that grows with each task that is spawned. A listener's tasks are not the test's.
#[cfg(feature = "_http")]
pub(crate) fn task_number() -> Option<u64> {
    let task = task::try_id().filter(|_| thread::current().name() != Some(LISTENER_THREAD))?;
    task.to_string().parse().ok()
}
