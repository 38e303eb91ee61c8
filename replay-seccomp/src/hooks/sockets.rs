//! The sockets of this process.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::net::SocketAddr;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::{fs, io};

use libc::{sockaddr, sockaddr_storage, socklen_t};

use crate::Address;

type GetName = unsafe extern "C" fn(c_int, *mut sockaddr, *mut socklen_t) -> c_int;

/// Where this process has a TCP socket that is bound, and not connected.
pub fn listeners() -> impl Iterator<Item = SocketAddr> {
    let unconnected =
        of_type(libc::SOCK_STREAM).filter(|fd| name(libc::getpeername, *fd).is_none());
    unconnected.filter_map(|fd| name(libc::getsockname, fd))
}

/// Where this process has a UDP socket.
pub fn receivers() -> impl Iterator<Item = SocketAddr> {
    of_type(libc::SOCK_DGRAM).filter_map(|fd| name(libc::getsockname, fd))
}

/// Puts `replacement` in the place of a caller's socket, and keeps that one's flags.
pub fn replace(socket: BorrowedFd<'_>, replacement: BorrowedFd<'_>) -> io::Result<()> {
    let (socket, replacement) = (socket.as_raw_fd(), replacement.as_raw_fd());
    // SAFETY: these calls touch no memory. `dup2` leaves the number that it replaces open, so that
    // number's owner still owns a descriptor.
    let has_failed = unsafe {
        let [status, flags] = [libc::F_GETFL, libc::F_GETFD].map(|get| libc::fcntl(socket, get));
        libc::fcntl(replacement, libc::F_SETFL, status) < 0
            || libc::dup2(replacement, socket) < 0
            || libc::fcntl(socket, libc::F_SETFD, flags) < 0
    };
    if has_failed {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

fn of_type(wanted: c_int) -> impl Iterator<Item = c_int> {
    let files = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let numbers = files.filter_map(|file| file.file_name().to_str()?.parse().ok());
    numbers.filter(move |fd| {
        let (mut own, mut length): (c_int, _) = (0, size_of::<c_int>() as socklen_t);
        let (level, option) = (libc::SOL_SOCKET, libc::SO_TYPE);
        // SAFETY: it writes at most `length` bytes, which `own` has. It changes nothing of the
        // descriptor, and a number that is not open, or no socket, is an error.
        unsafe { libc::getsockopt(*fd, level, option, (&raw mut own).cast(), &raw mut length) };
        own == wanted
    })
}

fn name(get: GetName, fd: c_int) -> Option<SocketAddr> {
    let mut bytes = [0_u64; size_of::<sockaddr_storage>() / 8];
    let mut length = size_of_val(&bytes) as socklen_t;
    // SAFETY: as for `getsockopt` above. The array has a `sockaddr_storage`'s size and alignment.
    let is_named = unsafe { get(fd, bytes.as_mut_ptr().cast(), &raw mut length) } == 0;
    match Address::parse(bytes.map(u64::to_ne_bytes).as_flattened()) {
        Address::Internet(address) if is_named => Some(address),
        _ => None,
    }
}
