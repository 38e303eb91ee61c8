//! Connections for hyper's client, by way of the user's own outbound proxy if there is one.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, FutureExt};
use http::Uri;
use http::uri::Scheme;
use hyper_util::rt::TokioIo;
use tower_service::Service;

use super::dialer::Dialer;
use super::endpoint::{Endpoint, Stream};
use super::listener;
use super::outbound::{OutboundProxy, Proxies};
use super::socket::Socket;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// What a connection will carry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HttpVersion {
    Http1,
    Http2,
}

/// Opens the connection for a URL.
#[derive(Clone)]
pub(crate) struct Connector {
    dialer: Arc<Dialer>,
    /// `None` for the connector that reaches the proxy itself.
    proxies: Option<Arc<Proxies>>,
    version: HttpVersion,
}

impl Connector {
    /// For HTTP/1, through the proxies that the environment names.
    pub(crate) fn new(dialer: Dialer) -> Self {
        Self {
            proxies: (!dialer.is_local()).then(|| Arc::new(Proxies::from_env())),
            dialer: Arc::new(dialer),
            version: HttpVersion::Http1,
        }
    }

    pub(crate) fn with_version(self, version: HttpVersion) -> Self {
        Self { version, ..self }
    }

    /// A test may have put a `Proxy`'s variables into its own environment. They are no way out.
    pub(crate) fn proxy_for(&self, service: &Uri) -> Option<&OutboundProxy> {
        let proxy = self.proxies.as_ref()?.for_service(service)?;
        let address = proxy.uri.host().zip(proxy.uri.port_u16());
        let is_own = address.is_some_and(|(host, port)| listener::is_own(host, port));
        (!is_own).then_some(proxy)
    }

    async fn connect(self, service: Uri) -> Result<Socket, BoxError> {
        let host = service.host().unwrap_or("");
        let is_secure = is_https(&service);
        let proxy = self.proxy_for(&service);
        if is_secure
            && proxy.is_none()
            && let Some(stream) = self.dialer.opened.take(None)
        {
            let io = TokioIo::new(stream);
            return Ok(Socket {
                io,
                is_proxied: false,
            });
        }
        let mut stream = match proxy {
            Some(proxy) => self.through(proxy, &service).await?,
            None => {
                let (host, port) = (host.to_owned(), port_of(&service));
                self.dialer.open(&Endpoint::Tcp { host, port }).await?
            }
        };
        if is_secure {
            let alpn = match self.version {
                HttpVersion::Http1 => ["http/1.1"],
                HttpVersion::Http2 => ["h2"],
            };
            stream = self.dialer.secure(stream, host, &alpn).await?;
        }
        Ok(Socket {
            io: TokioIo::new(stream),
            is_proxied: proxy.is_some() && !self.needs_tunnel(&service),
        })
    }

    fn needs_tunnel(&self, service: &Uri) -> bool {
        is_https(service) || self.version == HttpVersion::Http2
    }

    async fn through(&self, proxy: &OutboundProxy, service: &Uri) -> Result<Stream, BoxError> {
        if !matches!(proxy.uri.scheme_str(), Some("http" | "https")) {
            return Err(io::Error::other("the outbound proxy must be an http or https one").into());
        }
        let mut direct = Self {
            dialer: self.dialer.clone(),
            proxies: None,
            version: HttpVersion::Http1,
        };
        let stream = direct.call(proxy.uri.clone()).await?.io.into_inner();
        if !self.needs_tunnel(service) {
            return Ok(stream);
        }
        let host = service.host().unwrap_or("");
        Ok(proxy.tunnel(stream, host, port_of(service)).await?)
    }
}

impl Service<Uri> for Connector {
    type Response = Socket;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Socket, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, service: Uri) -> Self::Future {
        self.clone().connect(service).boxed()
    }
}

/// Whether the user's own proxy variables cover this `host:port`.
#[cfg(feature = "intercept")]
pub(crate) fn is_behind_proxy(address: &str) -> bool {
    let proxies = Proxies::from_env();
    let urls = ["http", "https"].map(|scheme| format!("{scheme}://{address}").parse());
    let mut urls = urls.into_iter().flatten();
    urls.any(|url| proxies.for_service(&url).is_some())
}

fn port_of(url: &Uri) -> u16 {
    url.port_u16()
        .unwrap_or(if is_https(url) { 443 } else { 80 })
}

fn is_https(url: &Uri) -> bool {
    url.scheme() == Some(&Scheme::HTTPS)
}
