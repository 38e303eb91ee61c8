//! The thread that answers each stopped call. While it waits for anything, the test waits too.

use std::net::SocketAddr;
use std::path::Path;
use std::{io, thread};

use replay_seccomp::{Address, Call, Filter, Notification};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use socket2::Socket;

use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, Carrier, reachable, resolve};
use super::tcp::Connections;
use super::udp::Datagrams;
use crate::broker::WeakBroker;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;

/// The sockets of daemons that would look names up for the test. Without them, libc uses DNS.
const NAME_SERVICES: [&str; 3] = [
    "nscd/socket",
    "resolve/io.systemd.Resolve",
    "avahi-daemon/socket",
];

/// All that decides on a call.
pub(super) struct Supervisor {
    broker: WeakBroker,
    own: OwnSockets,
    connections: Connections,
    datagrams: Datagrams,
}

impl Supervisor {
    pub(super) fn new(broker: WeakBroker, connections: Connections, datagrams: Datagrams) -> Self {
        Self {
            broker,
            own: OwnSockets::default(),
            connections,
            datagrams,
        }
    }

    /// Runs until no filtered thread is left, which may be after the test.
    pub(super) fn run(mut self, filter: &Filter) {
        while let Ok(Some(call)) = filter.receive() {
            match self.decide(&call) {
                Ok(Answer::Proceed) => call.proceed(),
                Ok(Answer::Return(value)) => call.answer(Ok(value)),
                Ok(Answer::ConnectByName(socket, endpoint)) => {
                    thread::spawn(move || call.answer(connect_by_name(&socket, &endpoint)));
                }
                Err(error) => call.answer(Err(error)),
            }
        }
    }

    fn decide(&mut self, call: &Notification) -> io::Result<Answer> {
        let arguments = call.call().inspect_err(|error| {
            if error.kind() == io::ErrorKind::PermissionDenied {
                self.block_process(call, "this system does not let us read its memory");
            }
        })?;
        match arguments {
            // If the socket can't be noted, the kernel has its own error for the caller.
            Call::Bind => drop(self.own.add(call)),
            Call::Listen => drop(self.own.add_listener(call)),
            Call::Connect(address) => return self.connect(call, address),
            Call::Send {
                addresses,
                opens_connection,
            } => {
                let addresses = addresses.into_iter().map(|address| match address {
                    Some(address) => self.on_the_network(address),
                    None => Ok(None),
                });
                let addresses: Vec<_> = addresses.collect::<io::Result<_>>()?;
                if opens_connection {
                    // As without TCP Fast Open, so the caller will connect.
                    return Err(Errno::OPNOTSUPP.into());
                }
                return self.send(call, &addresses);
            }
            Call::Receive { is_peek } => {
                let mut flags = RecvFlags::empty();
                flags.set(RecvFlags::PEEK, is_peek);
                return self.datagrams.receive(call, flags);
            }
            Call::Foreign => {
                self.block_process(call, "it is built for another architecture");
                return Err(Errno::NOSYS.into());
            }
        }
        Ok(Answer::Proceed)
    }

    fn connect(&mut self, call: &Notification, address: Address) -> io::Result<Answer> {
        let Some(address) = self.on_the_network(address)? else {
            return Ok(Answer::Proceed);
        };
        let caller = CallerSocket::of(call)?;
        match caller.carrier {
            Carrier::Tcp => self.connections.connect(&caller, address, &self.own),
            Carrier::Udp => {
                self.own.add(call)?;
                self.datagrams.connect(&caller, address, &mut self.own)
            }
            Carrier::Other => Err(self.block_packet(&address.ip())),
        }
    }

    fn send(
        &mut self,
        call: &Notification,
        addresses: &[Option<SocketAddr>],
    ) -> io::Result<Answer> {
        let Some(address) = addresses.iter().flatten().next() else {
            return Ok(Answer::Proceed);
        };
        let caller = CallerSocket::of(call)?;
        match caller.carrier {
            // TCP ignores the address of a send.
            Carrier::Tcp => Ok(Answer::Proceed),
            Carrier::Udp => {
                self.own.add(call)?;
                self.datagrams.send(&caller, addresses, &mut self.own)
            }
            Carrier::Other => Err(self.block_packet(&address.ip())),
        }
    }

    /// The IP address of a call, or `None` for one that stays on the machine. Refuses the rest.
    fn on_the_network(&self, address: Address) -> io::Result<Option<SocketAddr>> {
        match address {
            Address::Internet(address) => Ok(Some(address)),
            Address::Unix(path) if is_name_service(&path) => Err(Errno::NOENT.into()),
            Address::Unix(_) | Address::Kernel => Ok(None),
            Address::Other(family) => Err(self.block_packet(&format!("address family {family}"))),
        }
    }

    fn block_packet(&self, destination: &dyn std::fmt::Display) -> io::Error {
        block(&self.broker, destination, &Cause::Datagram);
        Errno::NETUNREACH.into()
    }

    fn block_process(&self, call: &Notification, reason: &str) {
        let process = format!("process {}", call.process().unwrap_or_default());
        block(&self.broker, &process, &Cause::Opaque(reason.into()));
    }
}

fn is_name_service(path: &Path) -> bool {
    NAME_SERVICES.iter().any(|socket| path.ends_with(socket))
}

fn connect_by_name(socket: &Socket, endpoint: &Endpoint) -> io::Result<usize> {
    let address = reachable(socket, resolve(endpoint)?)?;
    socket.connect(&address.into()).map(|()| 0)
}
