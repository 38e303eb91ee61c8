//! The network as the test's process sees it. The filter and the hooks both bring their calls here.
//!
//! | Part | Job |
//! |---|---|
//! | `names`, `dns` | Gives each host name an address of its own, and answers other queries |
//! | `tcp`, `stall` | Leads a connection to our listener, or fails it as the real server did |
//! | `unix` | The same for a Unix socket |
//! | `udp` | Takes the place of name servers, and blocks other datagrams |

mod dns;
mod names;
mod stall;
mod tcp;
mod udp;
mod unix;

use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::Arc;

use rustix::io::Errno;
use socket2::Socket;
use tokio::runtime::Handle;

#[cfg(target_os = "linux")]
pub(super) use self::dns::{LONGEST_DATAGRAM, PORT as DNS_PORT};
pub(super) use self::names::Names;
pub(super) use self::tcp::{Connections, OwnPorts, Plan};
pub(super) use self::udp::{Stub, Way};
pub(super) use self::unix::UnixSockets;
use super::endpoint::Endpoint;
use super::scopes::Scopes;
use super::traffic::Dispatcher;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::Listener;
use crate::syntax::url::is_loopback_ip;

/// All that decides on a call.
#[derive(Clone)]
pub(super) struct Network {
    pub(super) scopes: Arc<Scopes>,
    pub(super) names: Arc<Names>,
    pub(super) tcp: Arc<Connections>,
    pub(super) udp: Arc<Stub>,
    pub(super) unix: Arc<UnixSockets>,
    /// The runtime of our listener.
    pub(super) runtime: Handle,
}

impl Network {
    pub(super) fn start(broker: &Broker, dispatcher: &Arc<Dispatcher>) -> Result<Self, Error> {
        let names = Arc::new(Names::new(dispatcher.scopes.clone()));
        let listener = Listener::bind(0)?;
        let tcp = Connections::new(listener.address(), names.clone(), dispatcher.clone());
        let serving = tcp.clone();
        let runtime = listener.serve(broker, move |stream| serving.clone().serve(stream))?;
        tcp.runs_on(runtime.clone());
        let udp =
            Stub::start(&runtime, dispatcher.scopes.clone(), names.clone()).map_err(|error| {
                let report = format!("`intercept` can't start its name server: {error}");
                Error::new(ErrorKind::Io, report)
            })?;
        let unix = Arc::new(UnixSockets::new(dispatcher.clone(), runtime.clone()));
        Ok(Self {
            scopes: dispatcher.scopes.clone(),
            names,
            tcp,
            udp,
            unix,
            runtime,
        })
    }
}

pub(super) fn local_address(socket: &Socket) -> io::Result<SocketAddr> {
    let address = socket.local_addr()?.as_socket();
    address.ok_or_else(|| Errno::AFNOSUPPORT.into())
}

/// `address` in the form in which `socket` can reach it.
pub(super) fn reachable(socket: &Socket, address: SocketAddr) -> io::Result<SocketAddr> {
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
pub(super) fn connect(socket: &Socket, address: SocketAddr) -> io::Result<()> {
    socket.connect(&reachable(socket, address)?.into())
}

/// The real address of a name that passes through. Its client was told of an IPv4 one.
pub(super) fn resolve(endpoint: &Endpoint) -> io::Result<SocketAddr> {
    let addresses = (&*endpoint.host, endpoint.port).to_socket_addrs();
    let address = addresses.into_iter().flatten().find(SocketAddr::is_ipv4);
    address.ok_or_else(|| Errno::HOSTUNREACH.into())
}

/// Whether a socket that is bound to `bound` gets what is sent to `address`.
pub(super) fn covers(bound: SocketAddr, address: SocketAddr) -> bool {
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
