//! Connecting to the real service, and verified TLS on top of that.

use std::{fs, io};

use futures_util::future::select_ok;
use once_cell::sync::OnceCell;
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::rustls::ClientConfig;

use super::endpoint::{Endpoint, Stream};
use super::tls::{self, Root};
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::host::durations::NEXT_ADDRESS;

/// Opens a listener's connections to real services. It needs a tokio runtime, as a listener has.
#[derive(Default)]
pub(crate) struct Dialer {
    extra_roots: Vec<Root>,
    /// Made on first use, as it reads the system's roots.
    tls: OnceCell<ClientConfig>,
    /// A host, and the place to connect to for it.
    alias: Option<(String, Endpoint)>,
}

impl Dialer {
    /// Trusts the system's roots, the broker's `extra_roots` and `extra_pems`.
    pub(crate) fn new(broker: &Broker, extra_pems: &[String]) -> Result<Self, Error> {
        let mut extra_roots = Vec::new();
        for path in broker.extra_roots() {
            let pem = fs::read(path).map_err(|error| {
                let report = format!("can't read {path}, from `extra_roots`: {error}");
                Error::new(ErrorKind::Settings, report)
            })?;
            extra_roots.extend(tls::parse_roots(&pem, path)?);
        }
        for pem in extra_pems {
            let origin = "the text given to `extra_root`";
            extra_roots.extend(tls::parse_roots(pem.as_bytes(), origin)?);
        }
        Ok(Self {
            extra_roots,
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
        match endpoint {
            Endpoint::Tcp { host, port } => Ok(Box::new(self.open_tcp(host, *port).await?)),
            #[cfg(unix)]
            Endpoint::Unix(path) => {
                // The name of an abstract socket starts with a NUL, which is written `@`.
                let name = path.to_str().and_then(|path| path.strip_prefix('@'));
                let path = name.map_or_else(|| path.clone(), |name| format!("\0{name}").into());
                Ok(Box::new(tokio::net::UnixStream::connect(path).await?))
            }
            #[cfg(not(unix))]
            Endpoint::Unix(_) => Err(io::Error::other("this system has no Unix sockets")),
        }
    }

    async fn open_tcp(&self, host: &str, port: u16) -> io::Result<TcpStream> {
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

    /// Starts TLS on `stream`, offering the protocols `alpn`, and verifies that the peer is `host`.
    pub(crate) async fn secure(
        &self,
        stream: Stream,
        host: &str,
        alpn: &[&str],
    ) -> io::Result<Stream> {
        let mut config = self
            .tls
            .get_or_try_init(|| tls::verifying(&self.extra_roots))
            .map_err(io::Error::other)?
            .clone();
        config.alpn_protocols = alpn.iter().map(|name| name.as_bytes().to_vec()).collect();
        tls::handshake(config, stream, host).await
    }
}
