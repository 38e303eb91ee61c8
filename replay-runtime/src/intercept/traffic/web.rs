//! HTTP on an intercepted connection: finding each request's URL, and who is to answer it.

use std::collections::HashMap;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use futures_util::future::{BoxFuture, FutureExt, select};
use http::header::{CONNECTION, HOST};
use http::{HeaderValue, Method, StatusCode, Version};
use hyper::body::Incoming;

use super::direct;
use super::proxy::{self, ServeTunnel};
use super::twin::Twin;
use crate::broker::Broker;
use crate::exchange::Error;
use crate::harness::{LiveFunction, no_broker};
use crate::host::lock;
use crate::http::listener::connection::{Handled, serve};
use crate::http::listener::relay::{Relay, url_at};
use crate::http::listener::upstream::{Http2For, Upstream};
use crate::http::live_mark;
use crate::intercept::endpoint::Endpoint;
use crate::intercept::failure::Failure;
use crate::intercept::rules::Expectation;
use crate::intercept::scopes::Scopes;
use crate::net::{self, Dialer, Offer, Stream};
use crate::syntax::url::Target;

type Request = http::Request<Incoming>;

/// What a connection has shown of the server that it is for.
pub(super) struct Destination {
    pub(super) endpoint: Endpoint,
    /// If it has TLS, the name that this has asked for, or else those that it may have meant.
    pub(super) tls_names: Option<Vec<String>>,
    /// Set if calls may go live.
    pub(super) dialer: Option<Dialer>,
}

/// Serves HTTP/1 or HTTP/2 on one connection. Its calls have real connections of their own.
pub(super) struct Web {
    scopes: Arc<Scopes>,
    serve_tunnel: ServeTunnel,
    /// Without one, each request must name its own, as one for a proxy does.
    destination: Option<Destination>,
    twin: Twin,
    /// By the host in the URL and the place to connect to, which `curl --resolve` sets apart.
    upstreams: Mutex<HashMap<(String, net::Endpoint), Upstream>>,
}

impl Destination {
    /// Where a real connection is offered to the dialer.
    pub(super) fn place_of_real(&self) -> Option<net::Endpoint> {
        self.tls_names.is_none().then(|| self.endpoint.real())
    }

    fn offer(&self, real: Option<Stream>) -> Option<Offer> {
        Some(
            self.dialer
                .as_ref()?
                .opened
                .offer(self.place_of_real(), real?),
        )
    }

    fn scheme(&self) -> &'static str {
        if self.tls_names.is_some() {
            "https"
        } else {
            "http"
        }
    }

    /// The host and port of the URL that the client was given.
    fn origin_of(&self, request: &Request) -> Endpoint {
        let port = self.endpoint.port;
        if let Some([name]) = self.tls_names.as_deref() {
            return Endpoint::new(name, port);
        }
        if self.endpoint.path.is_some() {
            return self.endpoint.clone();
        }
        let usual_port = if self.tls_names.is_some() { 443 } else { 80 };
        let header = request.headers().get(HOST);
        let authority = request.uri().authority().map(|named| named.as_str());
        let named = authority.or(header.and_then(|value| value.to_str().ok()));
        // With another port, or after a lookup of another name, the client has set the header.
        let is_from_the_url = |named: &Endpoint| {
            named.port == port && (self.endpoint.ip().is_some() || self.extends(named))
        };
        let named = named.and_then(|named| Endpoint::parse(named, usual_port));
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

    /// Whether the name that was looked up is `origin`'s with a search domain, which a resolver
    /// may try first.
    fn extends(&self, origin: &Endpoint) -> bool {
        let rest = self.endpoint.host.strip_prefix(&origin.host);
        self.endpoint.ip().is_none() && rest.is_some_and(|rest| rest.starts_with('.'))
    }
}

impl Web {
    pub(super) fn serve(
        scopes: Arc<Scopes>,
        serve_tunnel: ServeTunnel,
        stream: Stream,
        destination: Option<Destination>,
        real: Option<Stream>,
    ) -> BoxFuture<'static, ()> {
        let twin = Twin::default();
        let real = real.map(|real| twin.watch(real));
        let offer = destination.as_ref().and_then(|own| own.offer(real));
        let web = Arc::new(Self {
            scopes,
            serve_tunnel,
            destination,
            twin,
            upstreams: Mutex::default(),
        });
        let handler = web.clone();
        let serving = serve(stream, move |request| handler.clone().handle(request));
        match offer {
            None => serving,
            Some(offer) => async move {
                select(serving, pin!(web.twin.ended())).await;
                drop(offer);
            }
            .boxed(),
        }
    }

    async fn handle(self: Arc<Self>, request: Request) -> Handled {
        let is_for_a_proxy = request.uri().host().is_some() && request.version() < Version::HTTP_2;
        match &self.destination {
            Some(destination) if !is_for_a_proxy => self.relay(request, destination).await,
            _ => self.handle_as_proxy(request).await,
        }
    }

    async fn handle_as_proxy(&self, request: Request) -> Handled {
        let url = request.uri();
        let is_secure = url.scheme_str() == Some("https");
        let host = url.host().ok_or("a request for a proxy names its host")?;
        let usual_port = if is_secure { 443 } else { 80 };
        let endpoint = Endpoint::new(host, url.port_u16().unwrap_or(usual_port));
        if request.method() == Method::CONNECT {
            return proxy::open_tunnel(&self.scopes, self.serve_tunnel.clone(), request, endpoint)
                .await;
        }
        let scopes = &self.scopes;
        let rules = scopes.current();
        let mut real = None;
        if !rules.was_called(&endpoint) {
            match proxy::admit(scopes, endpoint.clone()).await? {
                None if !is_secure => return direct::forward(request, &endpoint).await,
                None => {}
                Some(connection) if connection.expectation == Expectation::Database => {
                    rules.note(&endpoint, 0, Some(Failure::REFUSED));
                    return Err(io::Error::from(io::ErrorKind::ConnectionRefused).into());
                }
                Some(connection) => real = connection.real.filter(|_| !is_secure),
            }
        }
        let destination = Destination {
            tls_names: is_secure.then(|| vec![endpoint.host.clone()]),
            endpoint,
            dialer: rules.dialer(),
        };
        let _offer = destination.offer(real);
        self.relay(request, &destination).await
    }

    async fn relay(&self, mut request: Request, destination: &Destination) -> Handled {
        let rules = self.scopes.current();
        let mut broker = rules
            .broker
            .upgrade()
            .ok_or_else(|| no_broker("this call"))?;
        rules.note_call(&destination.endpoint);
        // Another adapter is recording this call, or the function that makes it.
        let is_marked = live_mark::take(request.headers_mut());
        let is_live = broker.goes_live();
        if is_live && (is_marked || LiveFunction::is_running()) {
            broker = broker.nested();
        }
        let origin = destination.origin_of(&request);
        let upstream = self.upstream(&broker, &origin, destination);
        let upstream = upstream.map_err(|error| broker.fault(error))?;
        let origin = Target::web(&format!("{}://{origin}", destination.scheme())).origin();
        let target = url_at(&origin, request.uri());
        let relay = Relay::new(broker.downgrade(), upstream, None);
        drop(broker);

        let (busy, is_http1) = (self.twin.begin_call(), request.version() < Version::HTTP_2);
        let mut response = relay.pass(request, target, |_| {}).await?;
        if is_live {
            return Ok(response.map(|body| busy.until_end_of(body)));
        }
        // The server went away during the recording, and only a new connection shows that.
        let may_go_away = rules.has_condition(&destination.endpoint);
        if may_go_away && is_http1 && response.status() != StatusCode::SWITCHING_PROTOCOLS {
            response
                .headers_mut()
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }

    fn upstream(
        &self,
        broker: &Broker,
        origin: &Endpoint,
        destination: &Destination,
    ) -> Result<Upstream, Error> {
        let real = destination.real_endpoint(origin);
        let key = (origin.host.clone(), real.clone());
        let mut upstreams = lock(&self.upstreams);
        if let Some(upstream) = upstreams.get(&key) {
            return Ok(upstream.clone());
        }
        let dialer = || {
            let dialer = destination
                .dialer
                .clone()
                .map_or_else(|| Dialer::new(broker, &[]), Ok);
            Ok(dialer?.resolving(&origin.host, real))
        };
        let upstream = Upstream::dialing(broker, dialer, Http2For::Http2Clients)?;
        // The connection may outlast a set-up that replays, and the test may then go live.
        if broker.may_dial() {
            upstreams.insert(key, upstream.clone());
        }
        Ok(upstream)
    }
}
