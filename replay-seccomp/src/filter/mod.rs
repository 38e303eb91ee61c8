//! Installing the filter, and waiting for the calls that it stops.

mod memory;
mod message;
mod notification;
mod program;
mod sys;

use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::{fs, io, process, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

pub use self::notification::{Call, Notification};

/// The first Linux that can put a descriptor into a stopped process.
const OLDEST_KERNEL: [u32; 2] = [5, 9];

/// The receiving end of an installed filter. Once it is dropped, the calls fail with `ENOSYS`.
#[derive(Debug)]
pub struct Filter(Arc<OwnedFd>);

impl Filter {
    /// Finds out whether [`install`](Self::install) works here, and changes nothing.
    pub fn probe() -> io::Result<()> {
        let attempt = thread::Builder::new().spawn(|| Self::install().map(drop))?;
        let panicked = |_| Err(io::Error::other("the attempt panicked"));
        attempt.join().unwrap_or_else(panicked)
    }

    /// Filters the calling thread for good, with the threads and processes that it starts later.
    ///
    /// None of them can gain privileges, as `sudo` does. The thread that is to answer must already
    /// be running.
    pub fn install() -> io::Result<Self> {
        let architecture =
            program::ARCHITECTURE.ok_or_else(|| unsupported("it needs x86-64 or AArch64"))?;
        if kernel_version()[..] < OLDEST_KERNEL[..] {
            return Err(unsupported("it needs Linux 5.9 or later"));
        }
        let own_folder = fs::read_link("/proc/self").unwrap_or_default();
        if own_folder.as_os_str() != process::id().to_string().as_str() {
            return Err(unsupported("it needs a /proc that shows this process"));
        }
        rustix::thread::set_no_new_privs(true)?;
        let program = program::assemble(architecture);
        // Some kernels slow a filtered thread down, unless it says that it is no sandbox.
        let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // Since Linux 5.19, a signal need not restart a call that is being carried out.
        let unhurried = flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        let fd = match sys::add_filter(&program, unhurried) {
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {
                sys::add_filter(&program, flags)
            }
            result => result,
        };
        Ok(Self(Arc::new(fd?)))
    }

    /// Waits for the next stopped call. Gives `None` once no filtered thread is left.
    pub fn receive(&self) -> io::Result<Option<Notification>> {
        loop {
            let mut watched = [PollFd::new(&self.0, PollFlags::IN)];
            retry_on_intr(|| poll(&mut watched, None))?;
            if watched[0].revents().contains(PollFlags::HUP) {
                return Ok(None);
            }
            match sys::receive(self.0.as_fd()) {
                Ok(call) => return Ok(Some(Notification::new(self.0.clone(), call))),
                // A signal has interrupted the caller, or this thread.
                Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => {}
                Err(error) => return Err(error),
            }
        }
    }
}

fn kernel_version() -> Vec<u32> {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let numbers = release.split(|character: char| !character.is_ascii_digit());
    numbers.map_while(|number| number.parse().ok()).collect()
}

fn unsupported(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, reason)
}
