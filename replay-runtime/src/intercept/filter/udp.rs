//! The test's UDP: DNS goes to the stub, and nothing else leaves the test.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use replay_seccomp::Notification;
use rustix::io::Errno;
use rustix::net::RecvFlags;
use socket2::Socket;

use super::dns;
use super::names::{Names, passes_through};
use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, inode, local_address, reachable, resolve};
use super::stub::Stub;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::Rules;

/// We can't see a resolver close its socket, so we hold only the latest ones.
const RESOLVERS_HELD: usize = 128;

/// The size of a DNS packet without extensions, which the stub never exceeds.
const LONGEST_REPLY: usize = 512;

/// Decides on each call with a UDP socket.
pub(super) struct Datagrams {
    rules: Arc<Rules>,
    names: Arc<Names>,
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

/// Where a datagram goes.
enum Way {
    AsAddressed,
    ByName(Endpoint),
    Stub(Endpoint),
}

impl Datagrams {
    pub(super) fn new(rules: Arc<Rules>, names: Arc<Names>, stub: Arc<Stub>) -> Self {
        Self {
            rules,
            names,
            stub,
            resolvers: VecDeque::new(),
        }
    }

    /// Connecting is no fault, since code does it to learn its own address and sends nothing.
    pub(super) fn connect(
        &mut self,
        caller: &CallerSocket<'_>,
        address: SocketAddr,
        own: &mut OwnSockets,
    ) -> io::Result<Answer> {
        let endpoint = match self.way_to(address, own) {
            Way::AsAddressed => return Ok(Answer::Proceed),
            Way::ByName(endpoint) => return Ok(Answer::ConnectByName(caller.take()?, endpoint)),
            Way::Stub(endpoint) => endpoint,
        };
        let socket = caller.take()?;
        socket.connect(&reachable(&socket, self.stub.address)?.into())?;
        self.stub.expect(local_address(&socket)?.port(), endpoint);
        if address.port() == dns::PORT {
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
            Some((server, Way::Stub(endpoint))) if server.port() == dns::PORT => {
                return self.ask_stub(caller, server, &endpoint);
            }
            Some((_, Way::Stub(endpoint))) => {
                block(&self.rules.broker, &endpoint, &Cause::Datagram);
                return Err(Errno::NETUNREACH.into());
            }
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
        let mut reply = [0; LONGEST_REPLY];
        match rustix::net::recv(&resolver.socket, &mut reply, flags | RecvFlags::DONTWAIT) {
            Ok((length, _)) => {
                let delivered = call.deliver(&reply[..length], resolver.server);
                delivered.map(Answer::Return)
            }
            // The reply may come before the kernel looks, and would then have the stub's address.
            Err(Errno::AGAIN) if resolver.socket.nonblocking()? => Err(Errno::AGAIN.into()),
            Err(_) => Ok(Answer::Proceed),
        }
    }

    fn way_to(&self, address: SocketAddr, own: &mut OwnSockets) -> Way {
        let endpoint = self.names.endpoint(address);
        let is_name = endpoint.ip().is_none();
        // A name server on a host that passes through would give the test real addresses.
        let passes = endpoint.port != dns::PORT && passes_through(&self.rules, &endpoint);
        if passes && is_name {
            Way::ByName(endpoint)
        } else if passes || (!is_name && own.receives_at(address)) {
            Way::AsAddressed
        } else {
            Way::Stub(endpoint)
        }
    }

    /// The reply is in the caller's socket before its call returns.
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
