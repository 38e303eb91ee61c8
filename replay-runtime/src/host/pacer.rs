//! Drives a run's [`Scheduler`]: gives it the time, and does the waiting that it asks for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Instant;

use tokio::sync::{Notify, oneshot};

use super::activity::Activity;
use super::{lock, sleep, tasks, timeout};
use crate::order::placement::AnswerPart;
use crate::order::{CallId, GivenUp, Next, Scheduler, Time, Wanted};

/// A scheduler that every thread of a run can reach.
pub(crate) struct Pacer {
    start: Instant,
    records: bool,
    activity: Activity,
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
    woken: Arc<Notify>,
}

impl Pacer {
    pub(crate) fn new(scheduler: Scheduler, records: bool) -> Arc<Self> {
        let calls = BTreeMap::new();
        let pacer = Arc::new(Self {
            start: Instant::now(),
            records,
            activity: Activity::default(),
            state: Mutex::new(State { scheduler, calls }),
        });
        pacer.see_thread();
        pacer
    }

    /// Begins a call that this entry answers. Gives nothing if the answer is due at once.
    pub(crate) fn begin_replayed(self: &Arc<Self>, entry: usize) -> Option<Ticket> {
        let mut state = lock(&self.state);
        if state.scheduler.ask(entry) {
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
        let id = begin(&mut state.scheduler, self.start.elapsed());
        let woken = state.calls.entry(id).or_default().clone();
        wake_calls(state);
        let pacer = self.clone();
        Ticket { pacer, id, woken }
    }

    /// Notes that a client has connected. Only a recording waits for its call.
    #[cfg(feature = "_net")]
    pub(crate) fn expect_call(&self) {
        if self.records {
            self.update(|scheduler, _| scheduler.expect_call());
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
        self.activity.add_current();
    }

    /// Stops keeping the recorded order.
    pub(crate) fn abandon(&self) {
        self.update(|scheduler, _| scheduler.abandon());
    }

    /// For how long no overlapping call has begun, and no answer has moved.
    #[cfg(feature = "proxy")]
    pub(crate) fn quiet_for(&self) -> Time {
        self.update(|scheduler, now| scheduler.quiet_for(now))
    }

    /// Completes once all of the test's threads sleep, the caller's included.
    async fn watch(self: &Arc<Self>) {
        let (watching, ended) = oneshot::channel::<()>();
        let pacer = self.clone();
        let watch = move || {
            pacer.activity.wait_until_idle(|| watching.is_closed());
            pacer.update(Scheduler::end_watch);
        };
        // A task can't do the looking: each time it woke, its runtime would wake a second thread.
        let watcher = thread::Builder::new().name("cassette-watcher".into());
        if self.activity.has_threads() && watcher.spawn(watch).is_ok() {
            let _ = ended.await;
        } else {
            self.update(Scheduler::end_watch);
        }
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
        let pacer = &self.pacer;
        loop {
            let task = tasks::current();
            match pacer.update(|scheduler, now| scheduler.poll(self.id, part, task, now)) {
                Next::Release => return lock(&pacer.state).scheduler.next_held_part(self.id),
                Next::Yield => tasks::let_others_run().await,
                Next::Watch => pacer.watch().await,
                Next::Sleep(deadline) => {
                    let left = deadline.saturating_sub(pacer.start.elapsed());
                    timeout(left, self.woken.notified()).await;
                }
            }
        }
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
