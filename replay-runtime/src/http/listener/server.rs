//! The adapter for clients that take a base URL.

use std::sync::Arc;

use http::header::{AUTHORIZATION, HOST, SET_COOKIE};
use http::{HeaderMap, HeaderValue, StatusCode, Uri};
use hyper::body::Incoming;

use super::connection::{self, Handled};
use super::links::Links;
use super::relay::{Relay, url_at};
use super::{Listen, bind};
use crate::broker::{Mode, WeakBroker};
use crate::exchange::{Error, ErrorKind};
use crate::http::body::Body;
use crate::http::respond;
use crate::syntax::url::Target;

/// A loopback HTTP server that stands in for one upstream, which may be HTTPS.
///
/// ```
/// # fn test() -> Result<(), replay_runtime::Error> {
/// let server = replay_runtime::http::Server::start("https://api.github.com")?;
/// let base_url = server.url();
/// # Ok(()) }
/// ```
///
/// The upstream's address in headers and text bodies becomes the server's, so a client that follows
/// a link comes back here. The cassette holds the upstream's. The server stops when its test ends;
/// [`Listen`] starts one with options.
#[derive(Clone, Debug)]
pub struct Server {
    url: String,
}

/// What a running [`Server`] needs to serve a request.
struct ReverseProxy {
    broker: WeakBroker,
    relay: Relay,
    /// `scheme://host[:port]`, or empty for a cassette whose targets are only paths.
    upstream: String,
    inward: Links,
    outward: Links,
}

impl Server {
    /// Starts a server for the current test's broker.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = http::Server::start("https://shop.test")?;
    /// assert!(server.url().starts_with("http://127.0.0.1:"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn start(upstream_url: &str) -> Result<Self, Error> {
        Listen::new().server(upstream_url)
    }

    /// What to use in place of the upstream's URL. It has that URL's path, without a final slash.
    /// It starts with `ws://` if that URL is a WebSocket's.
    ///
    /// `Url::join` replaces the last segment of such a path. To keep it, add the slash:
    /// `format!("{}/", server.url())`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = http::Server::start("https://shop.test/v2/")?;
    /// assert!(server.url().ends_with("/v2"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Listen {
    /// Starts a [`Server`]. An empty `upstream_url` replays a cassette whose targets are only
    /// paths.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// let server = http::Listen::new().with_broker(broker).server("https://shop.test")?;
    /// assert!(server.url().starts_with("http://127.0.0.1:"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn server(self, upstream_url: &str) -> Result<Server, Error> {
        let (broker, listener, relay) = bind(self)?;
        let address = listener.address();
        // A WebSocket's URL names the HTTP origin of its handshake.
        let (scheme, upstream_url) = match upstream_url.strip_prefix("ws") {
            Some(rest) => ("ws", &*format!("http{rest}")),
            None => ("http", upstream_url),
        };
        if !upstream_url.is_empty() || broker.goes_live() {
            check(upstream_url)?;
        }
        let target = Target::web(upstream_url);
        broker.see_host(target.host, None);
        let local = format!("http://{address}");
        let upstream = target.origin();
        let proxy = Arc::new(ReverseProxy {
            broker: broker.downgrade(),
            relay,
            inward: Links::new(&upstream, &local),
            outward: Links::new(&local, &upstream),
            upstream,
        });
        listener.serve(&broker, move |stream| {
            let proxy = proxy.clone();
            connection::serve(stream, move |request| proxy.clone().handle(request))
        })?;
        Ok(Server {
            url: format!("{scheme}://{address}{}", target.path.trim_end_matches('/')),
        })
    }
}

impl ReverseProxy {
    async fn handle(self: Arc<Self>, mut request: http::Request<Incoming>) -> Handled {
        request.headers_mut().remove(HOST);
        let is_head = request.method() == http::Method::HEAD;
        let target = url_at(&self.upstream, request.uri());
        let is_host_signed = signs_host(&request);
        let adapt = |request: &mut _| self.outward.in_request(request);
        let mut response = self.relay.pass(request, target, adapt).await?;
        if is_host_signed
            && let Some(error) = signature_refusal(&response)
            && let Some(broker) = self.broker.upgrade()
        {
            // Only then is the refusal sure to be today's, and not a recorded one.
            if broker.mode() == Mode::Record {
                return Ok(respond::fault(&broker.fault(error)));
            }
            self.relay.tell(&error.to_string());
        }
        make_cookies_local(response.headers_mut());
        Ok(self.inward.in_response(response, is_head))
    }
}

/// The URL is not repeated, as it may hold a password.
fn check(upstream_url: &str) -> Result<(), Error> {
    let uri = upstream_url
        .parse::<Uri>()
        .ok()
        .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let problem = match uri {
        None => "must look like https://api.example.com",
        Some(uri)
            if uri
                .authority()
                .is_some_and(|authority| authority.as_str().contains('@')) =>
        {
            "must hold no user name or password: give those to the client"
        }
        Some(uri) if uri.query().is_some() => "must have no query: let the client send it",
        Some(_) => return Ok(()),
    };
    Err(Error::new(
        ErrorKind::Settings,
        format!("the upstream's URL {problem}"),
    ))
}

/// Takes off the attributes that would make a client refuse a cookie from `http://127.0.0.1`.
fn make_cookies_local(headers: &mut HeaderMap) {
    for (_, value) in headers.iter_mut().filter(|(name, _)| *name == SET_COOKIE) {
        let mut parts = value.as_bytes().split(|byte| *byte == b';');
        let pair = parts.next().unwrap_or_default();
        // The clients that know these prefixes demand `Secure`, and take loopback for secure.
        let needs_secure = pair.starts_with(b"__Secure-") || pair.starts_with(b"__Host-");
        let mut kept = vec![pair];
        kept.extend(parts.filter(|attribute| {
            let name = attribute.split(|byte| *byte == b'=').next();
            let name = name.unwrap_or_default().trim_ascii().to_ascii_lowercase();
            name != b"domain" && (name != b"secure" || needs_secure)
        }));
        if let Ok(local) = HeaderValue::from_bytes(&kept.join(&b';')) {
            *value = local;
        }
    }
}

/// Whether a request's signature covers `host`, as those of AWS, Google Storage and Azure do.
fn signs_host<B>(request: &http::Request<B>) -> bool {
    let authorization = request.headers().get(AUTHORIZATION);
    let authorization = authorization.and_then(|value| value.to_str().ok());
    let places = [authorization, request.uri().query()];
    places.into_iter().flatten().any(|text| {
        let text = text.to_ascii_lowercase().replace("%3b", ";");
        let (_, rest) = text.split_once("signedheaders=").unwrap_or_default();
        let names = rest.split([',', '&', ' ']).next().unwrap_or_default();
        names.split(';').any(|name| name == "host")
    })
}

/// The fault for the response to such a request, if it is a refusal that names no other cause.
fn signature_refusal(response: &http::Response<Body>) -> Option<Error> {
    let body = response.body().as_whole().cloned().unwrap_or_default();
    let body = String::from_utf8_lossy(&body).to_ascii_lowercase();
    let has_error_code = body.contains("<code>") || body.contains("\"__type\"");
    let has_other_cause = has_error_code && !body.contains("signature");
    let is_refused = matches!(
        response.status(),
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN
    );
    let report = "the service refused a call whose signature covers `Host`. Through a `Server`, \
                  the client signs the server's address, and the service checks its own. Give \
                  the client the real URL, and `http::Proxy` or `http::client()`.";
    (is_refused && !has_other_cause).then(|| Error::new(ErrorKind::Settings, report))
}
