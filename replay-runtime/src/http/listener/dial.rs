//! Connecting to the real service: TCP, the user's own proxy if there is one, and TLS.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, FutureExt};
use http::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use once_cell::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tower_service::Service;

use super::tls::{self, Root};
use crate::http::BoxError;

pub(super) struct Route {
    proxies: Matcher,
    extra_roots: Vec<Root>,
    /// Made on first use, as it reads the system's roots.
    tls: OnceCell<ClientConfig>,
}

#[derive(Clone)]
pub(super) struct Dialer {
    route: Arc<Route>,
    is_http2: bool,
    /// This dialer reaches the proxy itself.
    is_direct: bool,
}

impl Route {
    pub(super) fn new(proxies: Matcher, extra_roots: Vec<Root>) -> Self {
        Self { proxies, extra_roots, tls: OnceCell::new() }
    }

    pub(super) fn proxy_for(&self, service: &Uri) -> Option<Intercept> {
        self.proxies.intercept(service)
    }
}

impl Dialer {
    pub(super) fn new(route: Arc<Route>, is_http2: bool) -> Self {
        Self { route, is_http2, is_direct: false }
    }

    async fn dial(self, service: Uri) -> Result<Link, BoxError> {
        let is_secure = service.scheme_str() == Some("https");
        let mut to_proxy = Self { route: self.route.clone(), is_http2: false, is_direct: true };
        let link = match self.route.proxy_for(&service).filter(|_| !self.is_direct) {
            None => {
                let mut tcp = HttpConnector::new();
                tcp.enforce_http(false);
                tcp.set_nodelay(true);
                Link::new(tcp.call(service.clone()).await?)
            }
            Some(proxy) if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) => {
                return Err("the outbound proxy must be an http or https one".into());
            }
            Some(proxy) if is_secure || self.is_http2 => {
                let tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
                proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth).call(service.clone()).await?
            }
            Some(proxy) => Link { is_proxied: true, ..to_proxy.call(proxy.uri().clone()).await? },
        };
        if !is_secure {
            return Ok(link);
        }
        let mut config = self.route.tls.get_or_try_init(|| tls::verifying(&self.route.extra_roots))?.clone();
        config.alpn_protocols = vec![if self.is_http2 { "h2" } else { "http/1.1" }.into()];
        let name = service.host().unwrap_or("").trim_matches(['[', ']']).to_owned().try_into()?;
        Ok(Link::new(TokioIo::new(TlsConnector::from(Arc::new(config)).connect(name, TokioIo::new(link)).await?)))
    }
}

impl Service<Uri> for Dialer {
    type Response = Link;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Link, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, service: Uri) -> Self::Future {
        self.clone().dial(service).boxed()
    }
}

trait Io: Read + Write + Send {}

impl<T: Read + Write + Send> Io for T {}

pub(super) struct Link {
    io: Pin<Box<dyn Io>>,
    is_proxied: bool,
}

impl Link {
    fn new(io: impl Io + 'static) -> Self {
        Self { io: Box::pin(io), is_proxied: false }
    }
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.is_proxied)
    }
}

impl Read for Link {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_read(context, buffer)
    }
}

impl Write for Link {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.io.as_mut().poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
