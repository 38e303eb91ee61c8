//! SMTP, recorded at the wire, for any mail client.
//!
//! An entry is one mail: its envelope, and its message as fields. A mail that the broker refuses,
//! such as a miss, gets the reply `554` with the report. The test then fails at its end, whatever
//! the caller did with that reply.

mod envelope;
mod login;
mod message;
mod reply;
mod session;
mod upstream;
mod url;

use super::{FirstSpeaker, SocketProtocol};
use crate::exchange::Error;
pub use crate::net::Listen;

pub(super) const PROTOCOL: SocketProtocol = SocketProtocol {
    name: crate::protocol::smtp::NAME,
    schemes: &["smtp", "smtps"],
    usual_port: url::PLAIN_PORT,
    example: "user:password@host:587?tls=required",
    first_speaker: FirstSpeaker::Server {
        greeting: reply::is_greeting,
        // The last two are those of mail catchers, and of providers whose usual ports are blocked.
        ports: &[url::PLAIN_PORT, url::SUBMISSION_PORT, 1025, 2525],
        tls_ports: &[url::TLS_PORT],
    },
    request_tls: None,
    locate: url::locate,
    own_url: |_, _, _, address| Ok(format!("smtp://{address}")),
    service: session::service,
    flaws: Some(reply::flaws),
};

/// A loopback server that stands in for one mail server.
///
/// ```
/// # use replay_runtime::secret;
/// # fn test() -> Result<(), replay_runtime::Error> {
/// let server = replay_runtime::smtp::Server::start(&secret("SMTP_URL"))?;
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
    /// `upstream_url` is `smtp://user:password@host:port?tls=required`, or `smtps://…` for a server
    /// that starts with TLS. In replay it may be empty, or the placeholder that
    /// [`secret`](crate::secret) gives.
    ///
    /// ```no_run
    /// let server = replay_runtime::smtp::Server::start("smtp://localhost:1025")?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().smtp(upstream_url)
    }

    /// What to use in place of the upstream's URL. It needs no login and no TLS.
    ///
    /// ```no_run
    /// let server = replay_runtime::smtp::Server::start("smtp://localhost:1025")?;
    /// assert!(server.url().starts_with("smtp://127.0.0.1:"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts an [`smtp::Server`](Server).
    ///
    /// ```no_run
    /// let listen = replay_runtime::smtp::Listen::new().port(2525);
    /// let server = listen.smtp("smtp://localhost:1025")?;
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn smtp(self, upstream_url: &str) -> Result<Server, Error> {
        PROTOCOL
            .listen(self, upstream_url)
            .map(|url| Server { url })
    }
}
