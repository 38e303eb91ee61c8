//! The socket of a stopped call, and what may be done with the call.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use replay_seccomp::Notification;
use rustix::io::Errno;
use socket2::{Domain, Socket, Type};

use crate::intercept::endpoint::Endpoint;

/// How a stopped call goes on, unless it fails.
pub(super) enum Answer {
    /// The kernel carries it out as it is.
    Proceed,
    /// It has been carried out, with this result.
    Return(usize),
    /// Its socket is to be connected to the real address of a name.
    ConnectByName(Socket, Endpoint),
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

pub(super) fn local_address(socket: &Socket) -> io::Result<SocketAddr> {
    let address = socket.local_addr()?.as_socket();
    address.ok_or_else(|| Errno::AFNOSUPPORT.into())
}

/// `address` in the form in which `socket` can reach it.
pub(super) fn reachable(socket: &Socket, address: SocketAddr) -> io::Result<SocketAddr> {
    match address.ip() {
        IpAddr::V4(ip) if socket.domain()? == Domain::IPV6 => {
            // It fails for a bound socket, which most often takes IPv4 already.
            let _ = socket.set_only_v6(false);
            Ok(SocketAddr::new(ip.to_ipv6_mapped().into(), address.port()))
        }
        _ => Ok(address),
    }
}

/// The real address of a name that passes through. Its client was told of an IPv4 one.
pub(super) fn resolve(endpoint: &Endpoint) -> io::Result<SocketAddr> {
    let addresses = (&*endpoint.host, endpoint.port).to_socket_addrs();
    let address = addresses.into_iter().flatten().find(SocketAddr::is_ipv4);
    address.ok_or_else(|| Errno::HOSTUNREACH.into())
}
