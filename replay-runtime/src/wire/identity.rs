//! What a real server may be called, so that another run knows it again.

use std::env;

use super::url::Url;
use crate::broker::Broker;
use crate::broker::servers::KnownServer;
use crate::net::Endpoint;
use crate::values::origins::first_random_port;
use crate::values::placeholder::redacted;

/// What a server speaks.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub(super) name: &'static str,
    pub(super) usual_port: u16,
}

/// The server at a URL that the user has written. In replay that may be empty, or a placeholder.
pub(super) fn of_url(
    broker: &Broker,
    protocol: Kind,
    written: &str,
    url: Option<&Url>,
) -> KnownServer {
    let masked = broker.mask(written);
    let variable = masked
        .strip_prefix("REDACTED_")
        .filter(|_| redacted::is_plain(masked.as_bytes()));
    identify(
        broker,
        protocol,
        variable,
        url.map(|own| address_of(own, protocol)),
    )
}

/// The server that an intercepted client has connected to.
pub(super) fn of_endpoint(broker: &Broker, protocol: Kind, endpoint: &Endpoint) -> KnownServer {
    identify(broker, protocol, None, Some(address_at(endpoint)))
}

/// The URLs in the environment that point to `endpoint`.
pub(super) fn urls_at(protocol: Kind, endpoint: &Endpoint) -> impl Iterator<Item = Url> {
    let address = address_at(endpoint);
    let urls = env::vars_os().filter_map(|(_, value)| Url::parse(value.to_str()?));
    urls.filter(move |url| address_of(url, protocol) == address)
}

fn address_at(endpoint: &Endpoint) -> String {
    match endpoint {
        Endpoint::Tcp { host, port } => address(host, &port.to_string()),
        Endpoint::Unix(path) => path.display().to_string(),
    }
}

fn identify(
    broker: &Broker,
    protocol: Kind,
    variable: Option<&str>,
    address: Option<String>,
) -> KnownServer {
    let mut names = Vec::from_iter(variable.map(str::to_owned));
    if let Some(address) = &address {
        let holds_it = |value: &str| {
            Url::parse(value).is_some_and(|url| address_of(&url, protocol) == *address)
        };
        let holders = env::vars_os().filter(|(_, value)| value.to_str().is_some_and(holds_it));
        let mut holders = Vec::from_iter(holders.filter_map(|(name, _)| name.into_string().ok()));
        holders.sort();
        names.append(&mut holders);
        let port = address
            .rsplit_once(':')
            .and_then(|(_, port)| port.parse::<u16>().ok());
        let is_random = address.starts_with("localhost:")
            && port >= Some(first_random_port(broker.generated()));
        // A socket's folder is often a temporary one.
        let name = address.rsplit('/').next().filter(|_| !is_random);
        names.extend(name.map(|name| broker.mask(name)));
    }
    broker.see_server(protocol.name, address, &names)
}

fn address_of(url: &Url, protocol: Kind) -> String {
    if url.scheme.ends_with("unix") {
        return format!("/{}", url.path);
    }
    let port = url.value(
        &["port"],
        &url.port.unwrap_or(protocol.usual_port).to_string(),
    );
    address(
        &url.value(&["host"], &url.host).unwrap_or_default(),
        &port.unwrap_or_default(),
    )
}

fn address(host: &str, port: &str) -> String {
    match host.trim_matches(['[', ']']) {
        "" | "127.0.0.1" | "::1" => format!("localhost:{port}"),
        host => format!("{}:{port}", host.to_ascii_lowercase()),
    }
}
