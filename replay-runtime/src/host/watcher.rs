//! The thread that tells answers when the test has gone quiet.
//!
//! A task can't do the looking: each time it woke, its runtime would wake a second thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

use tokio::sync::oneshot;

use super::activity::{Activity, BusyThreads};
use super::durations::THREAD_POLL;
use super::lock;

/// The first pause between two looks is shorter by this factor, and each doubles it.
const FIRST_POLL: u32 = 16;

/// One request to be told.
struct Watch {
    /// Dropped to tell the waiter. It closes if nobody waits any more.
    waiter: oneshot::Sender<()>,
    /// Gets whether one of the test's threads had run.
    report: Box<dyn FnOnce(bool) + Send>,
}

/// Starts its thread when it is first needed.
#[derive(Default)]
pub(super) struct Watcher {
    pub(super) activity: Arc<Activity>,
    watches: Mutex<Option<Sender<Watch>>>,
    is_stopped: AtomicBool,
}

impl Watcher {
    /// Completes once all of the test's threads sleep, the caller's included. `report` runs before
    /// that, even if the future has been dropped.
    pub(super) async fn wait_until_idle(&self, report: impl FnOnce(bool) + Send + 'static) {
        if !self.activity.has_threads() || self.is_stopped.load(Ordering::Relaxed) {
            return report(false);
        }
        let (waiter, told) = oneshot::channel();
        let report = Box::new(report);
        let sent = lock(&self.watches)
            .get_or_insert_with(|| self.start())
            .send(Watch { waiter, report });
        match sent {
            Ok(()) => drop(told.await),
            Err(unsent) => (unsent.0.report)(false),
        }
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        *lock(&self.watches) = None;
        self.activity.forget_runtime();
    }

    fn start(&self) -> Sender<Watch> {
        let (sender, watches) = mpsc::channel();
        let activity = self.activity.clone();
        let thread = thread::Builder::new().name("cassette-watcher".into());
        // Without the thread each send fails, and nothing waits.
        let _ = thread.spawn(move || serve(&activity, &watches));
        sender
    }
}

fn serve(activity: &Activity, requests: &Receiver<Watch>) {
    while let Ok(first) = requests.recv() {
        let mut busy = BusyThreads::default();
        let mut watches = vec![first];
        let mut pause = THREAD_POLL / FIRST_POLL;
        let has_seen_work = loop {
            watches.extend(requests.try_iter());
            match activity.look(&mut busy) {
                Some(has_seen_work) => break has_seen_work,
                None if watches.iter().all(|own| own.waiter.is_closed()) => break false,
                None => thread::sleep(pause),
            }
            pause = (pause * 2).min(THREAD_POLL);
        };

        for watch in watches {
            (watch.report)(has_seen_work);
        }
    }
}
