//! Answering a client that asks to go from plain text to TLS.
//!
//! Under `intercept`, only the client knows whether it insists on TLS, and on a trusted
//! certificate. So it is shown what the real server has: no TLS, a certificate that it does not
//! trust, or one that it does. It then goes on or gives up, as it would have there.

use std::io;
use std::sync::Arc;

use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::rustls::server::Acceptor;

use super::call;
use super::real_server::{RealServer, Tls};
use super::stand_in::StandIn;
use crate::exchange::{Request, Response};
use crate::net::{Authority, Stream};

/// The action of the entry that says what a server lacks. One with trusted TLS has no entry.
const ACTION: &str = "TLS";
const ABSENT: &str = "none";
const UNTRUSTED: &str = "untrusted";

/// One connection's way to TLS, and to the real server.
pub(super) struct StartTls<'a> {
    stand_in: &'a StandIn,
    protocol: &'static str,
    /// With as much TLS as the client has been shown. Replay has none.
    pub(super) real_server: Option<RealServer>,
}

impl<'a> StartTls<'a> {
    pub(super) fn new(stand_in: &'a StandIn, protocol: &'static str) -> Self {
        let real_server = stand_in.real_server.clone();
        Self {
            stand_in,
            protocol,
            real_server,
        }
    }

    /// Whether to agree to TLS. Without a TLS provider there is no certificate.
    pub(super) async fn is_offered(&mut self) -> bool {
        let is_absent = match self.intercepted_server() {
            Some(server) => server.has_tls().await.is_ok_and(|has_tls| !has_tls),
            None => self.is_recorded_as(ABSENT),
        };
        if is_absent {
            self.record(ABSENT);
        }
        !is_absent && Authority::get().is_ok()
    }

    /// Ends the client's TLS. `alpn` is the protocol's name there, if it has one.
    pub(super) async fn accept(&mut self, stream: Stream, alpn: &[&str]) -> io::Result<Stream> {
        let start = LazyConfigAcceptor::new(Acceptor::default(), stream).await?;
        let hello = start.client_hello();
        let name = hello
            .server_name()
            .unwrap_or(&self.stand_in.host)
            .to_owned();
        let is_untrusted = match self.intercepted_server() {
            Some(server) => {
                server.name.clone_from(&name);
                server.tls = Tls::Verified;
                let is_untrusted = server
                    .connect()
                    .await
                    .is_err_and(|error| is_distrust(&error));
                if is_untrusted {
                    server.tls = Tls::Required;
                }
                is_untrusted
            }
            None => self.is_recorded_as(UNTRUSTED),
        };
        let authority = if is_untrusted {
            self.record(UNTRUSTED);
            Authority::untrusted()
        } else {
            Authority::get()
        };
        let config = authority.and_then(|authority| authority.impersonate(&name));
        let mut config = Arc::unwrap_or_clone(config.map_err(io::Error::other)?);
        config.alpn_protocols = alpn.iter().map(|name| name.as_bytes().to_vec()).collect();
        Ok(Box::new(start.into_stream(Arc::new(config)).await?))
    }

    /// A server that was given by its URL has the TLS that the URL asks for.
    fn intercepted_server(&mut self) -> Option<&mut RealServer> {
        self.real_server
            .as_mut()
            .filter(|_| self.stand_in.is_intercepted)
    }

    fn request(&self) -> Request {
        self.stand_in
            .labelled(Request::new(self.protocol, ACTION, ""))
    }

    fn record(&self, lack: &'static str) {
        if let Ok(broker) = self.stand_in.broker() {
            // An error has been noted as a fault.
            let _ = call::store_once(&broker, &self.request(), Response::new().with_chunk(lack));
        }
    }

    fn is_recorded_as(&self, lack: &str) -> bool {
        let broker = self
            .stand_in
            .broker()
            .ok()
            .filter(|_| self.stand_in.is_intercepted);
        let recorded = broker.and_then(|broker| broker.peek(&self.request()));
        recorded.is_some_and(|response| response.body() == lack)
    }
}

fn is_distrust(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(
        cause,
        Some(tokio_rustls::rustls::Error::InvalidCertificate(_))
    )
}
