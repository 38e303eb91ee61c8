//! The only code that asks the machine: the time of day, sleeping, tokio's state, `/proc`.

mod activity;
pub(crate) mod clock;
pub(crate) mod durations;
mod pacer;
#[cfg(feature = "proxy")]
pub(crate) mod paused_clock;
pub(crate) mod processes;
pub(crate) mod tasks;
#[cfg_attr(not(feature = "_net"), allow(dead_code))]
pub(crate) mod threads;
mod watcher;

use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_timer::Delay;
use futures_util::future::{Either, select};

pub(crate) use self::pacer::{Pacer, Ticket, wait_for_caller};

/// Timers for a listener's own runtime, whose clock is never paused. That runtime reads its sockets
/// before it fires a timer, so a stalled listener does not take data that has come for silence.
#[cfg(feature = "_listener")]
pub(crate) mod listener_time {
    pub(crate) use tokio::time::{sleep, timeout};
}

/// Locks a mutex, even if a test has panicked while it held it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn time_of_day() -> SystemTime {
    SystemTime::now()
}

/// The time of day, in milliseconds since 1970.
pub(crate) fn unix_millis() -> i64 {
    let since_epoch = time_of_day().duration_since(UNIX_EPOCH);
    since_epoch.map_or(0, |duration| duration.as_millis() as i64)
}

/// The system's temporary folder, with no separator at its end.
pub(crate) fn temp_folder() -> &'static [u8] {
    static FOLDER: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::env::temp_dir().display().to_string());
    FOLDER.trim_end_matches(['/', '\\']).as_bytes()
}

/// Blocks this thread.
pub(crate) fn pause(duration: Duration) {
    std::thread::sleep(duration);
}

/// Sleeps in real time. tokio's timers won't do: a test may have no runtime, or a paused clock that
/// skips them.
pub(crate) async fn sleep(duration: Duration) {
    // Even a delay of zero would be pending until the timer's thread had seen it.
    if !duration.is_zero() {
        Delay::new(duration).await;
    }
}

/// The output of `future`, unless it is still pending after `duration` of real time. The timer
/// starts only if the future has to wait.
pub(crate) async fn timeout<F: Future>(duration: Duration, future: F) -> Option<F::Output> {
    match select(pin!(future), pin!(sleep(duration))).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}
