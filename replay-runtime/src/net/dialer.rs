//! Connecting to the real service: TCP, and TLS on top of it.

use std::sync::Arc;
use std::{fs, io};

use futures_util::future::select_ok;
use once_cell::sync::OnceCell;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::ClientConfig;
use tokio_rustls::rustls::pki_types::ServerName;

use super::tls::{self, Root};
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::host::durations::NEXT_ADDRESS;

/// Opens a listener's connections to real services. It needs a tokio runtime, as a listener has.
pub(crate) struct Dialer {
    extra_roots: Vec<Root>,
    /// Made on first use, as it reads the system's roots.
    tls: OnceCell<ClientConfig>,
    /// A host, and the one to connect to in its place.
    alias: Option<(String, String)>,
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
            tls: OnceCell::new(),
            alias: None,
        })
    }

    /// Reaches the host `named` at `real`, as the client has asked for.
    #[cfg(feature = "intercept")]
    pub(crate) fn resolving(self, named: &str, real: &str) -> Self {
        let alias = Some((named.to_owned(), real.to_owned()));
        Self { alias, ..self }
    }

    /// `host` is a name or an IP address, with or without brackets.
    pub(crate) async fn connect(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let host = match &self.alias {
            Some((named, real)) if named == without_brackets(host) => real,
            _ => without_brackets(host),
        };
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
    pub(crate) async fn secure<S: AsyncRead + AsyncWrite + Unpin>(
        &self,
        stream: S,
        host: &str,
        alpn: &[&str],
    ) -> io::Result<TlsStream<S>> {
        let mut config = self
            .tls
            .get_or_try_init(|| tls::verifying(&self.extra_roots))
            .map_err(io::Error::other)?
            .clone();
        config.alpn_protocols = alpn.iter().map(|name| name.as_bytes().to_vec()).collect();
        let name = ServerName::try_from(without_brackets(host).to_owned());
        let name = name.map_err(io::Error::other)?;
        TlsConnector::from(Arc::new(config))
            .connect(name, stream)
            .await
    }
}

fn without_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}
