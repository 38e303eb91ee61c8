//! Finding the threads of a tokio runtime, which names them nowhere.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::yield_now;

use super::os_thread::OsThread;

/// How often a task reports its thread, within the limit.
const REPORTS: u32 = 1000;

/// The current runtime, if it has threads of its own.
pub(super) fn current_runtime() -> Option<Handle> {
    let runtime = Handle::try_current().ok()?;
    (runtime.runtime_flavor() != RuntimeFlavor::CurrentThread).then_some(runtime)
}

/// Keeps a task going for each worker, until every worker has run one or `limit` has passed. A
/// worker that the test has blocked never will.
pub(super) fn workers_of(runtime: &Handle, limit: Duration) -> BTreeSet<OsThread> {
    let count = runtime.metrics().num_workers();
    let (sender, reports) = mpsc::channel();
    for sender in vec![sender; count] {
        runtime.spawn(async move {
            while sender.send(OsThread::current()).is_ok() {
                // Meanwhile an idle worker steals any task that is queued behind this one.
                thread::sleep(limit / REPORTS);
                yield_now().await;
            }
        });
    }

    let end = Instant::now() + limit;
    let mut workers = BTreeSet::new();
    while workers.len() < count
        && let Some(left) = end.checked_duration_since(Instant::now())
        && let Ok(thread) = reports.recv_timeout(left)
    {
        workers.extend(thread);
    }
    workers
}
