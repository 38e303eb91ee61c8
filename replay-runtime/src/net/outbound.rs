//! The user's own outbound proxy: which one the environment names for a URL, and a tunnel through
//! it. hyper-util has both, but not in the older versions that a user's lock file may hold.

use std::net::IpAddr;
use std::{env, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, Request, Uri};
use http_body_util::Empty;
use hyper_util::rt::TokioIo;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use super::endpoint::Stream;
use crate::harness::environment::{OUTBOUND_PREFIX, PROXY_VARIABLES};

/// What the proxy variables say.
pub(super) struct Proxies {
    http: Option<OutboundProxy>,
    https: Option<OutboundProxy>,
    /// The value of `NO_PROXY`.
    exempt: String,
}

impl Proxies {
    pub(super) fn from_env() -> Self {
        let read = |name| env::var(format!("{OUTBOUND_PREFIX}{name}")).or_else(|_| env::var(name));
        let [all, http, https, exempt] = PROXY_VARIABLES.map(|names| {
            let mut values = names.into_iter().flat_map(read);
            values.find(|value| !value.is_empty()).unwrap_or_default()
        });
        let parse = |url| OutboundProxy::parse(url).or_else(|| OutboundProxy::parse(&all));
        Self {
            http: parse(&http),
            https: parse(&https),
            exempt,
        }
    }

    pub(super) fn for_service(&self, service: &Uri) -> Option<&OutboundProxy> {
        let proxy = match service.scheme_str()? {
            "http" => &self.http,
            "https" => &self.https,
            _ => return None,
        };
        let host = service.host()?;
        let is_exempt = self.exempt.split(',').any(|rule| covers(rule, host));
        proxy.as_ref().filter(|_| !is_exempt)
    }
}

/// A rule of `NO_PROXY` is `*`, an IP address, a network, or a domain with all its subdomains.
fn covers(rule: &str, host: &str) -> bool {
    let rule = rule.trim();
    if rule == "*" {
        return true;
    }
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        let network = rule.parse::<IpNet>();
        return rule.parse() == Ok(address) || network.is_ok_and(|net| net.contains(&address));
    }
    let domain = rule.strip_prefix('.').unwrap_or(rule).to_ascii_lowercase();
    let host = host.to_ascii_lowercase();
    let subdomain = host.strip_suffix(&domain).filter(|_| !domain.is_empty());
    subdomain.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// A proxy's address, and the login that its URL held.
pub(crate) struct OutboundProxy {
    pub(super) uri: Uri,
    login: Option<HeaderValue>,
}

impl OutboundProxy {
    /// A URL with no scheme is an `http` one.
    fn parse(url: &str) -> Option<Self> {
        let url: Uri = url.parse().ok()?;
        let authority = url.authority()?.as_str();
        let (login, address) = match authority.rsplit_once('@') {
            Some((login, address)) => (Some(basic_auth(login)?), address),
            None => (None, authority),
        };
        let scheme = url.scheme_str().unwrap_or("http");
        let uri = format!("{scheme}://{address}/").parse().ok()?;
        Some(Self { uri, login })
    }

    /// The value of `Proxy-Authorization`.
    pub(crate) fn basic_auth(&self) -> Option<&HeaderValue> {
        self.login.as_ref()
    }

    /// Makes `stream`, which goes to this proxy, a connection to `host`.
    pub(super) async fn tunnel(&self, stream: Stream, host: &str, port: u16) -> io::Result<Stream> {
        let address = format!("{host}:{port}");
        let mut request = Request::connect(&address).header(HOST, &address);
        if let Some(login) = &self.login {
            request = request.header(PROXY_AUTHORIZATION, login);
        }
        let request = request.body(Empty::<Bytes>::new());
        let request = request.map_err(io::Error::other)?;
        let mut http1 = hyper::client::conn::http1::Builder::new();
        let opened = http1
            .title_case_headers(true)
            .handshake(TokioIo::new(stream));
        let (mut sender, connection) = opened.await.map_err(io::Error::other)?;
        tokio::spawn(connection.with_upgrades());
        let response = sender.send_request(request).await;
        let response = response.map_err(io::Error::other)?;
        if !response.status().is_success() {
            let report = format!("the outbound proxy answered {}", response.status());
            return Err(io::Error::other(report));
        }
        let tunnel = hyper::upgrade::on(response).await;
        Ok(Box::new(TokioIo::new(tunnel.map_err(io::Error::other)?)))
    }
}

/// `login` is `user` or `user:password`, percent-encoded.
fn basic_auth(login: &str) -> Option<HeaderValue> {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decoded: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
    let mut value = HeaderValue::try_from(format!("Basic {}", STANDARD.encode(decoded))).ok()?;
    value.set_sensitive(true);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_of_no_proxy_covers_its_hosts_and_no_others() {
        for (rule, covered, other) in [
            ("api.test", "API.test", "myapi.test"),
            (" api.test ", "eu.api.test", "api.test.org"),
            (".api.test", "api.test", "test"),
            ("127.0.0.1", "127.0.0.1", "127.0.0.10"),
            ("127.0.0.0/24", "127.0.0.9", "127.0.1.9"),
            ("::1", "[::1]", "[::2]"),
        ] {
            assert!(covers(rule, covered), "{rule}");
            assert!(!covers(rule, other), "{rule}");
        }
        assert!(!covers("", "api.test."));
        assert!(!covers("0.1", "127.0.0.1"));
    }

    #[test]
    fn a_proxys_url_gives_its_address_and_its_login() {
        let proxy = OutboundProxy::parse("ann:p%40ss@proxy.test:3128").unwrap();
        assert_eq!(proxy.uri, "http://proxy.test:3128/");
        assert_eq!(proxy.basic_auth().unwrap(), "Basic YW5uOnBAc3M=");
        assert!(OutboundProxy::parse("").is_none());
    }
}
