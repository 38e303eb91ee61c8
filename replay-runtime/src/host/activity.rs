//! Waits until a test's threads have nothing left to do.
//!
//! A busy machine may leave a thread without a core for longer than any pause. Only the system can
//! tell such a thread from one that has done its work. Where there is no `/proc`, no thread is
//! found, and nothing waits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::yield_now;

use super::durations::{BUSY_THREAD, BUSY_THREAD_CPU, THREAD_POLL, WORKER_SEARCH};
use super::lock;

/// A thread may wake one that has just been looked at and then sleep, so one look proves nothing.
const IDLE_LOOKS: usize = 2;
/// The unit of CPU times in `/proc`, whatever the kernel's own tick is.
const TICK: Duration = Duration::from_millis(10);

thread_local! {
    /// The kernel's number for this thread.
    static THREAD_ID: Option<u32> = fs::read_link("/proc/thread-self")
        .ok()
        .and_then(|folder| folder.file_name()?.to_str()?.parse().ok());
}

/// The threads of one run.
#[derive(Default)]
pub(super) struct Activity(Mutex<State>);

/// Which threads are watched.
#[derive(Default)]
struct State {
    threads: BTreeSet<u32>,
    /// The test's runtime, until its workers have been found. They may never make a call.
    runtime: Option<Handle>,
    has_runtime: bool,
}

impl Activity {
    /// Counts the calling thread as one of the test's, and the first runtime with workers too.
    pub(super) fn add_current(&self) {
        let mut state = lock(&self.0);
        state.threads.extend(THREAD_ID.with(|id| *id));
        if !state.has_runtime
            && let Ok(runtime) = Handle::try_current()
            && runtime.runtime_flavor() != RuntimeFlavor::CurrentThread
        {
            state.runtime = Some(runtime);
            state.has_runtime = true;
        }
    }

    pub(super) fn has_threads(&self) -> bool {
        !lock(&self.0).threads.is_empty()
    }

    /// Blocks until all threads sleep, or until nobody wants to know any more.
    pub(super) fn wait_until_idle(&self, is_cancelled: impl Fn() -> bool) {
        let runtime = lock(&self.0).runtime.take();
        let workers = runtime.as_ref().map(workers_of).unwrap_or_default();
        drop(runtime);
        lock(&self.0).threads.extend(workers);

        let start = Instant::now();
        let mut first_cpu_times = BTreeMap::new();
        let mut idle_looks = 0;
        while idle_looks < IDLE_LOOKS && !is_cancelled() {
            if self.is_idle(&mut first_cpu_times, start.elapsed() > BUSY_THREAD) {
                idle_looks += 1;
            } else {
                idle_looks = 0;
                thread::sleep(THREAD_POLL);
            }
        }
    }

    /// A thread that has long work of its own is left out, until it makes another call.
    fn is_idle(&self, first_cpu_times: &mut BTreeMap<u32, Duration>, is_overdue: bool) -> bool {
        let threads = lock(&self.0).threads.clone();
        let mut is_idle = true;
        for thread in threads {
            let Some((is_runnable, cpu_time)) = status(thread) else {
                lock(&self.0).threads.remove(&thread);
                continue;
            };
            let first = *first_cpu_times.entry(thread).or_insert(cpu_time);
            if is_runnable && (is_overdue || cpu_time > first + BUSY_THREAD_CPU) {
                lock(&self.0).threads.remove(&thread);
            } else if is_runnable {
                is_idle = false;
            }
        }
        is_idle
    }
}

/// Whether a thread is running, or would be if it had a core and its pages, and its CPU time so
/// far, as proc(5) describes them. Nothing if the thread has ended.
fn status(thread: u32) -> Option<(bool, Duration)> {
    let line = fs::read(format!("/proc/self/task/{thread}/stat")).ok()?;
    // The name comes first. It may hold brackets and spaces, and may be cut inside a character.
    let line = String::from_utf8_lossy(&line);
    let (_, fields) = line.rsplit_once(") ")?;
    let fields: Vec<&str> = fields.split(' ').collect();
    let user_ticks: u32 = fields.get(11)?.parse().ok()?;
    let system_ticks: u32 = fields.get(12)?.parse().ok()?;
    let cpu_time = TICK * user_ticks + TICK * system_ticks;
    Some((matches!(fields[0], "R" | "D"), cpu_time))
}

/// tokio names its threads nowhere, so this keeps a task going for each worker until every worker
/// has run one. A worker that the test has blocked never will.
fn workers_of(runtime: &Handle) -> BTreeSet<u32> {
    let count = runtime.metrics().num_workers();
    let (sender, reports) = mpsc::channel();
    for sender in vec![sender; count] {
        runtime.spawn(async move {
            while sender.send(THREAD_ID.with(|id| *id)).is_ok() {
                // Meanwhile an idle worker steals any task that is queued behind this one.
                thread::sleep(THREAD_POLL / 2);
                yield_now().await;
            }
        });
    }

    let end = Instant::now() + WORKER_SEARCH;
    let mut workers = BTreeSet::new();
    while workers.len() < count
        && let Some(left) = end.checked_duration_since(Instant::now())
        && let Ok(thread) = reports.recv_timeout(left)
    {
        workers.extend(thread);
    }
    workers
}
