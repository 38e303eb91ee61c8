//! Connecting to the real service: TCP, the user's own proxy if there is one, and TLS.

use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, FutureExt};
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use once_cell::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use tower_service::Service;

use super::socket::Socket;
use super::tls::{self, Root};
use crate::http::BoxError;

/// What the way to any service depends on.
pub(super) struct Network {
    proxies: Matcher,
    extra_roots: Vec<Root>,
    /// Made on first use, as it reads the system's roots.
    tls: OnceCell<ClientConfig>,
}

#[derive(Clone)]
pub(super) struct Dialer {
    network: Arc<Network>,
    is_http2: bool,
    /// This dialer reaches the proxy itself.
    is_direct: bool,
}

impl Network {
    pub(super) fn new(proxies: Matcher, extra_roots: Vec<Root>) -> Self {
        Self {
            proxies,
            extra_roots,
            tls: OnceCell::new(),
        }
    }

    pub(super) fn proxy_for(&self, service: &Uri) -> Option<Intercept> {
        self.proxies.intercept(service)
    }
}

impl Dialer {
    pub(super) fn new(network: Arc<Network>, is_http2: bool) -> Self {
        Self {
            network,
            is_http2,
            is_direct: false,
        }
    }

    async fn dial(self, service: Uri) -> Result<Socket, BoxError> {
        let is_secure = service.scheme_str() == Some("https");
        let mut to_proxy = Self {
            network: self.network.clone(),
            is_http2: false,
            is_direct: true,
        };
        let socket = match self.network.proxy_for(&service).filter(|_| !self.is_direct) {
            None => {
                let mut tcp = HttpConnector::new();
                tcp.enforce_http(false);
                tcp.set_nodelay(true);
                Socket::new(tcp.call(service.clone()).await?)
            }
            Some(proxy) if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) => {
                return Err("the outbound proxy must be an http or https one".into());
            }
            Some(proxy) if is_secure || self.is_http2 => {
                let tunnel = Tunnel::new(proxy.uri().clone(), to_proxy);
                proxy
                    .basic_auth()
                    .cloned()
                    .into_iter()
                    .fold(tunnel, Tunnel::with_auth)
                    .call(service.clone())
                    .await?
            }
            Some(proxy) => to_proxy.call(proxy.uri().clone()).await?.proxied(),
        };
        if !is_secure {
            return Ok(socket);
        }
        let mut config = self
            .network
            .tls
            .get_or_try_init(|| tls::verifying(&self.network.extra_roots))?
            .clone();
        config.alpn_protocols = vec![if self.is_http2 { "h2" } else { "http/1.1" }.into()];
        let name = service
            .host()
            .unwrap_or("")
            .trim_matches(['[', ']'])
            .to_owned()
            .try_into()?;
        Ok(Socket::new(TokioIo::new(
            TlsConnector::from(Arc::new(config))
                .connect(name, TokioIo::new(socket))
                .await?,
        )))
    }
}

impl Service<Uri> for Dialer {
    type Response = Socket;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Socket, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, service: Uri) -> Self::Future {
        self.clone().dial(service).boxed()
    }
}
