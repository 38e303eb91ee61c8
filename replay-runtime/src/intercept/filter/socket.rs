//! The socket of a stopped call, and what may be done with the call.

use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use replay_seccomp::Notification;
use rustix::io::Errno;
use socket2::{Domain, Socket, Type};

/// How a stopped call goes on, unless it fails.
pub(super) enum Answer {
    /// The kernel carries it out as it is.
    Proceed,
    /// It has been carried out, with this result.
    Return(usize),
    /// This carries it out, and answers it.
    Now(Box<dyn FnOnce(Notification) + Send>),
    /// The same on a thread of its own, since it may wait.
    Later(Box<dyn FnOnce(Notification) + Send>),
}

/// What a socket carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Carrier {
    Tcp,
    Udp,
    /// ICMP, SCTP, raw packets and so on.
    Other,
}

/// A stopped call's socket, as far as `/proc` shows it.
pub(super) struct CallerSocket<'a> {
    pub(super) call: &'a Notification,
    pub(super) carrier: Carrier,
    pub(super) domain: Domain,
}

impl<'a> CallerSocket<'a> {
    pub(super) fn of(call: &'a Notification) -> io::Result<Self> {
        let mut name = [0; 32];
        let length = rustix::fs::getxattr(call.socket_path(), "system.sockprotoname", &mut name)
            .map_err(|error| match error {
                Errno::NOENT => Errno::BADF,
                Errno::NODATA | Errno::NOTSUP => Errno::NOTSOCK,
                other => other,
            })?;
        let name = String::from_utf8_lossy(&name[..length]);
        let name = name.trim_end_matches('\0');
        let (name, domain) = match name.strip_suffix("v6") {
            Some(name) => (name, Domain::IPV6),
            None => (name, Domain::IPV4),
        };
        let carrier = match name {
            "TCP" | "MPTCP" => Carrier::Tcp,
            "UDP" => Carrier::Udp,
            _ => Carrier::Other,
        };
        Ok(Self {
            call,
            carrier,
            domain,
        })
    }

    /// A handle to the caller's own socket or, where that is refused, to a new one in its place.
    pub(super) fn take(&self) -> io::Result<Socket> {
        if let Ok(shared) = self.call.share_socket() {
            return Ok(shared.into());
        }
        let kind = match self.carrier {
            Carrier::Tcp => Type::STREAM,
            Carrier::Udp | Carrier::Other => Type::DGRAM,
        };
        let socket = Socket::new(self.domain, kind, None)?;
        self.call.replace_socket(socket.as_fd())?;
        Ok(socket)
    }
}

/// What identifies the socket that a link in `/proc` leads to.
pub(super) fn inode(link: &Path) -> io::Result<u64> {
    fs::metadata(link).map(|socket| socket.ino())
}
