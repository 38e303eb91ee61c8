//! Moving the time of day, for a process that runs one test.

use std::sync::atomic::{AtomicI64, Ordering};

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod system {
    pub(super) use replay_seccomp::clock::{move_by, utc_offset};
    pub(super) const IS_MOVABLE: bool = true;
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod system {
    pub(super) const IS_MOVABLE: bool = false;
    pub(super) fn move_by(_: i64) {}
    pub(super) fn utc_offset(_: i64) -> i64 {
        0
    }
}

/// Whether [`move_by`] does anything on this system.
pub(crate) const IS_MOVABLE: bool = system::IS_MOVABLE;

/// How many milliseconds the clock has been moved on.
static SHIFT: AtomicI64 = AtomicI64::new(0);

pub(crate) fn move_by(millis: i64) {
    if IS_MOVABLE {
        SHIFT.fetch_add(millis, Ordering::Relaxed);
    }
    system::move_by(millis);
}

/// This process's time of day and the machine's, which its children have. The earlier comes first.
#[cfg(feature = "_authority")]
pub(crate) fn both_times() -> [std::time::SystemTime; 2] {
    let (own, shift) = (std::time::SystemTime::now(), SHIFT.load(Ordering::Relaxed));
    let distance = std::time::Duration::from_millis(shift.unsigned_abs());
    if shift < 0 {
        [own, own + distance]
    } else {
        [own - distance, own]
    }
}

/// How many seconds the local zone is ahead of UTC at a Unix time. It is 0 where we can't ask.
pub(crate) fn utc_offset(time: i64) -> i64 {
    system::utc_offset(time)
}
