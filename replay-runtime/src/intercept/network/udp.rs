//! The UDP socket that takes the place of name servers, and of all other UDP destinations.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};

use rustix::io::Errno;
use socket2::Socket;
use tokio::runtime::Handle;

use super::addresses::{connect, local_address};
use super::dns;
use super::names::Names;
use crate::host::lock;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::scopes::Scopes;

/// No DNS query is longer, and of another datagram nothing is needed.
const LONGEST_QUERY: usize = 4096;

/// Where a datagram goes.
pub(in crate::intercept) enum Way {
    AsAddressed,
    ByName(Endpoint),
    Stub(Endpoint),
}

/// Answers DNS queries, and blocks every other datagram.
pub(in crate::intercept) struct Stub {
    socket: UdpSocket,
    address: SocketAddr,
    runtime: Handle,
    scopes: Arc<Scopes>,
    names: Arc<Names>,
    /// Where each socket that has been connected to the stub meant to send, by its port.
    clients: Mutex<HashMap<u16, Endpoint>>,
}

impl Stub {
    pub(super) fn start(
        runtime: &Handle,
        scopes: Arc<Scopes>,
        names: Arc<Names>,
    ) -> io::Result<Arc<Self>> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let _context = runtime.enter();
        let receiver = tokio::net::UdpSocket::from_std(socket.try_clone()?)?;
        let stub = Arc::new(Self {
            address: socket.local_addr()?,
            socket,
            runtime: runtime.clone(),
            scopes,
            names,
            clients: Mutex::default(),
        });
        runtime.spawn(stub.clone().serve(receiver));
        Ok(stub)
    }

    /// `is_own` says whether one of the test's sockets receives at `address`.
    pub(in crate::intercept) fn way_to(
        &self,
        address: SocketAddr,
        is_own: impl FnOnce() -> bool,
    ) -> Way {
        let endpoint = self.names.endpoint(address);
        let is_name = endpoint.ip().is_none();
        // A name server on a host that passes through would give the test real addresses.
        let passes = endpoint.port != dns::PORT && self.scopes.passes_through(&endpoint);
        if passes && is_name {
            Way::ByName(endpoint)
        } else if passes || (!is_name && is_own()) {
            Way::AsAddressed
        } else {
            Way::Stub(endpoint)
        }
    }

    /// Connecting is no fault, since code does it to learn its own address and sends nothing.
    pub(in crate::intercept) fn connect(
        &self,
        socket: &Socket,
        endpoint: Endpoint,
    ) -> io::Result<()> {
        connect(socket, self.address)?;
        lock(&self.clients).insert(local_address(socket)?.port(), endpoint);
        Ok(())
    }

    /// Fails the test, and gives the error for the sender.
    pub(in crate::intercept) fn refuse(&self, destination: &dyn std::fmt::Display) -> io::Error {
        block(&self.scopes.broker(), destination, &Cause::Datagram);
        Errno::NETUNREACH.into()
    }

    /// Takes a datagram that `client` meant for `endpoint`. Replay answers before this returns.
    pub(in crate::intercept) fn take(
        self: &Arc<Self>,
        packet: &[u8],
        client: SocketAddr,
        endpoint: &Endpoint,
    ) {
        if endpoint.port != dns::PORT {
            return drop(self.refuse(endpoint));
        }
        let (this, packet, server) = (self.clone(), packet.to_vec(), endpoint.clone());
        let answer = move || match this.names.answer(&packet, &server, dns::LONGEST_DATAGRAM) {
            // A resolver asks again if a reply is lost.
            Some(reply) => drop(this.socket.send_to(&reply, client)),
            None => drop(this.refuse(&server)),
        };
        if self.scopes.current().mode.goes_live() {
            self.runtime.spawn_blocking(answer);
        } else {
            answer();
        }
    }

    async fn serve(self: Arc<Self>, receiver: tokio::net::UdpSocket) {
        let mut buffer = vec![0; LONGEST_QUERY];
        while let Ok((length, client)) = receiver.recv_from(&mut buffer).await {
            let endpoint = lock(&self.clients).get(&client.port()).cloned();
            if let Some(endpoint) = endpoint {
                self.take(&buffer[..length], client, &endpoint);
            }
        }
    }
}
