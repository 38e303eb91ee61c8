//! How the proxy learns a request's URL: from the request itself, or from the tunnel that it came
//! through.

use std::net::SocketAddr;
use std::sync::Arc;

use http::{Method, StatusCode, uri};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::server::{Acceptor, ClientHello};

use super::connection::{self, Handled};
use super::paused::Peer;
use super::relay::{Relay, url_at};
use crate::exchange::{Error, shorten};
use crate::http::BoxError;
use crate::http::body::Body;
use crate::net::{Authority, loopback_tls};
use crate::syntax::url::Target;

const TLS_HANDSHAKE: u8 = 0x16;

/// What a running proxy needs to serve a request.
pub(super) struct Gateway {
    pub(super) relay: Relay,
    pub(super) address: SocketAddr,
}

impl Gateway {
    pub(super) async fn serve(self: Arc<Self>, stream: TcpStream) {
        let Ok(peer) = stream.peer_addr().map(Peer::new) else {
            return;
        };
        let handle = move |request| self.clone().handle(peer.clone(), request);
        connection::serve(stream, handle).await;
    }

    async fn handle(
        self: Arc<Self>,
        peer: Arc<Peer>,
        mut request: http::Request<Incoming>,
    ) -> Handled {
        let Some(host) = request
            .uri()
            .authority()
            .filter(|host| **host != self.address.to_string())
            .cloned()
        else {
            let mut response = http::Response::new(Body::whole(
                "This is a proxy. Give its URL as one, not as a base URL.\n".into(),
            ));
            *response.status_mut() = StatusCode::BAD_REQUEST;
            return Ok(response);
        };
        if request.method() != Method::CONNECT {
            let target = request.uri().to_string();
            return peer.pass(&self.relay, request, target).await;
        }
        let upgrade = hyper::upgrade::on(&mut request);
        tokio::spawn(async move {
            if let Err(error) = self.clone().tunnel(peer, upgrade, &host).await {
                let host = shorten(host.host(), 200);
                self.relay.tell(&format!(
                    "CONNECT {host} -> {error}. Does the client trust the proxy's certificate?"
                ));
            }
        });
        Ok(http::Response::default())
    }

    /// Some clients tunnel plain HTTP too. The first byte tells.
    async fn tunnel(
        self: Arc<Self>,
        peer: Arc<Peer>,
        upgrade: OnUpgrade,
        host: &uri::Authority,
    ) -> Result<(), BoxError> {
        let mut io = BufReader::new(TokioIo::new(upgrade.await?));
        let is_secure = io.fill_buf().await?.first() == Some(&TLS_HANDSHAKE);
        let scheme = if is_secure { "https" } else { "http" };
        let origin = Target::web(&format!("{scheme}://{host}")).origin();
        let handle = move |request: http::Request<Incoming>| {
            let target = url_at(&origin, request.uri());
            let relay = self.relay.clone();
            let peer = peer.clone();
            async move { peer.pass(&relay, request, target).await }
        };
        if is_secure {
            let handshake = LazyConfigAcceptor::new(Acceptor::default(), io).await?;
            let config = tls_config(&handshake.client_hello(), host.host())?;
            connection::serve(handshake.into_stream(config).await?, handle).await;
        } else {
            connection::serve(io, handle).await;
        }
        Ok(())
    }
}

fn tls_config(hello: &ClientHello<'_>, host: &str) -> Result<Arc<ServerConfig>, Error> {
    match loopback_tls::server_config(hello)? {
        Some(config) => Ok(config),
        None => {
            let names = [host.trim_matches(['[', ']']).to_owned()];
            let clients = Arc::new(tokio_rustls::rustls::server::NoClientAuth);
            Authority::impersonate(&names, None, clients).map(Arc::new)
        }
    }
}
