//! This process and those that it has started. Only Linux shows us the latter.

use std::{fs, process};

/// Keeps a process in the tree when its own parent ends, as a daemon's does. Many systems let
/// only an ancestor read a process's memory.
pub(super) fn adopt_orphans() {
    // Without it, the filter reports the process that it can't read.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub(super) fn contains(id: u32) -> bool {
    std::iter::successors(Some(id), |&id| parent_of(id)).any(|id| id == process::id())
}

/// Kills every process in the tree but this one.
pub(super) fn kill_descendants() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Signal, kill_process};

        let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
        let descendants: Vec<u32> = folders
            .filter_map(|folder| folder.file_name().to_str()?.parse().ok())
            .filter(|&id| id != process::id() && contains(id))
            .collect();
        for id in descendants {
            // It may have ended since.
            let _ = Pid::from_raw(id as i32).map(|id| kill_process(id, Signal::KILL));
        }
    }
}

/// Whether a debugger, or another tracer, is attached to this process.
#[cfg(unix)]
pub(super) fn is_traced() -> bool {
    status_field(process::id(), "TracerPid:").is_some_and(|tracer| tracer != 0)
}

fn parent_of(id: u32) -> Option<u32> {
    status_field(id, "PPid:")
}

fn status_field(id: u32, label: &str) -> Option<u32> {
    let status = fs::read(format!("/proc/{id}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let value = status.lines().find_map(|line| line.strip_prefix(label))?;
    value.trim().parse().ok()
}
