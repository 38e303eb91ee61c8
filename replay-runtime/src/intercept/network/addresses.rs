//! Socket addresses, and the sockets that can reach them.

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};

use rustix::io::Errno;
use socket2::Socket;

use crate::intercept::endpoint::Endpoint;
use crate::syntax::url::is_loopback_ip;

pub(in crate::intercept) fn local_address(socket: &Socket) -> io::Result<SocketAddr> {
    let address = socket.local_addr()?.as_socket();
    address.ok_or_else(|| Errno::AFNOSUPPORT.into())
}

/// `address` in the form in which `socket` can reach it.
pub(in crate::intercept) fn reachable(
    socket: &Socket,
    address: SocketAddr,
) -> io::Result<SocketAddr> {
    match address.ip() {
        IpAddr::V4(ip) if socket.local_addr()?.is_ipv6() => {
            // It fails for a bound socket, which most often takes IPv4 already.
            let _ = socket.set_only_v6(false);
            Ok(SocketAddr::new(ip.to_ipv6_mapped().into(), address.port()))
        }
        _ => Ok(address),
    }
}

/// Does what the caller's own `connect` would, so it may give `EINPROGRESS`.
pub(in crate::intercept) fn connect(socket: &Socket, address: SocketAddr) -> io::Result<()> {
    socket.connect(&reachable(socket, address)?.into())
}

/// The real address of a name that passes through. Its client was told of an IPv4 one.
pub(in crate::intercept) fn resolve(endpoint: &Endpoint) -> io::Result<SocketAddr> {
    let addresses = (&*endpoint.host, endpoint.port).to_socket_addrs();
    let address = addresses.into_iter().flatten().find(SocketAddr::is_ipv4);
    address.ok_or_else(|| Errno::HOSTUNREACH.into())
}

/// Whether a socket that is bound to `bound` gets what is sent to `address`.
pub(in crate::intercept) fn covers(bound: SocketAddr, address: SocketAddr) -> bool {
    let own = bound.ip().to_canonical();
    let asked = address.ip().to_canonical();
    if bound.port() != address.port() {
        return false;
    }
    if own.is_unspecified() {
        // `[::]` takes IPv4 too.
        return (own.is_ipv6() || asked.is_ipv4()) && is_local(asked);
    }
    own == asked || (asked.is_unspecified() && own.is_loopback())
}

fn is_local(ip: IpAddr) -> bool {
    is_loopback_ip(ip) || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok())
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_wildcard_covers_loopback_in_its_own_family() {
        let covers = |bound: &str, to: &str| covers(bound.parse().unwrap(), to.parse().unwrap());
        assert!(covers("0.0.0.0:80", "127.0.0.2:80"));
        assert!(covers("[::]:80", "127.0.0.1:80"));
        assert!(covers("127.0.0.1:80", "[::ffff:127.0.0.1]:80"));
        assert!(!covers("0.0.0.0:80", "[::1]:80"));
        assert!(!covers("127.0.0.1:80", "127.0.0.2:80"));
        assert!(!covers("127.0.0.1:80", "127.0.0.1:81"));
    }
}
