//! MySQL and MariaDB, recorded at the wire, for any driver.
//!
//! An entry is one query, or one run of a prepared statement. A statement that the broker refuses,
//! such as a miss, gets the error 1105 with the report. The test then fails at its end, whatever
//! the caller did with that error.

mod entry;
mod packets;
mod session;
mod upstream;
mod url;

use super::{FirstSpeaker, SocketProtocol};
use crate::exchange::Error;
pub use crate::net::Listen;

pub(super) const PROTOCOL: SocketProtocol = SocketProtocol {
    name: crate::protocol::sql::MYSQL,
    schemes: &["mysql", "mariadb"],
    usual_port: url::USUAL_PORT,
    example: "user:password@host:3306/database",
    first_speaker: FirstSpeaker::Server {
        greeting: packets::is_greeting,
        ports: &[url::USUAL_PORT],
        tls_ports: &[],
    },
    request_tls: None,
    locate: url::locate,
    own_url: url::own_url,
    service: session::service,
    flaws: Some(entry::flaws),
};

/// A loopback server that stands in for one MySQL or MariaDB server.
///
/// ```
/// # use replay_runtime::secret;
/// # fn test() -> Result<(), replay_runtime::Error> {
/// let server = replay_runtime::mysql::Server::start(&secret("DATABASE_URL"))?;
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
    /// `upstream_url` is `mysql://user:password@host:port/database?ssl-mode=…`. In replay it may be
    /// empty, or the placeholder that [`secret`](crate::secret) gives.
    ///
    /// ```no_run
    /// let server = replay_runtime::mysql::Server::start("mysql://app@localhost/shop")?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().mysql(upstream_url)
    }

    /// What to use in place of the upstream's URL. It needs no password and no TLS.
    ///
    /// ```no_run
    /// let server = replay_runtime::mysql::Server::start("mysql://app@localhost/shop")?;
    /// assert!(server.url().starts_with("mysql://app@127.0.0.1:"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts a [`mysql::Server`](Server).
    ///
    /// ```no_run
    /// let listen = replay_runtime::mysql::Listen::new().port(3307);
    /// let server = listen.mysql("mysql://app@localhost/shop")?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn mysql(self, upstream_url: &str) -> Result<Server, Error> {
        PROTOCOL
            .listen(self, upstream_url)
            .map(|url| Server { url })
    }
}
