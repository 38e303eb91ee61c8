//! A listener's own client for the real service.

use std::fs;
use std::sync::Arc;

use http::header::{COOKIE, HOST, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderValue, Version, uri::Scheme};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use super::dial::{Dialer, Network};
use super::tls;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind, TransportError, TransportErrorKind};
use crate::harness::environment::outbound_proxy;
use crate::http::body::Body;
use crate::http::live::failure::classify;
use crate::http::{Reply, grpc};

/// In replay there is nothing here that could dial.
#[derive(Clone)]
pub(super) struct Upstream(Option<Arc<Clients>>);

struct Clients {
    network: Arc<Network>,
    http1: Client<Dialer, Body>,
    /// Only for gRPC, which needs it.
    http2: Client<Dialer, Body>,
}

impl Upstream {
    pub(super) fn new(broker: &Broker, extra_pems: &[String]) -> Result<Self, Error> {
        if !broker.goes_live() {
            return Ok(Self(None));
        }
        let mut roots = Vec::new();
        for path in broker.extra_roots() {
            let unreadable = |error| {
                Error::new(
                    ErrorKind::Settings,
                    format!("can't read {path}, from `extra_roots`: {error}"),
                )
            };
            roots.extend(tls::parse_roots(
                &fs::read(path).map_err(unreadable)?,
                path,
            )?);
        }
        for pem in extra_pems {
            roots.extend(tls::parse_roots(
                pem.as_bytes(),
                "the text given to `extra_root`",
            )?);
        }
        let network = Arc::new(Network::new(outbound_proxy(), roots));
        let client = |is_http2| {
            Client::builder(TokioExecutor::new())
                .http2_only(is_http2)
                .build(Dialer::new(network.clone(), is_http2))
        };
        Ok(Self(Some(Arc::new(Clients {
            http1: client(false),
            http2: client(true),
            network,
        }))))
    }

    pub(super) async fn send(self, mut request: http::Request<Body>) -> Reply {
        let clients = self.0.ok_or_else(|| {
            TransportError::new(TransportErrorKind::Refused, "replay makes no connection")
        })?;
        request.extensions_mut().clear();
        *request.version_mut() = Version::HTTP_11;
        let client = if grpc::is_grpc(request.headers()) {
            request.headers_mut().remove(HOST);
            &clients.http2
        } else {
            let proxy = clients
                .network
                .proxy_for(request.uri())
                .filter(|_| request.uri().scheme() == Some(&Scheme::HTTP));
            if let Some(credentials) = proxy.as_ref().and_then(|proxy| proxy.basic_auth()) {
                request
                    .headers_mut()
                    .insert(PROXY_AUTHORIZATION, credentials.clone());
            }
            join_cookies(request.headers_mut());
            &clients.http1
        };
        let response = client
            .request(request)
            .await
            .map_err(|error| classify(&error, TransportErrorKind::Reset))?;
        Ok(response.map(Body::wrap))
    }
}

/// HTTP/2 lets a client send each cookie in a header of its own, and HTTP/1 does not.
fn join_cookies(headers: &mut HeaderMap) {
    let cookies: Vec<_> = headers
        .get_all(COOKIE)
        .iter()
        .map(HeaderValue::as_bytes)
        .collect();
    if cookies.len() > 1
        && let Ok(joined) = HeaderValue::from_bytes(&cookies.join(&b"; "[..]))
    {
        headers.insert(COOKIE, joined);
    }
}
