//! Waiting until a test's threads have nothing left to do.
//!
//! A busy machine may leave a thread without a core for longer than any pause. Only the system can
//! tell such a thread from one that has done its work.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::os_thread::OsThread;
use super::workers::{current_runtime, workers_of};
use crate::host::timer::{Timer, Wait};

/// Each watch takes a thread and a few system calls. This bounds their cost in a run.
const MOST_WATCHES: usize = 1000;
/// How often a watch looks at the threads, within its limit.
const CHECKS: u32 = 4000;
/// A thread may wake one that has just been looked at and then sleep, so one look proves nothing.
const IDLE_CHECKS: usize = 2;

/// The threads of one run.
pub(super) struct Activity {
    state: Mutex<State>,
    checks: AtomicU64,
}

/// Which threads are watched, and how often they have been.
#[derive(Default)]
struct State {
    threads: BTreeSet<OsThread>,
    /// The test's runtime, whose workers may never make a call themselves.
    runtime: Option<Handle>,
    has_workers: bool,
    watches: usize,
}

/// One wait for the threads.
struct Watch {
    activity: Arc<Activity>,
    limit: Duration,
    search_limit: Duration,
    most_cpu_time: Duration,
    /// The CPU time of each thread when this watch first saw it.
    cpu_times: BTreeMap<OsThread, Duration>,
}

impl Default for Activity {
    fn default() -> Self {
        let activity = Self {
            state: Mutex::default(),
            checks: AtomicU64::new(0),
        };
        activity.add_current();
        activity
    }
}

impl Activity {
    /// Counts the calling thread as one of the test's, and the first runtime with workers too.
    pub(super) fn add_current(&self) {
        let mut state = self.state();
        state.threads.extend(OsThread::current());
        if state.runtime.is_none() && !state.has_workers {
            state.runtime = current_runtime();
        }
    }

    /// A number that grows for as long as anything waits for the threads.
    pub(super) fn progress(&self) -> u64 {
        self.checks.load(Ordering::Relaxed)
    }

    /// Completes once all threads sleep, the caller's included.
    pub(super) async fn until_idle(self: &Arc<Self>, timer: &dyn Timer) {
        if !self.count_watch() {
            return;
        }
        let watch = Watch {
            activity: self.clone(),
            limit: timer.limit(Wait::Idle),
            search_limit: timer.limit(Wait::Straggler),
            most_cpu_time: timer.limit(Wait::Work),
            cpu_times: BTreeMap::new(),
        };
        let (watching, ended) = oneshot::channel();
        // A task can't do the looking: each time it woke, its runtime would wake a second thread.
        let watcher = thread::Builder::new().name("cassette-watcher".into());
        let _ = watcher.spawn(move || watch.run(watching));
        let _ = ended.await;
    }

    fn count_watch(&self) -> bool {
        let mut state = self.state();
        state.watches += 1;
        !state.threads.is_empty() && state.watches <= MOST_WATCHES
    }

    fn add_workers(&self, limit: Duration) {
        let mut state = self.state();
        let Some(runtime) = state.runtime.take() else {
            return;
        };
        state.has_workers = true;
        drop(state);
        let workers = workers_of(&runtime, limit);
        self.state().threads.extend(workers);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch {
    /// Drops `watching` when the wait is over.
    fn run(mut self, watching: oneshot::Sender<()>) {
        self.activity.add_workers(self.search_limit);
        let start = Instant::now();
        let mut idle_checks = 0;
        while idle_checks < IDLE_CHECKS && !watching.is_closed() {
            self.activity.checks.fetch_add(1, Ordering::Relaxed);
            if self.is_idle(start.elapsed() > self.limit) {
                idle_checks += 1;
            } else {
                idle_checks = 0;
                thread::sleep(self.limit / CHECKS);
            }
        }
    }

    /// A thread that has long work of its own is left out, until it makes another call.
    fn is_idle(&mut self, is_overdue: bool) -> bool {
        let threads = self.activity.state().threads.clone();
        let mut is_idle = true;
        for thread in threads {
            let Some(status) = thread.status() else {
                self.activity.state().threads.remove(&thread);
                continue;
            };
            let before = *self.cpu_times.entry(thread).or_insert(status.cpu_time);
            if !status.is_runnable {
                continue;
            }
            if is_overdue || status.cpu_time > before + self.most_cpu_time {
                self.activity.state().threads.remove(&thread);
            } else {
                is_idle = false;
            }
        }
        is_idle
    }
}
