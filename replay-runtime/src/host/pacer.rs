//! Drives a run's [`Scheduler`]: gives it the time, and does the waiting that it asks for.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::watcher::Watcher;
use super::{activity, lock, sleep, tasks, timeout};
use crate::order::placement::AnswerPart;
use crate::order::{CallId, GivenUp, Next, Sample, Scheduler, Task, Time, Timer, Wanted};

/// A scheduler that every thread of a run can reach.
pub(crate) struct Pacer {
    start: Instant,
    records: bool,
    watcher: Watcher,
    opened_connections: AtomicUsize,
    closed_connections: AtomicUsize,
    own_connections: AtomicUsize,
    state: Mutex<State>,
}

/// The scheduler, and the way to wake each call that it knows.
struct State {
    scheduler: Scheduler,
    calls: BTreeMap<CallId, Arc<Notify>>,
}

/// A call in flight. Once this is dropped, nothing waits for its answer.
pub(crate) struct Ticket {
    pacer: Arc<Pacer>,
    id: CallId,
    began: Time,
    woken: Arc<Notify>,
}

impl Pacer {
    pub(crate) fn new(scheduler: Scheduler, records: bool) -> Arc<Self> {
        let calls = BTreeMap::new();
        let pacer = Arc::new(Self {
            start: Instant::now(),
            records,
            watcher: Watcher::default(),
            opened_connections: AtomicUsize::new(0),
            closed_connections: AtomicUsize::new(0),
            own_connections: AtomicUsize::new(0),
            state: Mutex::new(State { scheduler, calls }),
        });
        pacer.see_thread();
        pacer
    }

    /// Begins a call that this entry answers. Gives nothing if the answer is due at once, which it
    /// never is for a call that `is_early`.
    pub(crate) fn begin_replayed(self: &Arc<Self>, entry: usize, is_early: bool) -> Option<Ticket> {
        let mut state = lock(&self.state);
        if state.scheduler.ask(entry) && !is_early {
            wake_calls(state);
            return None;
        }
        Some(self.begin(state, |scheduler, now| scheduler.begin_replayed(entry, now)))
    }

    pub(crate) fn begin_live(self: &Arc<Self>) -> Ticket {
        self.begin(lock(&self.state), |scheduler, _| scheduler.begin_live())
    }

    fn begin(
        self: &Arc<Self>,
        mut state: MutexGuard<'_, State>,
        begin: impl FnOnce(&mut Scheduler, Time) -> CallId,
    ) -> Ticket {
        self.see_thread();
        let began = self.start.elapsed();
        let id = begin(&mut state.scheduler, began);
        let woken = state.calls.entry(id).or_default().clone();
        wake_calls(state);
        let pacer = self.clone();
        Ticket {
            pacer,
            id,
            began,
            woken,
        }
    }

    /// Notes that a client has connected. A recording waits for its call, unless a watch sees it.
    #[cfg(feature = "_net")]
    pub(crate) fn expect_call(&self) {
        self.opened_connections.fetch_add(1, Ordering::Relaxed);
        self.see_thread();
        if self.records && !self.watcher.activity.has_runtime() {
            self.update(|scheduler, _| scheduler.expect_call());
        }
    }

    #[cfg(feature = "_net")]
    pub(crate) fn note_closed_connection(&self) {
        self.closed_connections.fetch_add(1, Ordering::Relaxed);
    }

    /// Notes that the test connects to a server that it has started.
    #[cfg(feature = "intercept")]
    pub(crate) fn note_own_connection(&self) {
        self.own_connections.fetch_add(1, Ordering::Relaxed);
    }

    /// Threads count as tasks if the test `has_own_process`.
    pub(crate) fn sample(&self, has_own_process: bool) -> Sample {
        let activity = &self.watcher.activity;
        let threads = if has_own_process {
            activity::count_threads()
        } else {
            0
        };
        let tasks = activity.count_tasks();
        let closed = self.closed_connections.load(Ordering::Relaxed);
        Sample {
            tasks: tasks + threads + closed,
            is_crowded: tasks + closed >= self.opened_connections.load(Ordering::Relaxed) + 2,
            own_connections: self.own_connections.load(Ordering::Relaxed),
            sleeps: if tasks + threads > 0 {
                activity.count_sleeps()
            } else {
                None
            },
        }
    }

    /// Notes that the broker has routed a call.
    pub(crate) fn receive_call(&self) {
        if self.records {
            self.update(|scheduler, _| scheduler.receive_call());
        }
    }

    /// Notes that the calling thread and its runtime work for the test.
    pub(crate) fn see_thread(&self) {
        self.watcher.activity.add_current();
    }

    /// Stops keeping the recorded order.
    pub(crate) fn abandon(&self) {
        self.update(|scheduler, _| scheduler.abandon());
    }

    /// Lets go of the test's runtime, and of our thread. Handles may outlive their run.
    pub(crate) fn close(&self) {
        self.abandon();
        self.watcher.stop();
    }

    /// For how long no overlapping call has begun, and no answer has moved.
    #[cfg(feature = "proxy")]
    pub(crate) fn quiet_for(&self) -> Time {
        self.update(|scheduler, now| scheduler.quiet_for(now))
    }

    async fn watch(self: &Arc<Self>) {
        let pacer = self.clone();
        let report = move |has_seen_work| {
            pacer.update(|scheduler, now| scheduler.end_watch(has_seen_work, now))
        };
        self.watcher.wait_until_idle(report).await;
    }

    fn update<T>(&self, event: impl FnOnce(&mut Scheduler, Time) -> T) -> T {
        let mut state = lock(&self.state);
        // The clock is read under the lock, so that the scheduler never sees it go back.
        let output = event(&mut state.scheduler, self.start.elapsed());
        wake_calls(state);
        output
    }
}

/// Unlocks first, since a waker may run any code.
fn wake_calls(mut state: MutexGuard<'_, State>) {
    let Some(id) = state.scheduler.next_woken() else {
        return;
    };
    let mut woken = Vec::from_iter(state.calls.get(&id).cloned());
    while let Some(id) = state.scheduler.next_woken() {
        woken.extend(state.calls.get(&id).cloned());
    }
    drop(state);
    woken.iter().rev().for_each(|call| call.notify_one());
}

impl Ticket {
    /// Completes when this part may be given. Gives the next part that has to wait, if it is known.
    pub(crate) async fn wait_for(&self, part: Wanted) -> Option<AnswerPart> {
        self.drive(|scheduler, task, now| scheduler.poll(self.id, part, task, now))
            .await;
        lock(&self.pacer.state).scheduler.next_held_part(self.id)
    }

    /// Completes when this entry has been asked for, or when it is no use waiting for that.
    pub(crate) async fn wait_for_entry(&self, entry: usize, timer: Timer) {
        self.drive(|scheduler, _, now| scheduler.poll_required(self.id, entry, timer, now))
            .await;
    }

    async fn drive(&self, poll: impl Fn(&mut Scheduler, Task, Time) -> Next) {
        let pacer = &self.pacer;
        let left = |deadline: Time| deadline.saturating_sub(pacer.start.elapsed());
        loop {
            let task = tasks::current();
            match pacer
                .update(|scheduler, now| (poll(scheduler, task, now), scheduler.deadline(self.id)))
            {
                (Next::Release, _) => return,
                (Next::Yield, _) => tasks::let_others_run().await,
                (Next::Watch, None) => pacer.watch().await,
                (Next::Watch, Some(deadline)) => {
                    timeout(left(deadline), pacer.watch()).await.unwrap_or(())
                }
                (Next::Sleep(deadline), _) => timeout(left(deadline), self.woken.notified())
                    .await
                    .unwrap_or(()),
            }
        }
    }

    /// Has the answer begin within this time from now.
    pub(crate) fn limit(&self, duration: Duration) {
        self.pacer
            .update(|scheduler, now| scheduler.limit(self.id, now + duration));
    }

    /// Notes that other calls are held up by this one.
    #[cfg(feature = "_wire")]
    pub(crate) fn hurry(&self) {
        self.pacer.update(|scheduler, _| scheduler.hurry(self.id));
    }

    /// Notes that the entries before this call's may be waiting for it.
    pub(crate) fn gives_way(&self) {
        self.pacer
            .update(|scheduler, _| scheduler.give_way(self.id));
    }

    /// Notes that the call may rightly be ahead of earlier entries.
    pub(crate) fn excuse(&self) {
        self.pacer.update(|scheduler, _| scheduler.excuse(self.id));
    }

    pub(crate) fn is_excused(&self, missing: usize) -> bool {
        lock(&self.pacer.state)
            .scheduler
            .is_excused(self.id, missing)
    }

    /// How long ago the call began.
    pub(crate) fn age(&self) -> Duration {
        self.pacer.start.elapsed() - self.began
    }

    /// Lets the answers that came after the parts given so far go on.
    pub(crate) fn finish_step(&self) {
        self.pacer
            .update(|scheduler, now| scheduler.finish_step(self.id, now));
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = lock(&self.pacer.state);
        state.calls.remove(&self.id);
        state.scheduler.end(self.id, self.pacer.start.elapsed());
        wake_calls(state);
    }
}

/// Waits for a caller to give up as it did while recording. If it does not, gives the entry that
/// should answer it after all, if any. See [`GivenUp::after`] for `equal_call`.
pub(crate) async fn wait_for_caller(equal_call: impl Fn() -> Option<usize>) -> Option<usize> {
    let start = Instant::now();
    loop {
        match GivenUp::after(start.elapsed(), equal_call()) {
            GivenUp::Sleep(duration) => sleep(duration).await,
            GivenUp::Answer(entry) => return Some(entry),
            GivenUp::Fail => return None,
        }
    }
}
