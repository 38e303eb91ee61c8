//! The thread that answers each stopped call. While it waits for anything, the test waits too.

use std::net::SocketAddr;
use std::{io, thread};

use replay_seccomp::{Address, Call, Filter, Notification};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use socket2::{Domain, Socket};

use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, Carrier, reachable, resolve};
use super::tcp::Connections;
use super::udp::Datagrams;
use super::unix::UnixSockets;
use crate::broker::WeakBroker;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;

/// All that decides on a call.
pub(super) struct Supervisor {
    broker: WeakBroker,
    own: OwnSockets,
    connections: Connections,
    datagrams: Datagrams,
    unix: UnixSockets,
}

impl Supervisor {
    pub(super) fn new(
        broker: WeakBroker,
        connections: Connections,
        datagrams: Datagrams,
        unix: UnixSockets,
    ) -> Self {
        Self {
            broker,
            own: OwnSockets::default(),
            connections,
            datagrams,
            unix,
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
            Call::Bind(Address::Unix(path)) => drop(self.unix.bind(call, &path)),
            Call::Bind(_) => drop(self.own.add(call)),
            Call::Listen => drop(self.own.add_listener(call)),
            Call::Connect(Address::Unix(path)) => return self.unix.connect(call, &path),
            Call::Connect(Address::Unspecified(_)) => {}
            Call::Connect(address) => return self.connect(call, address),
            Call::Send {
                addresses,
                opens_connection,
            } => {
                let addresses = addresses.into_iter().map(|address| match address {
                    Some(address) => self.on_the_network(call, address),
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
        let Some(address) = self.on_the_network(call, address)? else {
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
    fn on_the_network(
        &self,
        call: &Notification,
        address: Address,
    ) -> io::Result<Option<SocketAddr>> {
        match address {
            Address::Internet(address) => Ok(Some(address)),
            Address::Unspecified(address) => {
                let caller = CallerSocket::of(call)?;
                // UDP over IPv6 takes it for no address.
                let is_ignored = caller.carrier == Carrier::Udp && caller.domain == Domain::IPV6;
                Ok((!is_ignored).then_some(address))
            }
            Address::Unix(path) => self.unix.send(call, &path).map(|()| None),
            Address::Kernel => Ok(None),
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

fn connect_by_name(socket: &Socket, endpoint: &Endpoint) -> io::Result<usize> {
    let address = reachable(socket, resolve(endpoint)?)?;
    socket.connect(&address.into()).map(|()| 0)
}
