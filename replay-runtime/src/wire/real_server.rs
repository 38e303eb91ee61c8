//! The way to the real server, and how much TLS it needs.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;

use crate::broker::Broker;
use crate::exchange::{Error, Request};
use crate::net::handshake::Handshake;
use crate::net::{Dialer, Endpoint, Offer, Stream, tls};

/// Asks a server to go from plain text to TLS, and says whether it will.
pub(super) type RequestTls = fn(&mut Stream) -> BoxFuture<'_, io::Result<bool>>;

/// How much TLS a connection needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tls {
    Off,
    /// If the server can be asked for it and has it, with any certificate.
    Preferred,
    /// Always, with any certificate.
    Required,
    /// Always, with a trusted certificate for the server's name.
    Verified,
}

/// A real server, and what its URL says about logging in to it.
#[derive(Clone)]
pub(crate) struct RealServer {
    pub(super) endpoint: Endpoint,
    /// Its certificate must have one of these names.
    pub(super) names: Vec<String>,
    pub(super) tls: Tls,
    /// More certificates to trust, in PEM form.
    pub(super) roots: Vec<String>,
    pub(super) user: Option<String>,
    /// Without one, the client's own is used.
    pub(super) password: Option<Bytes>,
    /// What else the protocol sends as it logs in.
    pub(super) parameters: BTreeMap<String, String>,
    pub(super) scheme: String,
    pub(super) request_tls: Option<RequestTls>,
    pub(super) dialer: Dialer,
    /// Keeps a connection in the dialer for as long as its client may need it.
    pub(super) offer: Option<Arc<Offer>>,
}

impl RealServer {
    /// A server of which nothing more is known.
    pub(super) fn at(endpoint: Endpoint) -> Self {
        let (name, tls) = match &endpoint {
            Endpoint::Tcp { host, .. } => (host.clone(), Tls::Preferred),
            Endpoint::Unix(_) => ("localhost".into(), Tls::Off),
        };
        Self {
            endpoint,
            names: vec![name],
            tls,
            roots: Vec::new(),
            user: None,
            password: None,
            parameters: BTreeMap::new(),
            scheme: String::new(),
            request_tls: None,
            dialer: Dialer::default(),
            offer: None,
        }
    }

    /// Opens a connection, and says whether the server agrees to TLS on it.
    pub(super) async fn ask_for_tls(&self) -> io::Result<(Stream, bool)> {
        let mut stream = self.dialer.open(&self.endpoint).await?;
        let has_tls = match self.request_tls {
            Some(request_tls) => request_tls(&mut stream).await?,
            None => false,
        };
        Ok((stream, has_tls))
    }

    pub(super) async fn connect(&self) -> io::Result<Stream> {
        if let Some(secured) = self.dialer.opened.take(None) {
            return Ok(secured);
        }
        let mut stream = self.dialer.open(&self.endpoint).await?;
        let has_tls = match (self.tls, self.request_tls) {
            (Tls::Off, _) | (Tls::Preferred, None) => false,
            (Tls::Preferred, _) if tls::provider().is_err() => false,
            (_, Some(request_tls)) => request_tls(&mut stream).await?,
            (_, None) => true,
        };
        match (self.tls, has_tls) {
            (Tls::Off | Tls::Preferred, false) => Ok(stream),
            (_, false) => Err(io::Error::other("it has no TLS, which is required")),
            (_, true) => self.secure(stream).await,
        }
    }

    /// Starts TLS on a connection whose server expects it.
    pub(super) async fn secure(&self, stream: Stream) -> io::Result<Stream> {
        let mut dialer = self.dialer.clone();
        dialer.accepts_any_certificate |= self.tls != Tls::Verified;
        Handshake::new(&dialer, &self.names, Vec::new())?
            .run(stream)
            .await
    }

    /// Whether to ask for TLS, where a server says in its greeting whether it has any.
    pub(super) fn wants_tls(&self, is_offered: bool) -> io::Result<bool> {
        match self.tls {
            Tls::Off => Ok(false),
            Tls::Preferred => Ok(is_offered && tls::provider().is_ok()),
            _ if is_offered => Ok(true),
            _ => Err(io::Error::other("it has no TLS, which is required")),
        }
    }

    /// Refuses a part of a login that holds a secret which is bound to another origin.
    pub(super) fn admit_login(&self, broker: &Broker, part: &[u8]) -> Result<(), Error> {
        let mut origin = format!("{}://{}", self.scheme, self.names[0]);
        if let Endpoint::Tcp { port, .. } = self.endpoint {
            origin += &format!(":{port}");
        }
        let login = Request::new("login", "to", origin).with_body(part.to_vec());
        broker.admit_secrets(&login)
    }
}
