//! What tokio can tell of the code that is running. Under another runtime, a thread is a lane.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task;

use crate::order::{Lane, Task};

/// The name of a listener's thread. Each of its tasks stands for a client, which runs elsewhere.
pub(crate) const LISTENER_THREAD: &str = "cassette-listener";

/// How many tasks an answer may pass through, from a connection's to the test's own.
const YIELDS: usize = 4;

pub(super) fn current() -> Task {
    let runtime = Handle::try_current().ok();
    let flavor = runtime.as_ref().map(Handle::runtime_flavor);
    let is_single_threaded = flavor == Some(RuntimeFlavor::CurrentThread) && !is_listener();
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    Task {
        lane: Lane(match task::try_id() {
            Some(task) if !is_single_threaded => hasher.hash_one(("task", task)),
            _ => hasher.hash_one(("thread", thread::current().id())),
        }),
        is_single_threaded,
        has_others: runtime.is_some_and(|runtime| runtime.metrics().num_alive_tasks() > 0),
    }
}

/// Unlike a sleep, this takes no time, and so does not move a paused clock.
pub(super) async fn let_others_run() {
    for _ in 0..YIELDS {
        task::yield_now().await;
    }
}

/// A number that grows with each task that the test spawns.
#[cfg(feature = "_http")]
pub(crate) fn task_number() -> Option<u64> {
    let task = task::try_id().filter(|_| !is_listener())?;
    task.to_string().parse().ok()
}

fn is_listener() -> bool {
    thread::current().name() == Some(LISTENER_THREAD)
}

/// Whether this thread can sleep without holding up any task.
pub(crate) fn may_block() -> bool {
    Handle::try_current().is_err()
}

/// Polls until there is a value, and parks the thread in between.
pub(crate) fn block_on<T>(mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>) -> T {
    let waker = Waker::from(Arc::new(Unparker(thread::current())));
    loop {
        match poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

/// Runs a future that needs no runtime, even on a thread that has one.
pub(crate) fn block_on_future<T>(future: impl Future<Output = T>) -> T {
    // tokio would put off a wake-up until the task around this one had yielded.
    let mut future = std::pin::pin!(task::unconstrained(future));
    block_on(|context| future.as_mut().poll(context))
}

/// Wakes a thread that is in [`block_on`].
struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
