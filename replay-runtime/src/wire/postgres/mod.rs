//! Postgres, recorded at the wire: code under test needs only another URL.
//!
//! An entry is one run of a prepared statement, or one simple query. A statement that the broker
//! refuses, such as a miss, gets an error with SQLSTATE `XX000` and the report. The test then fails
//! at its end, whatever the caller did with that error.

mod database;
mod entry;
mod messages;
mod session;
mod types;
mod upstream;
mod url;
mod value;

use super::SocketProtocol;
use crate::exchange::Error;
pub use crate::net::Listen;

pub(super) const PROTOCOL: SocketProtocol = SocketProtocol {
    name: crate::protocol::postgres::NAME,
    schemes: &["postgres", "postgresql"],
    usual_port: url::USUAL_PORT,
    example: "user:password@host:5432/database",
    first_speaker: super::FirstSpeaker::Client(messages::Opening::starts),
    request_tls: Some(upstream::request_tls),
    locate: url::locate,
    own_url: url::own_url,
    service: session::service,
    flaws: Some(entry::flaws),
};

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
    /// `upstream_url` is `postgres://user:password@host:port/database?sslmode=…`, and libpq's
    /// variables fill its gaps. In replay it may be empty, or the placeholder that
    /// [`secret`](crate::secret) gives.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = postgres::Server::start(&secret("DATABASE_URL"))?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().postgres(upstream_url)
    }

    /// What to use in place of the upstream's URL. It needs no password and no TLS.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = postgres::Server::start("postgres://app@localhost/shop")?;
    /// assert!(server.url().starts_with("postgres://app@127.0.0.1:"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts a [`postgres::Server`](Server).
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let listen = postgres::Listen::new().on_exchange(|line| eprintln!("{line}"));
    /// let server = listen.postgres("postgres://app@localhost/shop")?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn postgres(self, upstream_url: &str) -> Result<Server, Error> {
        PROTOCOL
            .listen(self, upstream_url)
            .map(|url| Server { url })
    }
}
