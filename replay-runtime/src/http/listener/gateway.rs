//! How the proxy learns a request's URL: from the request itself, or from the tunnel that it came
//! through.

use std::net::SocketAddr;
use std::sync::Arc;

use http::{Method, StatusCode, uri};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_rustls::TlsAcceptor;

use super::connection::{self, Handled};
use super::relay::{Relay, url_at};
use crate::exchange::shorten;
use crate::http::BoxError;
use crate::http::body::Body;
use crate::net::Authority;
use crate::syntax::url::Target;

const TLS_HANDSHAKE: u8 = 0x16;

/// What a running proxy needs to serve a request.
pub(super) struct Gateway {
    pub(super) relay: Relay,
    pub(super) authority: &'static Authority,
    pub(super) address: SocketAddr,
}

impl Gateway {
    pub(super) async fn handle(self: Arc<Self>, mut request: http::Request<Incoming>) -> Handled {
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
            return self.relay.pass(request, target, |_| {}).await;
        }
        let upgrade = hyper::upgrade::on(&mut request);
        tokio::spawn(async move {
            if let Err(error) = self.clone().tunnel(upgrade, &host).await {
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
        upgrade: OnUpgrade,
        host: &uri::Authority,
    ) -> Result<(), BoxError> {
        let mut io = BufReader::new(TokioIo::new(upgrade.await?));
        let is_secure = io.fill_buf().await?.first() == Some(&TLS_HANDSHAKE);
        let origin = Target::web(&format!(
            "{}://{host}",
            if is_secure { "https" } else { "http" }
        ))
        .origin();
        let config = is_secure.then(|| {
            self.authority
                .impersonate(host.host().trim_matches(['[', ']']))
        });
        let handle = move |request: http::Request<Incoming>| {
            let target = url_at(&origin, request.uri());
            let relay = self.relay.clone();
            async move { relay.pass(request, target, |_| {}).await }
        };
        match config.transpose()? {
            Some(config) => {
                connection::serve(TlsAcceptor::from(config).accept(io).await?, handle).await
            }
            None => connection::serve(io, handle).await,
        }
        Ok(())
    }
}
