//! The UDP socket that takes the place of name servers, and of all other UDP destinations.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::runtime::Handle;

use super::dns;
use super::names::Names;
use crate::broker::WeakBroker;
use crate::intercept::blocked::{Cause, block};
use crate::intercept::endpoint::Endpoint;

/// No DNS query is longer, and of another datagram nothing is needed.
const LONGEST_QUERY: usize = 4096;

/// Answers DNS queries, and blocks every other datagram.
pub(super) struct Stub {
    socket: UdpSocket,
    pub(super) address: SocketAddr,
    broker: WeakBroker,
    names: Arc<Names>,
    /// Where each socket that has been connected to the stub meant to send, by its port.
    clients: Mutex<HashMap<u16, Endpoint>>,
}

impl Stub {
    pub(super) fn start(
        runtime: &Handle,
        broker: WeakBroker,
        names: Arc<Names>,
    ) -> io::Result<Arc<Self>> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let _context = runtime.enter();
        let receiver = tokio::net::UdpSocket::from_std(socket.try_clone()?)?;
        let stub = Arc::new(Self {
            address: socket.local_addr()?,
            socket,
            broker,
            names,
            clients: Mutex::default(),
        });
        runtime.spawn(stub.clone().serve(receiver));
        Ok(stub)
    }

    pub(super) fn expect(&self, port: u16, endpoint: Endpoint) {
        self.clients().insert(port, endpoint);
    }

    /// Takes a datagram that `client` meant for `endpoint`.
    pub(super) fn take(&self, packet: &[u8], client: SocketAddr, endpoint: &Endpoint) {
        let is_dns = endpoint.port == dns::PORT;
        let reply = is_dns.then(|| self.names.answer(packet, &self.broker));
        match reply.flatten() {
            // A resolver asks again if a reply is lost.
            Some(reply) => drop(self.socket.send_to(&reply, client)),
            None => block(&self.broker, endpoint, &Cause::Datagram),
        }
    }

    async fn serve(self: Arc<Self>, receiver: tokio::net::UdpSocket) {
        let mut buffer = vec![0; LONGEST_QUERY];
        while let Ok((length, client)) = receiver.recv_from(&mut buffer).await {
            let endpoint = self.clients().get(&client.port()).cloned();
            if let Some(endpoint) = endpoint {
                self.take(&buffer[..length], client, &endpoint);
            }
        }
    }

    fn clients(&self) -> MutexGuard<'_, HashMap<u16, Endpoint>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
