//! Starting our own threads. Under `intercept`, one that the test's thread starts is filtered
//! too, and its connections to the real service would be recorded a second time.

use std::io;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};
use std::thread::{Builder, JoinHandle};

type Job = Box<dyn FnOnce() + Send>;

/// Takes jobs to a thread that is older than the filter.
static STARTER: OnceLock<Sender<Job>> = OnceLock::new();

/// Keeps the threads that [`spawn`] starts from now on clear of a filter on the calling thread.
#[cfg(all(feature = "intercept", target_os = "linux"))]
pub(crate) fn stay_unfiltered() -> io::Result<()> {
    let (starter, jobs) = mpsc::channel::<Job>();
    let thread = Builder::new().name("cassette-starter".into());
    thread.spawn(move || jobs.into_iter().for_each(|job| job()))?;
    STARTER.get_or_init(|| starter);
    Ok(())
}

/// Whether the calling thread is one of this library's own.
pub(crate) fn is_ours() -> bool {
    let thread = std::thread::current();
    thread
        .name()
        .is_some_and(|name| name.starts_with("cassette-"))
}

pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let thread = Builder::new().name(name.into());
    let Some(starter) = STARTER.get() else {
        return thread.spawn(run);
    };
    let (reply, started) = mpsc::channel();
    // If the job is lost, so is `reply`, and the wait fails.
    let _ = starter.send(Box::new(move || drop(reply.send(thread.spawn(run)))));
    started.recv().map_err(io::Error::other)?
}
