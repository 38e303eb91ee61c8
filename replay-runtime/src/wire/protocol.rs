//! What a socket protocol says of itself, and the two ways in which a stand-in for it starts.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use tokio::runtime::Handle;

use super::encryption::Encryption;
use super::identity::{self, Kind};
use super::real_server::{RealServer, RequestTls, Tls};
use super::stand_in::StandIn;
use super::url::Url;
use crate::broker::{Broker, WeakBroker};
use crate::cassette::Cassette;
use crate::exchange::{Error, ErrorKind};
use crate::host::lock;
use crate::net::Opened;
use crate::net::{Dialer, Endpoint, Listen, Stream, acknowledging};
use crate::values::placeholder::redacted;

/// Serves each connection to one stand-in.
pub(crate) type Service = Arc<dyn Fn(Stream) -> BoxFuture<'static, ()> + Send + Sync>;

/// Whether the first bytes of a connection are of a protocol. `None` if it takes more to tell.
type Recognize = fn(&[u8]) -> Option<bool>;

/// The index of each entry that can't be replayed, and why.
type FindFlaws = fn(&Cassette) -> Vec<(usize, String)>;

/// Who speaks first. `intercept` knows a protocol by what that side says.
#[derive(Clone, Copy)]
pub(crate) enum FirstSpeaker {
    Client(Recognize),
    Server {
        greeting: Recognize,
        /// Replay hears no greeting, and expects the protocol at these ports.
        ports: &'static [u16],
        /// Likewise, for a client that begins with TLS.
        tls_ports: &'static [u16],
    },
}

/// One socket protocol.
pub(crate) struct SocketProtocol {
    /// The `protocol` of its entries.
    pub(crate) name: &'static str,
    /// The schemes of its URLs, the usual one first.
    pub(crate) schemes: &'static [&'static str],
    pub(super) usual_port: u16,
    /// What follows the scheme in a typical URL, for the error about a bad one.
    pub(super) example: &'static str,
    pub(crate) first_speaker: FirstSpeaker,
    /// Set if a connection starts in plain text, and asks for TLS before anything else is said.
    pub(super) request_tls: Option<RequestTls>,
    /// Finds the real server. `None` if the URL does not have the form of `example`.
    pub(super) locate: fn(&Url) -> Result<Option<RealServer>, Error>,
    /// The URL of a stand-in at this address, given what the user has written for the real server.
    pub(super) own_url: fn(&Broker, &StandIn, &str, SocketAddr) -> Result<String, Error>,
    pub(super) service: fn(&Broker, Arc<StandIn>) -> Service,
    /// Set if `cargo cassette check` can tell a mistaken edit.
    pub(crate) flaws: Option<FindFlaws>,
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
        let mut stand_in = StandIn::new(
            broker,
            vec!["127.0.0.1".into(), "localhost".into()],
            server,
            real_server,
        );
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

    /// Starts a stand-in for clients that believe they have reached a server, and log in as they
    /// would there.
    fn intercept(&self, broker: &Broker, reached: Reached) -> Result<Service, Error> {
        let server = identity::of_endpoint(broker, self.kind(), &reached.endpoint);
        let real_server = reached.dialer.map(|dialer| RealServer {
            names: reached.names.clone(),
            tls: if reached.has_tls {
                Tls::Verified
            } else {
                Tls::Off
            },
            request_tls: self.request_tls,
            scheme: self.schemes[0].to_owned(),
            dialer,
            ..RealServer::at(reached.endpoint.clone())
        });
        let mut stand_in = StandIn::new(broker, reached.names, server, real_server);
        stand_in.is_intercepted = true;
        stand_in.has_tls = reached.has_tls;
        let is_turned_off = || self.has_tls_turned_off(&reached.endpoint);
        let label = stand_in.label(self.name);
        stand_in.encryption = Some(Encryption::new(broker, label, is_turned_off));
        stand_in.backlog.runs_on(Handle::current());
        Ok((self.service)(broker, Arc::new(stand_in)))
    }

    /// Whether it is the machine, and not the code, that does without TLS, as CI's URL may.
    fn has_tls_turned_off(&self, endpoint: &Endpoint) -> bool {
        let urls = identity::urls_at(self.kind(), endpoint);
        let mut servers = urls
            .filter(|url| self.schemes.contains(&&*url.scheme))
            .filter_map(|url| (self.locate)(&url).ok()?);
        matches!(endpoint, Endpoint::Unix(_)) || servers.any(|server| server.tls == Tls::Off)
    }

    fn prepare(
        &self,
        broker: &Broker,
        server: RealServer,
        scheme: &str,
    ) -> Result<RealServer, Error> {
        Ok(RealServer {
            dialer: Dialer::new(broker, &server.roots)?,
            request_tls: self.request_tls,
            scheme: scheme.to_owned(),
            ..server
        })
    }

    pub(crate) fn server_speaks_first(&self) -> bool {
        matches!(self.first_speaker, FirstSpeaker::Server { .. })
    }

    pub(super) fn kind(&self) -> Kind {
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

/// The server that an intercepted client has connected to.
pub(crate) struct Reached {
    pub(crate) endpoint: Endpoint,
    pub(crate) names: Vec<String>,
    /// The client has begun with TLS.
    pub(crate) has_tls: bool,
    /// Set if calls go live.
    pub(crate) dialer: Option<Dialer>,
}

/// A server, and the protocol and the TLS with which clients come to it.
struct Key {
    broker: WeakBroker,
    way: (&'static str, Endpoint, Vec<String>, bool),
}

/// The stand-in for each server that an intercepted test has connected to.
#[derive(Default)]
pub(crate) struct Intercepted(Mutex<Vec<(Key, Service, Opened)>>);

impl Intercepted {
    /// Gives the place for the connections that are already open to the real server too.
    pub(crate) fn service(
        &self,
        broker: &Broker,
        protocol: &SocketProtocol,
        reached: Reached,
    ) -> Result<(Service, Opened), Error> {
        let way = (
            protocol.name,
            reached.endpoint.clone(),
            reached.names.clone(),
            reached.has_tls,
        );
        let mut services = lock(&self.0);
        let known = services
            .iter()
            .find(|(key, ..)| key.way == way && broker.is(&key.broker));
        if let Some((_, service, opened)) = known {
            return Ok((service.clone(), opened.clone()));
        }
        let opened = reached
            .dialer
            .as_ref()
            .map(|own| own.opened.clone())
            .unwrap_or_default();
        let service = protocol.intercept(broker, reached)?;
        let broker = broker.downgrade();
        services.push((Key { broker, way }, service.clone(), opened.clone()));
        Ok((service, opened))
    }
}
