//! This process and those that it has started. Only Linux shows us the latter.

use std::process;

use crate::host::processes::status_field;

/// Keeps a process in the tree when its own parent ends, as a daemon's does. Many systems let
/// only an ancestor read a process's memory.
pub(super) fn adopt_orphans() {
    // Without it, the filter reports the process that it can't read.
    #[cfg(target_os = "linux")]
    if rustix::process::set_child_subreaper(Some(rustix::process::getpid())).is_ok() {
        reaper::start();
    }
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) fn contains(id: u32) -> bool {
    std::iter::successors(Some(id), |&id| parent_of(id)).any(|id| id == process::id())
}

/// Kills every process in the tree but this one.
pub(super) fn kill_descendants() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Signal, kill_process};

        let folders = std::fs::read_dir("/proc").into_iter().flatten().flatten();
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

fn parent_of(id: u32) -> Option<u32> {
    status_field(id, "PPid:")
}

/// Collecting the adopted processes that have ended. Code that stops a daemon waits for its id to
/// go away, which a zombie's never does.
#[cfg(target_os = "linux")]
mod reaper {
    use std::sync::Once;
    use std::{fs, process};

    use rustix::process::{Pid, Signal, WaitOptions, waitpid};

    use crate::host::processes::status_text;
    use crate::host::{self, durations, threads};

    pub(super) fn start() {
        static STARTED: Once = Once::new();

        let is_main_thread = fs::read_link("/proc/thread-self")
            .is_ok_and(|folder| folder.ends_with(process::id().to_string()));
        let reap = move || {
            loop {
                host::pause(durations::ORPHAN_CHECK);
                reap_orphans(is_main_thread);
            }
        };
        STARTED.call_once(|| drop(threads::spawn("cassette-reaper", reap)));
    }

    /// The kernel gives orphans to the main thread.
    fn reap_orphans(test_has_main_thread: bool) {
        let list = fs::read_to_string(format!("/proc/self/task/{}/children", process::id()));
        let list = list.unwrap_or_default();
        for id in list.split_whitespace().flat_map(str::parse::<i32>) {
            if is_orphan(id, test_has_main_thread) == Some(true) {
                let _ = waitpid(Pid::from_raw(id), WaitOptions::NOHANG);
            }
        }
    }

    /// The main thread also has the children of threads that have ended, and the test may yet wait
    /// for those. So only a process with the marks of a daemon counts.
    fn is_orphan(id: i32, test_has_main_thread: bool) -> Option<bool> {
        let session = |id: &str| Some(status_text(id, "NSsid:")?.split('\t').next()?.to_owned());
        let ignores_quit = |id: &str| {
            let ignored = u64::from_str_radix(&status_text(id, "SigIgn:")?, 16).ok()?;
            Some(ignored >> (Signal::QUIT.as_raw() - 1) & 1 == 1)
        };
        let id = id.to_string();
        let its_session = session(&id)?;
        // A child on a terminal of its own leads a session too.
        let may_be_own = its_session == id && test_has_main_thread;
        let has_left = its_session != session("self")? && !may_be_own;
        // A shell starts what follows `&` in this way.
        Some(has_left || (ignores_quit(&id)? && !ignores_quit("self")?))
    }
}
