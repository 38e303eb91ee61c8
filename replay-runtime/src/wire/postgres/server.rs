//! The adapter for clients that take a URL.

use std::net::SocketAddr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::database::{Defaults, recorded_names};
use super::service::Service;
use super::url::Url;
use crate::broker::Broker;
use crate::exchange::Error;
use crate::net::Listen;
use crate::values::placeholder::redacted;

/// Stands for the user or the database that a cassette leaves out.
const UNKNOWN_NAME: &str = "cassette";

/// What is percent-encoded in a user's or a database's name.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

/// A loopback server that stands in for one Postgres server.
///
/// ```
/// # use replay_runtime::secret;
/// # fn test() -> Result<(), replay_runtime::Error> {
/// let server = replay_runtime::postgres::Server::start(&secret("DATABASE_URL"))?;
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
    /// `upstream_url` is `postgres://user:password@host:port/database?sslmode=…`. In replay it may
    /// be empty, or the placeholder that [`secret`](crate::secret) gives.
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().postgres(upstream_url)
    }

    /// What to use in place of the upstream's URL. It needs no password and no TLS.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts a [`postgres::Server`](Server).
    pub fn postgres(self, upstream_url: &str) -> Result<Server, Error> {
        let listening = self.bind()?;
        let broker = &listening.broker;
        let is_unknown = upstream_url.is_empty() || redacted::is_plain(upstream_url.as_bytes());
        let is_needed = broker.goes_live() || !is_unknown;
        let written = is_needed.then(|| Url::parse(upstream_url)).transpose()?;
        let defaults = written
            .as_ref()
            .map_or(Defaults::Unknown, |url| Defaults::Known {
                user: url.user.clone(),
                database: url.database.clone().or_else(|| url.user.clone()),
            });
        // Replay reads no variable, so that it is the same on every machine.
        let upstream = match written {
            Some(_) if broker.goes_live() => Some(Url::parse_with_variables(upstream_url)?),
            written => written,
        };
        let url = own_url(broker, listening.listener.address(), upstream.as_ref());
        let roots = &listening.extra_roots;
        let service = Service::listening(broker, upstream, defaults, roots, listening.observer)?;
        let serve = move |stream| service.clone().serve(stream);
        listening.listener.serve(broker, serve)?;
        Ok(Server { url })
    }
}

fn own_url(broker: &Broker, address: SocketAddr, upstream: Option<&Url>) -> String {
    let [user, database] = recorded_names(broker);
    let [user, database] = match upstream {
        Some(url) => [url.user.clone(), url.database.clone().or(database)],
        None => [user, database].map(|name| name.or(Some(UNKNOWN_NAME.into()))),
    };
    let encoded = |name: String| utf8_percent_encode(&name, RESERVED).to_string();
    let user = user.map(|user| encoded(user) + "@").unwrap_or_default();
    let database = database.map(encoded).unwrap_or_default();
    let query = upstream.map_or("", |url| &url.client_query);
    format!("postgres://{user}{address}/{database}?sslmode=disable{query}")
}
