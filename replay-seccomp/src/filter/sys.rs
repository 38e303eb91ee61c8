//! The filter's system calls that have no safe wrapper in rustix.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use libc::{c_ulong, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp, sock_filter};

/// Puts `program` on the calling thread, and gives the descriptor that gets its notifications.
pub(crate) fn add_filter(program: &[sock_filter], flags: c_ulong) -> io::Result<OwnedFd> {
    let header = libc::sock_fprog {
        len: program.len().try_into().map_err(io::Error::other)?,
        filter: program.as_ptr().cast_mut(),
    };
    let operation = c_ulong::from(libc::SECCOMP_SET_MODE_FILTER);
    let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: `header` gives the address and length of a live slice. The kernel copies both
    // before it returns, and writes to neither.
    let fd = unsafe { libc::syscall(libc::SYS_seccomp, operation, flags, &raw const header) };
    let fd = check(fd as RawFd)?;
    // SAFETY: with `NEW_LISTENER`, success is a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(fd) })
}

/// Waits for the next stopped call.
pub(crate) fn receive(filter: BorrowedFd<'_>) -> io::Result<seccomp_notif> {
    // SAFETY: the structure holds only integers, so zero is a valid value. The kernel requires it.
    let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
    let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
    // SAFETY: this request writes one `seccomp_notif`, and `call` is one that nothing else uses.
    check(unsafe { libc::ioctl(filter.as_raw_fd(), request, &raw mut call) })?;
    Ok(call)
}

/// Lets a stopped call return, or go on.
pub(crate) fn respond(filter: BorrowedFd<'_>, response: &seccomp_notif_resp) -> io::Result<()> {
    let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
    // SAFETY: this request only reads one `seccomp_notif_resp`.
    check(unsafe { libc::ioctl(filter.as_raw_fd(), request, std::ptr::from_ref(response)) })?;
    Ok(())
}

/// Fails unless the call `id` is still stopped.
pub(crate) fn check_stopped(filter: BorrowedFd<'_>, id: u64) -> io::Result<()> {
    let request = libc::SECCOMP_IOCTL_NOTIF_ID_VALID;
    // SAFETY: this request only reads one `u64`.
    check(unsafe { libc::ioctl(filter.as_raw_fd(), request, &raw const id) })?;
    Ok(())
}

/// Puts one of our descriptors into the process of a stopped call.
pub(crate) fn add_descriptor(
    filter: BorrowedFd<'_>,
    addition: &seccomp_notif_addfd,
) -> io::Result<()> {
    let request = libc::SECCOMP_IOCTL_NOTIF_ADDFD;
    // SAFETY: this request only reads one `seccomp_notif_addfd`. Like `dup2`, it leaves the
    // number that it replaces open, so that number's owner still owns a descriptor.
    check(unsafe { libc::ioctl(filter.as_raw_fd(), request, std::ptr::from_ref(addition)) })?;
    Ok(())
}

/// Duplicates a descriptor that a stopped thread of this process has passed to its call.
pub(crate) fn duplicate(fd: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the call touches no memory, and a number that is not open is an error. The stopped
    // thread has lent the descriptor to its system call, which we carry out in its place.
    let copy = check(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 0) })?;
    // SAFETY: success is a new descriptor, which nothing else owns.
    Ok(unsafe { OwnedFd::from_raw_fd(copy) })
}

fn check(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(result)
}
