//! What a socket protocol says of itself, and the two ways in which a stand-in for it starts.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::BoxFuture;
use tokio::runtime::Handle;

use super::identity::{self, Kind};
use super::real_server::{RealServer, RequestTls, Tls};
use super::stand_in::StandIn;
use super::url::Url;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::net::{Dialer, Endpoint, Listen, Stream, acknowledging};
use crate::values::placeholder::redacted;

/// Serves each connection to one stand-in.
pub(crate) type Service = Arc<dyn Fn(Stream) -> BoxFuture<'static, ()> + Send + Sync>;

/// Whether a client's first bytes are of a protocol. `None` if it takes more to tell.
type Recognize = fn(&[u8]) -> Option<bool>;

/// One socket protocol.
pub(crate) struct SocketProtocol {
    /// The `protocol` of its entries.
    pub(crate) name: &'static str,
    /// The schemes of its URLs, the usual one first.
    pub(crate) schemes: &'static [&'static str],
    pub(super) usual_port: u16,
    /// What follows the scheme in a typical URL, for the error about a bad one.
    pub(super) example: &'static str,
    /// Set if the client speaks first. `intercept` knows a protocol only by that.
    pub(crate) opening: Option<Recognize>,
    /// Set if a connection starts in plain text, and asks for TLS.
    pub(super) request_tls: Option<RequestTls>,
    /// Finds the real server. `None` if the URL does not have the form of `example`.
    pub(super) locate: fn(&Url) -> Result<Option<RealServer>, Error>,
    /// The URL of a stand-in at this address, given what the user has written for the real server.
    pub(super) own_url: fn(&Broker, &StandIn, &str, SocketAddr) -> Result<String, Error>,
    pub(super) service: fn(&Broker, Arc<StandIn>) -> Service,
}

impl SocketProtocol {
    /// Starts a stand-in on loopback for the server at `upstream_url`, and gives its own URL.
    pub(crate) fn listen(&self, listen: Listen, upstream_url: &str) -> Result<String, Error> {
        let listening = listen.bind()?;
        let broker = &listening.broker;
        let is_unknown = upstream_url.is_empty()
            || upstream_url.ends_with("://")
            || redacted::is_plain(upstream_url.as_bytes());
        let mut url = None;
        let mut real_server = None;
        if broker.goes_live() || !is_unknown {
            let parsed =
                Url::parse(upstream_url).filter(|url| self.schemes.contains(&&*url.scheme));
            let url = url.insert(parsed.ok_or_else(|| self.bad_url())?);
            if broker.goes_live() {
                let mut located = (self.locate)(url)?.ok_or_else(|| self.bad_url())?;
                located.roots.extend(listening.extra_roots);
                real_server = Some(self.prepare(broker, located, &url.scheme)?);
            }
        }
        let server = identity::of_url(broker, self.kind(), upstream_url, url.as_ref());
        let mut stand_in = StandIn::new(broker, "127.0.0.1", server, real_server);
        stand_in.url = url;
        stand_in.observer = listening.observer;
        let own_url = (self.own_url)(
            broker,
            &stand_in,
            upstream_url,
            listening.listener.address(),
        )?;
        let backlog = stand_in.backlog.clone();
        let service = (self.service)(broker, Arc::new(stand_in));
        let serve = move |stream| service(acknowledging(stream));
        backlog.runs_on(listening.listener.serve(broker, serve)?);
        Ok(own_url)
    }

    /// Starts a stand-in for clients that believe they have reached `endpoint`, and log in as they
    /// would there.
    fn intercept(&self, broker: &Broker, (_, endpoint, tls_name): &Key) -> Result<Service, Error> {
        let mut real_server = RealServer::at(endpoint.clone());
        real_server.tls = Tls::Off;
        if let Some(name) = tls_name {
            real_server.name.clone_from(name);
            real_server.tls = Tls::Verified;
        }
        let host = real_server.name.clone();
        let prepare = || self.prepare(broker, real_server, self.schemes[0]);
        let server = identity::of_endpoint(broker, self.kind(), endpoint);
        let mut stand_in = StandIn::new(
            broker,
            &host,
            server,
            broker.goes_live().then(prepare).transpose()?,
        );
        stand_in.is_intercepted = true;
        stand_in.backlog.runs_on(Handle::current());
        Ok((self.service)(broker, Arc::new(stand_in)))
    }

    fn prepare(
        &self,
        broker: &Broker,
        server: RealServer,
        scheme: &str,
    ) -> Result<RealServer, Error> {
        Ok(RealServer {
            dialer: Arc::new(Dialer::new(broker, &server.roots)?),
            request_tls: self.request_tls,
            scheme: scheme.to_owned(),
            ..server
        })
    }

    fn kind(&self) -> Kind {
        Kind {
            name: self.name,
            usual_port: self.usual_port,
        }
    }

    /// The URL is not repeated, as it may hold a password.
    fn bad_url(&self) -> Error {
        let report = format!(
            "the server's URL must look like {}://{}. In a password, write / as %2F and ? as %3F",
            self.schemes[0], self.example
        );
        Error::new(ErrorKind::Settings, report)
    }
}

/// A protocol's name, a server, and the name that the client's TLS asked for, if it began with TLS.
type Key = (&'static str, Endpoint, Option<String>);

/// The stand-in for each server that an intercepted test has connected to.
#[derive(Default)]
pub(crate) struct Intercepted(Mutex<HashMap<Key, Service>>);

impl Intercepted {
    pub(crate) fn service(
        &self,
        broker: &Broker,
        protocol: &SocketProtocol,
        endpoint: Endpoint,
        tls_name: Option<String>,
    ) -> Result<Service, Error> {
        let key = (protocol.name, endpoint, tls_name);
        let mut services = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(service) = services.get(&key) {
            return Ok(service.clone());
        }
        let service = protocol.intercept(broker, &key)?;
        Ok(services.entry(key).or_insert(service).clone())
    }
}
