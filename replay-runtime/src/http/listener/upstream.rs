//! A listener's own client for the real service.

use std::sync::Arc;

use http::header::{COOKIE, HOST, PROXY_AUTHORIZATION};
use http::{HeaderMap, HeaderValue, Version, uri::Scheme};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use crate::broker::Broker;
use crate::exchange::{Error, TransportError, TransportErrorKind};
use crate::http::body::Body;
use crate::http::live::failure::classify;
use crate::http::{Reply, grpc};
use crate::net::{Connector, Dialer, HttpVersion};

/// The most headers that a response may have. hyper's own limit is 100.
const MAX_HEADERS: usize = 1000;

/// Sends requests to real services. In replay it can dial only under `pass_through`.
#[derive(Clone)]
pub(crate) struct Upstream(Option<Arc<Clients>>);

/// A pool of connections for each version of HTTP.
struct Clients {
    connector: Connector,
    http1: Client<Connector, Body>,
    http2: Client<Connector, Body>,
    http2_for: Http2For,
}

/// Which requests go to the service by HTTP/2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Http2For {
    /// Only gRPC, which needs it.
    Grpc,
    /// Also any that came that way, from a client that knows that the service speaks it.
    #[cfg_attr(not(feature = "intercept"), allow(dead_code))]
    Http2Clients,
}

impl Upstream {
    pub(super) fn new(broker: &Broker, extra_pems: &[String]) -> Result<Self, Error> {
        Self::dialing(broker, || Dialer::new(broker, extra_pems), Http2For::Grpc)
    }

    pub(crate) fn dialing(
        broker: &Broker,
        dialer: impl FnOnce() -> Result<Dialer, Error>,
        http2_for: Http2For,
    ) -> Result<Self, Error> {
        if !broker.may_dial() {
            return Ok(Self(None));
        }
        let connector = Connector::new(dialer()?);
        let client = |version| {
            Client::builder(TokioExecutor::new())
                .http1_max_headers(MAX_HEADERS)
                .http2_only(version == HttpVersion::Http2)
                .build(connector.clone().with_version(version))
        };
        Ok(Self(Some(Arc::new(Clients {
            http1: client(HttpVersion::Http1),
            http2: client(HttpVersion::Http2),
            http2_for,
            connector,
        }))))
    }

    pub(super) async fn send(self, mut request: http::Request<Body>) -> Reply {
        let clients = self.0.ok_or_else(|| {
            TransportError::new(TransportErrorKind::Refused, "replay makes no connection")
        })?;
        request.extensions_mut().clear();
        let keeps_http2 =
            request.version() == Version::HTTP_2 && clients.http2_for == Http2For::Http2Clients;
        *request.version_mut() = Version::HTTP_11;
        let client = if keeps_http2 || grpc::is_grpc(request.headers()) {
            request.headers_mut().remove(HOST);
            &clients.http2
        } else {
            let proxy = clients
                .connector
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
