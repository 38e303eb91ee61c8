//! The adapter for clients that take a URL.

use super::caller::store_once;
use super::service::Service;
use super::upstream::RealServer;
use super::url::{Address, Url};
use crate::broker::Broker;
use crate::exchange::{Error, Request};
use crate::net::{Dialer, Listen};
use crate::protocol::redis::{NAME, URL_OPTIONS};
use crate::values::placeholder::redacted;

/// A loopback server that stands in for one Redis server.
///
/// ```
/// # use replay_runtime::secret;
/// # fn test() -> Result<(), replay_runtime::Error> {
/// let server = replay_runtime::redis::Server::start(&secret("REDIS_URL"))?;
/// let url = server.url();
/// # Ok(()) }
/// ```
///
/// It stops when its test ends, whether or not this handle is kept. [`Listen`] starts one with
/// options.
#[derive(Clone, Debug)]
pub struct Server {
    url: String,
}

impl Server {
    /// Starts a server for the current test's broker.
    ///
    /// `upstream_url` is `redis://[[user]:password@]host[:port][/database][?protocol=resp3]`, or
    /// `rediss://…` for TLS. In replay it may be empty, or the placeholder that
    /// [`secret`](crate::secret) gives.
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().redis(upstream_url)
    }

    /// What to use in place of the upstream's URL. It has that URL's database and version of RESP,
    /// and needs no password.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts a [`redis::Server`](Server).
    pub fn redis(self, upstream_url: &str) -> Result<Server, Error> {
        let listening = self.bind()?;
        let broker = &listening.broker;
        let (address, options) = resolve(broker, upstream_url)?;
        let url = format!("redis://{}{options}", listening.listener.address());
        let mut real_server = None;
        if let Some(address) = address.filter(|_| broker.goes_live()) {
            let dialer = Dialer::new(broker, &listening.extra_roots)?;
            real_server = Some(RealServer { address, dialer });
        }
        let service = Service::new(broker, real_server, listening.observer);
        let accepting = service.clone();
        let accept = move |stream| accepting.clone().serve(stream);
        service.runs_on(listening.listener.serve(broker, accept)?);
        Ok(Server { url })
    }
}

/// The real server's address, and how its URL ends. In replay, the cassette may have to say that.
fn resolve(broker: &Broker, upstream_url: &str) -> Result<(Option<Address>, String), Error> {
    let request = options_request(broker, upstream_url);
    let is_unknown = upstream_url.is_empty() || redacted::is_plain(upstream_url.as_bytes());
    if is_unknown && !broker.goes_live() {
        let recorded = broker.peek(&request).unwrap_or_default();
        return Ok((None, String::from_utf8_lossy(&recorded.body()).into_owned()));
    }
    let Url { address, options } = Url::parse(upstream_url)?;
    if !options.is_empty() {
        store_once(broker, &request, Ok(options.clone().into()))?;
    }
    Ok((Some(address), options))
}

/// Asks for the database and version in a URL. They are in each key, and replay may have no URL.
///
/// A URL that is a secret is known by its placeholder, which keeps two servers apart.
fn options_request(broker: &Broker, upstream_url: &str) -> Request {
    let name = broker.mask(upstream_url);
    let name = if name.contains("://") { "" } else { &name };
    Request::new(NAME, URL_OPTIONS, name)
}
