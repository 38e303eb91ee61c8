//! The test's UDP: DNS goes to the stub, and nothing else leaves the test.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use replay_seccomp::Notification;

use rustix::net::RecvFlags;
use socket2::Socket;

use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, inode};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::network::{
    DNS_PORT, LONGEST_DATAGRAM, Stub, Way, connect, local_address, reachable, resolve,
};

/// We can't see a resolver close its socket, so we hold only the latest ones.
const RESOLVERS_HELD: usize = 128;

/// Decides on each call with a UDP socket.
pub(super) struct Datagrams {
    stub: Arc<Stub>,
    resolvers: VecDeque<Resolver>,
}

/// A socket that talks DNS.
struct Resolver {
    inode: u64,
    socket: Socket,
    /// The name server that it thinks it has asked.
    server: SocketAddr,
}

impl Datagrams {
    pub(super) fn new(stub: Arc<Stub>) -> Self {
        Self {
            stub,
            resolvers: VecDeque::new(),
        }
    }

    pub(super) fn connect(
        &mut self,
        caller: &CallerSocket<'_>,
        address: SocketAddr,
        own: &mut OwnSockets,
    ) -> io::Result<Answer> {
        let endpoint = match self.way_to(address, own) {
            Way::AsAddressed => return Ok(Answer::Proceed),
            Way::ByName(endpoint) => {
                let socket = caller.take()?;
                return Ok(Answer::Later(Box::new(move |call| {
                    let connected = resolve(&endpoint).and_then(|real| connect(&socket, real));
                    call.answer(connected.map(|()| 0));
                })));
            }
            Way::Stub(endpoint) => endpoint,
        };
        let socket = caller.take()?;
        self.stub.connect(&socket, endpoint)?;
        if address.port() == DNS_PORT {
            self.hold(socket, address)?;
        }
        Ok(Answer::Return(0))
    }

    /// Unless all of a call's messages may go as they are, only the first is sent.
    pub(super) fn send(
        &mut self,
        caller: &CallerSocket<'_>,
        addresses: &[Option<SocketAddr>],
        own: &mut OwnSockets,
    ) -> io::Result<Answer> {
        let mut named = addresses.iter().flatten();
        if named.all(|&address| matches!(self.way_to(address, own), Way::AsAddressed)) {
            return Ok(Answer::Proceed);
        }
        let first = addresses[0].map(|address| (address, self.way_to(address, own)));
        let target = match first {
            None => None,
            Some((address, Way::AsAddressed)) => Some(address),
            Some((_, Way::ByName(endpoint))) => Some(resolve(&endpoint)?),
            Some((server, Way::Stub(endpoint))) if server.port() == DNS_PORT => {
                return self.ask_stub(caller, server, &endpoint);
            }
            Some((_, Way::Stub(endpoint))) => return Err(self.stub.refuse(&endpoint)),
        };
        let socket = self.socket_of(caller)?;
        let sent = caller.call.send_with(|payload| {
            let sent = match target {
                Some(target) => socket.send_to(payload, &reachable(&socket, target)?.into()),
                None => socket.send(payload),
            };
            sent.map(drop)
        });
        sent.map(Answer::Return)
    }

    /// Gives a resolver the stub's reply as its name server's. Many refuse one from elsewhere.
    pub(super) fn receive(&self, call: &Notification, flags: RecvFlags) -> io::Result<Answer> {
        let Some(resolver) = self.resolver_of(call) else {
            return Ok(Answer::Proceed);
        };
        let (socket, server) = (resolver.socket.try_clone()?, resolver.server);
        // The real name server may be slow, and the caller's socket says how long it will wait.
        Ok(Answer::Later(Box::new(move |call| {
            let mut reply = [0; LONGEST_DATAGRAM];
            let received = rustix::net::recv(&socket, &mut reply, flags).map_err(io::Error::from);
            let result = received.and_then(|(length, _)| call.deliver(&reply[..length], server));
            call.answer(result);
        })))
    }

    fn way_to(&self, address: SocketAddr, own: &mut OwnSockets) -> Way {
        self.stub.way_to(address, || own.receives_at(address))
    }
    fn ask_stub(
        &mut self,
        caller: &CallerSocket<'_>,
        server: SocketAddr,
        endpoint: &Endpoint,
    ) -> io::Result<Answer> {
        let socket = self.socket_of(caller)?;
        let unbound = local_address(&socket)?;
        if unbound.port() == 0 {
            socket.bind(&unbound.into())?;
        }
        let mut client = local_address(&socket)?;
        if client.ip().is_unspecified() {
            client.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        self.hold(socket, server)?;
        let sent = caller.call.send_with(|packet| {
            self.stub.take(packet, client, endpoint);
            Ok(())
        });
        sent.map(Answer::Return)
    }

    /// To replace a resolver's socket a second time would lose the replies that it holds.
    fn socket_of(&self, caller: &CallerSocket<'_>) -> io::Result<Socket> {
        match self.resolver_of(caller.call) {
            Some(resolver) => resolver.socket.try_clone(),
            None => caller.take(),
        }
    }

    fn resolver_of(&self, call: &Notification) -> Option<&Resolver> {
        if self.resolvers.is_empty() {
            return None;
        }
        let inode = inode(&call.socket_path()).ok()?;
        self.resolvers.iter().find(|held| held.inode == inode)
    }

    fn hold(&mut self, socket: Socket, server: SocketAddr) -> io::Result<()> {
        let inode = rustix::fs::fstat(&socket)?.st_ino;
        self.resolvers.retain(|held| held.inode != inode);
        self.resolvers.truncate(RESOLVERS_HELD - 1);
        self.resolvers.push_front(Resolver {
            inode,
            socket,
            server,
        });
        Ok(())
    }
}
