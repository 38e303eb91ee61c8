//! Sleeping in real time, on any async runtime or none.
//!
//! tokio's timers won't do: a test may have no runtime, or a paused clock that skips them. One
//! thread serves every sleep of the process, and ends when none is left.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

/// When a sleep ends, and a number that tells apart those which end together.
type Deadline = (Instant, u64);

/// The sleeps that have been polled and have not ended.
struct Sleepers {
    wakers: BTreeMap<Deadline, Waker>,
    next_number: u64,
    has_thread: bool,
}

static SLEEPERS: Mutex<Sleepers> = Mutex::new(Sleepers {
    wakers: BTreeMap::new(),
    next_number: 0,
    has_thread: false,
});
static CHANGED: Condvar = Condvar::new();

/// The future of [`sleep`].
pub(crate) struct Sleep {
    end: Instant,
    registered: Option<Deadline>,
}

/// Completes once `duration` has passed since this call.
pub(crate) fn sleep(duration: Duration) -> Sleep {
    Sleep {
        end: Instant::now() + duration,
        registered: None,
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let end = self.end;
        if Instant::now() >= end {
            return Poll::Ready(());
        }
        let mut sleepers = sleepers();
        sleepers.next_number += 1;
        let deadline = *self.registered.get_or_insert((end, sleepers.next_number));
        let replaced = sleepers.wakers.insert(deadline, context.waker().clone());
        if !sleepers.has_thread {
            let builder = thread::Builder::new().name("cassette-timer".into());
            builder.spawn(wake_sleepers).expect("can't start a thread");
            sleepers.has_thread = true;
        } else if replaced.is_none() {
            CHANGED.notify_one();
        }
        // Dropping a waker may drop its task, and with it another sleep.
        drop(sleepers);
        Poll::Pending
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if let Some(deadline) = self.registered {
            let _waker = sleepers().wakers.remove(&deadline);
            CHANGED.notify_one();
        }
    }
}

fn wake_sleepers() {
    let mut guard = sleepers();
    while let Some(first) = guard.wakers.first_entry() {
        let left = first.key().0.saturating_duration_since(Instant::now());
        if left.is_zero() {
            let waker = first.remove();
            drop(guard);
            waker.wake();
            guard = sleepers();
        } else {
            let waited = CHANGED.wait_timeout(guard, left);
            (guard, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
    }
    guard.has_thread = false;
}

fn sleepers() -> MutexGuard<'static, Sleepers> {
    SLEEPERS.lock().unwrap_or_else(PoisonError::into_inner)
}
