//! The only code that asks the machine: the time of day, sleeping, tokio's state, `/proc`.

pub(crate) mod durations;
#[cfg(feature = "proxy")]
pub(crate) mod paused_clock;
pub(crate) mod sleep;
pub(crate) mod tasks;
#[cfg(feature = "_net")]
pub(crate) mod threads;
pub(crate) mod timer;

#[cfg(any(feature = "_http", feature = "postgres"))]
pub(crate) use self::durations::timeout;
pub(crate) use self::sleep::sleep;

/// The time of day, in milliseconds since 1970.
pub(crate) fn unix_millis() -> i64 {
    let since_epoch = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH);
    since_epoch.map_or(0, |duration| duration.as_millis() as i64)
}
