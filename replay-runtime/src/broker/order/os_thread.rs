//! What Linux tells of this process's threads, as proc(5) describes it. Where there is no `/proc`,
//! no thread is found.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// The unit of CPU times in `/proc`, whatever the kernel's own tick is.
const TICK: Duration = Duration::from_millis(10);

/// A thread, by the kernel's number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OsThread(u32);

/// A thread at one moment.
pub(super) struct Status {
    pub(super) name: String,
    /// It is running, or would be if it had a core and its pages.
    pub(super) is_runnable: bool,
    pub(super) cpu_time: Duration,
}

thread_local! {
    static CURRENT: Option<OsThread> = fs::read_link("/proc/thread-self")
        .ok()
        .and_then(|folder| OsThread::of_folder(&folder));
}

impl OsThread {
    pub(super) fn current() -> Option<Self> {
        CURRENT.with(|thread| *thread)
    }

    /// The threads that were started after this one. Their numbers wrap around, but the kernel
    /// lists them by age.
    pub(super) fn younger(self) -> impl Iterator<Item = Self> {
        let folders = fs::read_dir("/proc/self/task").into_iter().flatten();
        let threads = folders.filter_map(|folder| Self::of_folder(&folder.ok()?.path()));
        threads.skip_while(move |thread| *thread != self).skip(1)
    }

    fn of_folder(folder: &Path) -> Option<Self> {
        folder.file_name()?.to_str()?.parse().ok().map(Self)
    }

    /// Nothing if the thread has ended.
    pub(super) fn status(self) -> Option<Status> {
        let line = fs::read(format!("/proc/self/task/{}/stat", self.0)).ok()?;
        // The name may hold brackets and spaces, and may be cut inside a character.
        let line = String::from_utf8_lossy(&line);
        let (name, fields) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = fields.split(' ').collect();
        let user_ticks: u32 = fields.get(11)?.parse().ok()?;
        let system_ticks: u32 = fields.get(12)?.parse().ok()?;
        Some(Status {
            name: name.to_owned(),
            is_runnable: matches!(fields[0], "R" | "D"),
            cpu_time: TICK * user_ticks + TICK * system_ticks,
        })
    }
}
