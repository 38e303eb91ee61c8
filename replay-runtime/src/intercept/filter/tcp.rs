//! Leading the test's TCP connections to our listener.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use rustix::io::Errno;
use socket2::Socket;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::Mutex;

use super::dns;
use super::names::{Names, passes_through};
use super::own::OwnSockets;
use super::socket::{Answer, CallerSocket, local_address, reachable};
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::{Admission, Expectation, Owner, Rules};
use crate::intercept::traffic::Dispatcher;
use crate::net::acknowledging;

/// The supervisor's side: decides on each `connect`.
pub(super) struct Connections {
    rules: Arc<Rules>,
    names: Arc<Names>,
    arrivals: Arc<Arrivals>,
}

/// The listener's side: knows where each connection was meant to go.
pub(super) struct Arrivals {
    listener: SocketAddr,
    /// By the port that each comes from.
    expected: Mutex<HashMap<u16, (Endpoint, Expectation)>>,
    names: Arc<Names>,
    dispatcher: Arc<Dispatcher>,
}

impl Connections {
    pub(super) fn new(rules: Arc<Rules>, names: Arc<Names>, arrivals: Arc<Arrivals>) -> Self {
        Self {
            rules,
            names,
            arrivals,
        }
    }

    pub(super) fn connect(
        &self,
        caller: &CallerSocket<'_>,
        address: SocketAddr,
        own: &OwnSockets,
    ) -> io::Result<Answer> {
        // The caller sleeps meanwhile, and must not be taken to be idle.
        if let Some(broker) = self.rules.broker.upgrade() {
            broker.see_thread();
        }
        let endpoint = self.names.endpoint(address);
        match self.admit(&endpoint, address, own) {
            Admission::Pass if endpoint.ip().is_some() => Ok(Answer::Proceed),
            Admission::Pass => Ok(Answer::ConnectByName(caller.take()?, endpoint)),
            Admission::Refuse => Err(Errno::CONNREFUSED.into()),
            Admission::Serve(expectation) => {
                let socket = caller.take()?;
                self.arrivals.connect(&socket, endpoint, expectation)?;
                Ok(Answer::Return(0))
            }
        }
    }

    fn admit(&self, endpoint: &Endpoint, address: SocketAddr, own: &OwnSockets) -> Admission {
        let serve = Admission::Serve(Expectation::Anything);
        if passes_through(&self.rules, endpoint) {
            return Admission::Pass;
        }
        let port = endpoint.port;
        if port == 0 {
            return Admission::Refuse;
        }
        let may_be_own = endpoint.ip().is_some() && own.may_listen_on(port);
        let is_service =
            !endpoint.is_loopback() || port == dns::PORT || self.rules.is_recorded(endpoint);
        if is_service && !may_be_own {
            return serve;
        }
        match own.owner_of(address) {
            Owner::Test => self.rules.admit_loopback(endpoint, Owner::Test),
            _ if !endpoint.is_loopback() => serve,
            // The test has picked this port for a server that has yet to start.
            Owner::Nobody if own.has_listened_on(port) => {
                self.rules.note_port(port, false);
                Admission::Refuse
            }
            owner => self.rules.admit_loopback(endpoint, owner),
        }
    }
}

impl Arrivals {
    pub(super) fn new(
        listener: SocketAddr,
        names: Arc<Names>,
        dispatcher: Arc<Dispatcher>,
    ) -> Self {
        Self {
            listener,
            expected: Mutex::default(),
            names,
            dispatcher,
        }
    }

    /// Gives the error that the caller's own `connect` would, such as `EINPROGRESS`.
    fn connect(
        &self,
        socket: &Socket,
        endpoint: Endpoint,
        expectation: Expectation,
    ) -> io::Result<()> {
        // Some clients call `connect` again to learn how the first call has ended.
        let is_new = socket.peer_addr().is_err();
        // The port is known only afterwards, and the listener must not look before then.
        let mut expected = self.expected.blocking_lock();
        let result = socket.connect(&reachable(socket, self.listener)?.into());
        if is_new {
            expected.insert(local_address(socket)?.port(), (endpoint, expectation));
        }
        result
    }

    /// A connection that the supervisor did not make is closed.
    pub(super) async fn serve(self: Arc<Self>, stream: TcpStream) {
        let Ok(peer) = stream.peer_addr() else {
            return;
        };
        let Some((endpoint, expectation)) = self.expected.lock().await.remove(&peer.port()) else {
            return;
        };
        if endpoint.port == dns::PORT {
            // It ends in an error when the client leaves.
            let _ = self.answer_queries(stream).await;
        } else {
            let dispatcher = self.dispatcher.clone();
            dispatcher
                .serve(acknowledging(stream), endpoint, expectation)
                .await;
        }
    }

    /// Over TCP, each DNS packet has its length in front.
    async fn answer_queries(&self, mut stream: TcpStream) -> io::Result<()> {
        loop {
            let mut packet = vec![0; stream.read_u16().await?.into()];
            stream.read_exact(&mut packet).await?;
            let reply = self.names.answer(&packet, &self.dispatcher.rules.broker);
            let reply = reply.ok_or(io::ErrorKind::InvalidData)?;
            let length = (reply.len() as u16).to_be_bytes();
            stream.write_all(&[&length[..], &reply].concat()).await?;
        }
    }
}
