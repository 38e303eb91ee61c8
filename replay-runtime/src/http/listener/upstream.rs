//! A listener's own client for the real service.

use std::fs;
use std::sync::Arc;

use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{Version, uri::Scheme};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use super::dial::{Dialer, Route};
use super::tls;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind, TransportError, TransportErrorKind};
use crate::harness::environment::outbound_proxy;
use crate::http::body::Body;
use crate::http::failure::classify;
use crate::http::mediate::Reply;
use crate::http::{grpc, message};

/// In replay there is nothing here that could dial.
#[derive(Clone)]
pub(super) struct Upstream(Option<Arc<Clients>>);

struct Clients {
    route: Arc<Route>,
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
            let unreadable =
                |error| Error::new(ErrorKind::Settings, format!("can't read {path}, from `extra_roots`: {error}"));
            roots.extend(tls::parse_roots(&fs::read(path).map_err(unreadable)?, path)?);
        }
        for pem in extra_pems {
            roots.extend(tls::parse_roots(pem.as_bytes(), "the text given to `extra_root`")?);
        }
        let route = Arc::new(Route::new(outbound_proxy(), roots));
        let client = |is_http2| {
            Client::builder(TokioExecutor::new()).http2_only(is_http2).build(Dialer::new(route.clone(), is_http2))
        };
        Ok(Self(Some(Arc::new(Clients { http1: client(false), http2: client(true), route }))))
    }

    pub(super) async fn send(self, mut request: http::Request<Body>) -> Reply {
        let clients =
            self.0.ok_or_else(|| TransportError::new(TransportErrorKind::Refused, "replay makes no connection"))?;
        request.extensions_mut().clear();
        *request.version_mut() = Version::HTTP_11;
        let client = if grpc::is_grpc(&message::from_map(request.headers())) {
            request.headers_mut().remove(HOST);
            &clients.http2
        } else {
            let proxy =
                clients.route.proxy_for(request.uri()).filter(|_| request.uri().scheme() == Some(&Scheme::HTTP));
            if let Some(credentials) = proxy.as_ref().and_then(|proxy| proxy.basic_auth()) {
                request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
            }
            &clients.http1
        };
        let response = client.request(request).await.map_err(|error| classify(&error, TransportErrorKind::Reset))?;
        Ok(response.map(Body::wrap))
    }
}
