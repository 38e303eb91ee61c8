//! Redis, recorded at the wire, for any client that takes a URL.
//!
//! An entry is one command, or one `MULTI` to `EXEC`. A command that the broker refuses, such as a
//! miss, gets an `ERR` reply with the report. The test then fails at its end, whatever the caller
//! did with that reply.

mod entry;
mod resp;
mod session;
mod upstream;
mod url;

#[doc(hidden)]
pub use self::entry::round_trip::check_resp;
use super::SocketProtocol;
use crate::exchange::Error;
pub use crate::net::Listen;

pub(super) const PROTOCOL: SocketProtocol = SocketProtocol {
    name: crate::protocol::redis::NAME,
    schemes: &[
        "redis",
        "rediss",
        "redis+unix",
        "unix",
        "valkey",
        "valkeys",
        "valkey+unix",
    ],
    usual_port: url::USUAL_PORT,
    flaws: None,
    example: "user:password@host:6379/0",
    first_speaker: super::FirstSpeaker::Client(resp::reader::starts_command),
    request_tls: None,
    locate: url::locate,
    own_url: url::own_url,
    service: session::service,
};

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
    /// `upstream_url` is `redis://[[user]:password@]host[:port][/database][?protocol=resp3]`,
    /// `rediss://…` for TLS, or `redis+unix:///path`. In replay it may be empty, or the
    /// placeholder that [`secret`](crate::secret) gives.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = redis::Server::start(&secret("REDIS_URL"))?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().redis(upstream_url)
    }

    /// What to use in place of the upstream's URL. It has that URL's database and version of RESP,
    /// and needs no password.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = redis::Server::start("redis://localhost/2")?;
    /// assert!(server.url().starts_with("redis://127.0.0.1:") && server.url().ends_with("/2"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts a [`redis::Server`](Server).
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let listen = redis::Listen::new().on_exchange(|line| eprintln!("{line}"));
    /// let server = listen.redis("redis://localhost")?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn redis(self, upstream_url: &str) -> Result<Server, Error> {
        PROTOCOL
            .listen(self, upstream_url)
            .map(|url| Server { url })
    }
}
