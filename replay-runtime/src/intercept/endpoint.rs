//! Where a connection or a datagram was meant to go.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use crate::net;
use crate::syntax::url::is_loopback;

/// A host and a port, as the code under test gave them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Endpoint {
    /// A name in lower case, or an IP address without brackets.
    pub(super) host: String,
    pub(super) port: u16,
    /// Set for a Unix socket. Its host is then its file's name, since its folder may change.
    pub(super) path: Option<PathBuf>,
}

impl Endpoint {
    pub(super) fn new(host: &str, port: u16) -> Self {
        let host = host.trim_matches(['[', ']']).trim_end_matches('.');
        Self {
            host: host.to_ascii_lowercase(),
            port,
            path: None,
        }
    }

    #[cfg(unix)]
    pub(super) fn unix(path: PathBuf) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        Self {
            host: name.trim_matches(['.', '-']).to_ascii_lowercase(),
            port: 80,
            path: Some(path),
        }
    }

    /// Where the real server is.
    pub(super) fn real(&self) -> net::Endpoint {
        match self.path.clone() {
            Some(path) => net::Endpoint::Unix(path),
            None => net::Endpoint::Tcp {
                host: self.host.clone(),
                port: self.port,
            },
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

    /// The names that a client which sends none may know it by.
    pub(super) fn names(&self) -> Vec<String> {
        let mut names = vec![self.host.clone()];
        let local = self.is_local().then_some("localhost");
        for name in super::hosts::names_of(&self.host).chain(local) {
            if !names.iter().any(|own| own == name) {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// Whether it is on this machine.
    pub(super) fn is_local(&self) -> bool {
        self.is_loopback() || self.path.is_some()
    }

    /// One endpoint for all the addresses of `localhost`, which a client tries in turn.
    pub(super) fn canonical(&self) -> Self {
        match self.is_loopback() {
            true => Self::new("localhost", self.port),
            false => self.clone(),
        }
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self::new(&address.ip().to_canonical().to_string(), address.port())
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, path } = self;
        if path.is_some() {
            f.write_str(host)
        } else if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
    }
}
