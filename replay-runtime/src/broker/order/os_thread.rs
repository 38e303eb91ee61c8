//! What Linux tells of this process's threads, as proc(5) describes it. Where there is no `/proc`,
//! no thread is found.

use std::fs;
use std::time::Duration;

/// The unit of CPU times in `/proc`, whatever the kernel's own tick is.
const TICK: Duration = Duration::from_millis(10);

/// A thread, by the kernel's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OsThread(u32);

/// A thread at one moment.
pub(super) struct Status {
    /// It is running, or would be if it had a core and its pages.
    pub(super) is_runnable: bool,
    pub(super) cpu_time: Duration,
}

thread_local! {
    static CURRENT: Option<OsThread> = fs::read_link("/proc/thread-self")
        .ok()
        .and_then(|folder| folder.file_name()?.to_str()?.parse().ok())
        .map(OsThread);
}

impl OsThread {
    pub(super) fn current() -> Option<Self> {
        CURRENT.with(|thread| *thread)
    }

    /// Nothing if the thread has ended.
    pub(super) fn status(self) -> Option<Status> {
        let line = fs::read(format!("/proc/self/task/{}/stat", self.0)).ok()?;
        // The name comes first. It may hold brackets and spaces, and may be cut inside a character.
        let line = String::from_utf8_lossy(&line);
        let (_, fields) = line.rsplit_once(") ")?;
        let fields: Vec<&str> = fields.split(' ').collect();
        let user_ticks: u32 = fields.get(11)?.parse().ok()?;
        let system_ticks: u32 = fields.get(12)?.parse().ok()?;
        Some(Status {
            is_runnable: matches!(fields[0], "R" | "D"),
            cpu_time: TICK * user_ticks + TICK * system_ticks,
        })
    }
}
