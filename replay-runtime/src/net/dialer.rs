//! Connecting to the real service.

use std::io;
#[cfg(unix)]
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::select_ok;
use tokio::net::{TcpStream, lookup_host};

use super::endpoint::{Endpoint, Stream};

use super::opened::Opened;
use super::trust::{Identity, Trust};
use crate::broker::Broker;
use crate::exchange::Error;
use crate::host::durations::NEXT_ADDRESS;

/// Opens a listener's connections to real services. It needs a tokio runtime, as a listener has.
#[derive(Clone, Default)]
pub(crate) struct Dialer {
    pub(super) trust: Arc<Trust>,
    /// A host, and the place to connect to for it.
    alias: Option<(String, Endpoint)>,
    /// Its client has been shown that the server's certificate is bad, and has gone on.
    pub(crate) accepts_any_certificate: bool,
    pub(crate) identity: Identity,
    pub(crate) opened: Opened,
}

impl Dialer {
    /// Trusts the system's roots, the broker's `extra_roots` and `extra_pems`.
    pub(crate) fn new(broker: &Broker, extra_pems: &[String]) -> Result<Self, Error> {
        Ok(Self {
            trust: Arc::new(Trust::new(broker, extra_pems)?),
            ..Self::default()
        })
    }

    /// Reaches the host `named` at `real`, as the client has asked for.
    #[cfg(feature = "intercept")]
    pub(crate) fn resolving(self, named: &str, real: Endpoint) -> Self {
        let alias = Some((named.to_owned(), real));
        Self { alias, ..self }
    }

    /// Whether its server is on a Unix socket, which no proxy could reach.
    #[cfg(feature = "_listener")]
    pub(super) fn is_local(&self) -> bool {
        matches!(self.alias, Some((_, Endpoint::Unix(_))))
    }

    pub(crate) async fn open(&self, endpoint: &Endpoint) -> io::Result<Stream> {
        let endpoint = match (endpoint, &self.alias) {
            (Endpoint::Tcp { host, port }, Some((named, real)))
                if named == host.trim_matches(['[', ']']) && real.may_have_port(*port) =>
            {
                real
            }
            _ => endpoint,
        };
        if let Some(stream) = self.opened.take(Some(endpoint)) {
            return Ok(stream);
        }
        match endpoint {
            Endpoint::Tcp { host, port } => Ok(Box::new(open_tcp(host, *port).await?)),
            #[cfg(unix)]
            Endpoint::Unix(path) => Ok(Box::new(
                tokio::net::UnixStream::connect(unix_address(path)).await?,
            )),
            #[cfg(not(unix))]
            Endpoint::Unix(_) => Err(io::Error::other("this system has no Unix sockets")),
        }
    }
}

async fn open_tcp(host: &str, port: u16) -> io::Result<TcpStream> {
    let host = host.trim_matches(['[', ']']);
    let addresses = lookup_host((host, port)).await?;
    let mut attempts = Vec::new();
    for (earlier, address) in (0..).zip(addresses) {
        attempts.push(Box::pin(async move {
            if earlier > 0 {
                tokio::time::sleep(NEXT_ADDRESS * earlier).await;
            }
            TcpStream::connect(address).await
        }));
    }
    if attempts.is_empty() {
        return Err(io::Error::other("the host has no address"));
    }
    let (stream, _) = select_ok(attempts).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// The name of an abstract socket starts with a NUL, which is written `@`.
#[cfg(unix)]
pub(crate) fn unix_address(path: &Path) -> PathBuf {
    let name = path.to_str().and_then(|path| path.strip_prefix('@'));
    name.map_or_else(|| path.to_owned(), |name| format!("\0{name}").into())
}
