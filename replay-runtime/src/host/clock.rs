//! Moving the time of day, for a process that runs one test.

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

pub(crate) fn move_by(millis: i64) {
    system::move_by(millis);
}

/// How many seconds the local zone is ahead of UTC at a Unix time. It is 0 where we can't ask.
pub(crate) fn utc_offset(time: i64) -> i64 {
    system::utc_offset(time)
}
