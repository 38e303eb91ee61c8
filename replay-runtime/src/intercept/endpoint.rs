//! Where a connection or a datagram was meant to go.

use std::fmt;
use std::net::{IpAddr, SocketAddr};

use crate::syntax::url::is_loopback;

/// A host and a port, as the code under test gave them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Endpoint {
    /// A name in lower case, or an IP address without brackets.
    pub(super) host: String,
    pub(super) port: u16,
}

impl Endpoint {
    pub(super) fn new(host: &str, port: u16) -> Self {
        let host = host.trim_matches(['[', ']']).trim_end_matches('.');
        Self {
            host: host.to_ascii_lowercase(),
            port,
        }
    }

    /// Reads `host[:port]`, as a URL or a `Host` header has it.
    pub(super) fn parse(authority: &str, usual_port: u16) -> Option<Self> {
        let authority: http::uri::Authority = authority.parse().ok()?;
        let port = authority.port_u16().unwrap_or(usual_port);
        Some(Self::new(authority.host(), port))
    }

    pub(super) fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    pub(super) fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self::new(&address.ip().to_canonical().to_string(), address.port())
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
    }
}
