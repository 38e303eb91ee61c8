//! Waits until a test's threads have nothing left to do.
//!
//! A busy machine may leave a thread without a core for longer than any pause. Only the system can
//! tell such a thread from one that has done its work. Where there is no `/proc`, no thread is
//! found, and nothing waits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::task::yield_now;

use super::durations::{BUSY_THREAD, BUSY_THREAD_CPU, THREAD_POLL, WORKER_SEARCH};
use super::lock;
use super::threads::is_ours;

/// Each search for a worker that the test has blocked costs a [`WORKER_SEARCH`].
const WORKER_SEARCHES: usize = 4;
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
    /// Each with whether it runs the test's code, and not ours.
    threads: BTreeMap<u32, bool>,
    /// The test's runtime. Its workers may never make a call.
    runtime: Option<Handle>,
    /// The thread that started the run.
    first_thread: Option<u32>,
    /// How many more times its workers are looked for. On a busy machine one may be slow to show.
    worker_searches: Option<usize>,
    /// The threads that have long work of their own. Each is watched again once it has slept.
    left_out: BTreeSet<u32>,

    /// How often each thread had gone to sleep, when all were last seen asleep.
    last_idle: Sleeps,
}

/// How often each thread has gone to sleep.
type Sleeps = BTreeMap<u32, u64>;

/// Since when each thread has been busy, and its CPU time then.
#[derive(Default)]
pub(super) struct BusyThreads(BTreeMap<u32, (Instant, Duration)>);

impl Activity {
    /// Counts the calling thread as one of the test's, and the first runtime with workers too.
    pub(super) fn add_current(&self) {
        let Some(id) = THREAD_ID.with(|id| *id) else {
            return;
        };

        let mut state = lock(&self.0);
        state.first_thread.get_or_insert(id);
        state.left_out.remove(&id);
        let is_tests = *state.threads.entry(id).or_insert_with(|| !is_ours());
        if is_tests
            && state.runtime.as_ref().is_none_or(|own| !has_workers(own))
            && let Ok(runtime) = Handle::try_current()
            && (state.runtime.is_none() || has_workers(&runtime))
        {
            state.runtime = Some(runtime);
        }
    }

    pub(super) fn has_threads(&self) -> bool {
        !lock(&self.0).threads.is_empty()
    }

    /// Whether the test has a runtime, so that its clients most likely run on threads that we see.
    #[cfg(feature = "_net")]
    pub(super) fn has_runtime(&self) -> bool {
        lock(&self.0).runtime.is_some()
    }

    pub(super) fn forget_runtime(&self) {
        lock(&self.0).runtime = None;
    }

    pub(super) fn count_tasks(&self) -> usize {
        let runtime = &lock(&self.0).runtime;
        runtime
            .as_ref()
            .map_or(0, |own| own.metrics().num_alive_tasks())
    }

    /// How often the test's own thread has gone to sleep, unless that is the calling one.
    pub(super) fn count_sleeps(&self) -> Option<u64> {
        let first = lock(&self.0)
            .first_thread
            .filter(|own| Some(*own) != THREAD_ID.with(|id| *id));
        Some(status(first?)?.1)
    }

    /// If all threads are asleep, says whether any of the test's has run since they last were.
    pub(super) fn look(&self, busy: &mut BusyThreads) -> Option<bool> {
        self.find_workers();
        // A thread may wake one that has just been looked at, and then sleep. Equal counts in a
        // second pass show that there was a moment at which all slept.
        let sleeps = self.sleeps(busy)?;
        if self.sleeps(busy)? != sleeps {
            return None;
        }
        let state = &mut *lock(&self.0);
        let before = mem::replace(&mut state.last_idle, sleeps);
        let mut tests = state.threads.iter().filter(|(_, is_tests)| **is_tests);
        // One that is left out may have yet to react.
        let has_run = |id| {
            state
                .last_idle
                .get(id)
                .is_some_and(|now| before.get(id) != Some(now))
        };
        Some(tests.any(|(id, _)| has_run(id)))
    }

    fn find_workers(&self) {
        let mut state = lock(&self.0);
        if let Some(runtime) = state.runtime.clone().filter(has_workers)
            && let left @ 1.. = state.worker_searches.get_or_insert(WORKER_SEARCHES)
        {
            *left -= 1;
            drop(state);
            let workers = workers_of(&runtime);
            let mut state = lock(&self.0);
            if workers.len() == runtime.metrics().num_workers() {
                state.worker_searches = Some(0);
            }
            state
                .threads
                .extend(workers.into_iter().map(|id| (id, true)));
        }
    }

    /// Nothing if a thread is busy, unless it has long work of its own.
    fn sleeps(&self, busy: &mut BusyThreads) -> Option<Sleeps> {
        let threads = Vec::from_iter(lock(&self.0).threads.keys().copied());
        let mut sleeps = Sleeps::new();
        for id in threads {
            match status(id) {
                Some((false, count)) => {
                    lock(&self.0).left_out.remove(&id);
                    sleeps.insert(id, count);
                }
                Some((true, _)) if lock(&self.0).left_out.contains(&id) => {}
                Some((true, _)) if busy.has_other_work(id) => {
                    lock(&self.0).left_out.insert(id);
                }
                Some((true, _)) => return None,
                None => drop(lock(&self.0).threads.remove(&id)),
            }
        }
        Some(sleeps)
    }
}

impl BusyThreads {
    fn has_other_work(&mut self, thread: u32) -> bool {
        let cpu_time = cpu_time(thread).unwrap_or_default();
        let (since, first) = *self.0.entry(thread).or_insert((Instant::now(), cpu_time));
        since.elapsed() > BUSY_THREAD || cpu_time > first + BUSY_THREAD_CPU
    }
}

fn has_workers(runtime: &Handle) -> bool {
    runtime.runtime_flavor() != RuntimeFlavor::CurrentThread
}

/// How many threads this process has.
pub(super) fn count_threads() -> usize {
    fs::read_dir("/proc/self/task").map_or(0, Iterator::count)
}

/// Whether a thread is running, or would be if it had a core and its pages, and how often it has
/// gone to sleep, as proc(5) describes them. Nothing if the thread has ended.
fn status(thread: u32) -> Option<(bool, u64)> {
    let text = fs::read(format!("/proc/self/task/{thread}/status")).ok()?;
    let lines = || text.split(|byte| *byte == b'\n');
    let state = lines().find_map(|line| line.strip_prefix(b"State:\t"))?;
    let count = lines()
        .rev()
        .find_map(|line| line.strip_prefix(b"voluntary_ctxt_switches:\t"));
    let count = count.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
    Some((matches!(state.first()?, b'R' | b'D'), count.unwrap_or(0)))
}

fn cpu_time(thread: u32) -> Option<Duration> {
    let line = fs::read(format!("/proc/self/task/{thread}/stat")).ok()?;
    // The name comes first. It may hold brackets and spaces, and may be cut inside a character.
    let line = String::from_utf8_lossy(&line);
    let (_, fields) = line.rsplit_once(") ")?;
    let ticks = fields.split(' ').skip(11).take(2).map(str::parse::<u32>);
    Some(TICK * ticks.sum::<Result<u32, _>>().ok()?)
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
