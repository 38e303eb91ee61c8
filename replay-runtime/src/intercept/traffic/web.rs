//! HTTP on an intercepted connection: finding each request's URL, and who is to answer it.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::BoxFuture;
use http::header::HOST;
use http::{Method, Version};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;

use super::{direct, owner};
use crate::broker::Broker;
use crate::exchange::Error;
use crate::harness::{LiveFunction, no_broker};
use crate::http::listener::connection::{Handled, serve};
use crate::http::listener::relay::{Relay, url_at};
use crate::http::listener::upstream::{Http2For, Upstream};
use crate::http::live_mark;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::rules::{Admission, Expectation, Rules};
use crate::net::{self, Dialer, Stream};
use crate::syntax::url::Target;

type Request = http::Request<Incoming>;
type ServeTunnel = dyn Fn(Stream, Endpoint, Expectation) + Send + Sync;

/// What a connection has shown of the server that it is for.
#[derive(Clone)]
pub(super) struct Destination {
    pub(super) endpoint: Endpoint,
    /// The name that its TLS asked for, if it has TLS.
    pub(super) tls_name: Option<String>,
}

/// Serves HTTP/1 and HTTP/2.
pub(super) struct Web {
    rules: Arc<Rules>,
    serve_tunnel: Box<ServeTunnel>,
    /// By the host in the URL and the place to connect to, which `curl --resolve` sets apart.
    upstreams: Mutex<HashMap<(String, net::Endpoint), Upstream>>,
}

impl Destination {
    pub(super) fn plain(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            tls_name: None,
        }
    }

    pub(super) fn secure(endpoint: Endpoint, name: String) -> Self {
        Self {
            endpoint,
            tls_name: Some(name),
        }
    }

    fn scheme(&self) -> &'static str {
        if self.tls_name.is_some() {
            "https"
        } else {
            "http"
        }
    }

    /// The host and port of the URL that the client was given.
    fn origin_of(&self, request: &Request) -> Endpoint {
        let port = self.endpoint.port;
        if let Some(name) = &self.tls_name {
            return Endpoint::new(name, port);
        }
        if self.endpoint.path.is_some() {
            return self.endpoint.clone();
        }
        let header = request.headers().get(HOST);
        let authority = request.uri().authority().map(|named| named.as_str());
        let named = authority.or(header.and_then(|value| value.to_str().ok()));
        // With another port, or after a lookup of another name, the client has set the header.
        let is_from_the_url = |named: &Endpoint| {
            named.port == port && (self.endpoint.ip().is_some() || self.extends(named))
        };
        let named = named.and_then(|named| Endpoint::parse(named, 80));
        named
            .filter(is_from_the_url)
            .unwrap_or_else(|| self.endpoint.clone())
    }

    /// The place to connect to for `origin`.
    fn real_endpoint(&self, origin: &Endpoint) -> net::Endpoint {
        if self.extends(origin) {
            origin.real()
        } else {
            self.endpoint.real()
        }
    }

    /// Whether the name that was looked up is `origin`'s with a search domain. Every name resolves,
    /// so a resolver that tries one first gets no further.
    fn extends(&self, origin: &Endpoint) -> bool {
        let rest = self.endpoint.host.strip_prefix(&origin.host);
        self.endpoint.ip().is_none() && rest.is_some_and(|rest| rest.starts_with('.'))
    }
}

impl Web {
    pub(super) fn new(
        rules: Arc<Rules>,
        serve_tunnel: impl Fn(Stream, Endpoint, Expectation) + Send + Sync + 'static,
    ) -> Self {
        Self {
            rules,
            serve_tunnel: Box::new(serve_tunnel),
            upstreams: Mutex::default(),
        }
    }

    /// Without a `destination`, each request must name its own, as one for a proxy does.
    pub(super) fn serve(
        self: Arc<Self>,
        stream: Stream,
        destination: Option<Destination>,
    ) -> BoxFuture<'static, ()> {
        serve(stream, move |request| {
            self.clone().handle(request, destination.clone())
        })
    }

    async fn handle(
        self: Arc<Self>,
        request: Request,
        destination: Option<Destination>,
    ) -> Handled {
        let is_for_a_proxy = request.uri().host().is_some() && request.version() < Version::HTTP_2;
        match destination {
            Some(destination) if !is_for_a_proxy => self.relay(request, &destination).await,
            _ => self.handle_as_proxy(request).await,
        }
    }

    async fn handle_as_proxy(self: Arc<Self>, request: Request) -> Handled {
        let url = request.uri();
        let is_secure = url.scheme_str() == Some("https");
        let host = url.host().ok_or("a request for a proxy names its host")?;
        let usual_port = if is_secure { 443 } else { 80 };
        let endpoint = Endpoint::new(host, url.port_u16().unwrap_or(usual_port));
        let admission = self.admit(&endpoint).await?;
        if request.method() == Method::CONNECT {
            return self.open_tunnel(request, endpoint, admission).await;
        }
        match admission {
            Admission::Pass if !is_secure => direct::forward(request, &endpoint).await,
            Admission::Refuse | Admission::Serve(Expectation::Database) => Err(refused().into()),
            _ => {
                let tls_name = is_secure.then(|| endpoint.host.clone());
                self.relay(request, &Destination { endpoint, tls_name })
                    .await
            }
        }
    }

    async fn admit(&self, endpoint: &Endpoint) -> io::Result<Admission> {
        if self.rules.passes_through(endpoint) {
            return Ok(Admission::Pass);
        }
        if !endpoint.is_loopback() {
            return Ok(Admission::Serve(Expectation::Anything));
        }
        let asked = endpoint.clone();
        let owner = tokio::task::spawn_blocking(move || owner::find(&asked)).await?;
        Ok(self.rules.admit_loopback(endpoint, owner))
    }

    async fn open_tunnel(
        self: Arc<Self>,
        request: Request,
        endpoint: Endpoint,
        admission: Admission,
    ) -> Handled {
        let upgrade = hyper::upgrade::on(request);
        let client = async {
            let upgraded = upgrade.await.ok()?;
            Some(Box::new(TokioIo::new(upgraded)) as Stream)
        };
        match admission {
            Admission::Refuse => return Err(refused().into()),
            Admission::Pass => {
                let server = direct::dial(&endpoint).await?;
                tokio::spawn(async move {
                    if let Some(client) = client.await {
                        direct::splice(client, server).await;
                    }
                })
            }
            Admission::Serve(expectation) => tokio::spawn(async move {
                if let Some(client) = client.await {
                    (self.serve_tunnel)(client, endpoint, expectation);
                }
            }),
        };
        Ok(http::Response::default())
    }

    async fn relay(&self, mut request: Request, destination: &Destination) -> Handled {
        let broker = self.rules.broker.upgrade();
        let mut broker = broker.ok_or_else(|| no_broker("this call"))?;
        // Another adapter is recording this call, or the function that makes it.
        let is_marked = live_mark::take(request.headers_mut());
        if broker.goes_live() && (is_marked || LiveFunction::is_running()) {
            broker = broker.nested();
        }
        let origin = destination.origin_of(&request);
        let upstream = self.upstream(&broker, &origin.host, destination.real_endpoint(&origin));
        let upstream = upstream.map_err(|error| broker.fault(error))?;
        let origin = Target::web(&format!("{}://{origin}", destination.scheme())).origin();
        let target = url_at(&origin, request.uri());
        let relay = Relay::new(broker.downgrade(), upstream, None);
        drop(broker);
        relay.pass(request, target, |_| {}).await
    }

    fn upstream(
        &self,
        broker: &Broker,
        named: &str,
        real: net::Endpoint,
    ) -> Result<Upstream, Error> {
        let mut upstreams = self
            .upstreams
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let key = (named.to_owned(), real.clone());
        if let Some(upstream) = upstreams.get(&key) {
            return Ok(upstream.clone());
        }
        let dialer = || Ok(Dialer::new(broker, &[])?.resolving(named, real));
        let upstream = Upstream::dialing(broker, dialer, Http2For::Http2Clients)?;
        upstreams.insert(key, upstream.clone());
        Ok(upstream)
    }
}

/// A proxy can only close the connection.
fn refused() -> io::Error {
    io::ErrorKind::ConnectionRefused.into()
}
