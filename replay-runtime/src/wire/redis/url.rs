//! The URL of a real server.

use bytes::Bytes;
use percent_encoding::percent_decode_str;

use crate::exchange::{Error, ErrorKind};
use crate::syntax::url::Target;

const DEFAULT_PORT: u16 = 6379;

/// Whether a server is reached through TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Security {
    Plain,
    Tls,
}

/// Where a real server is, and how to log in.
pub(crate) struct Address {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) security: Security,
    /// The arguments of `AUTH`. If there are none, the client's own are used.
    pub(super) credentials: Vec<Bytes>,
}

impl Address {
    /// A server that a client has connected to by itself, and so has the credentials for.
    #[cfg(feature = "intercept")]
    pub(crate) fn new(host: &str, port: u16, security: Security) -> Self {
        Self {
            host: host.to_owned(),
            port,
            security,
            credentials: Vec::new(),
        }
    }
}

/// A server's address, and what its URL tells a client to ask for.
pub(super) struct Url {
    pub(super) address: Address,
    /// The database and the version of RESP, as they end a URL: `/2?protocol=resp3`.
    pub(super) options: String,
}

impl Url {
    pub(super) fn parse(url: &str) -> Result<Self, Error> {
        let url = url.trim();
        let target = Target::web(url);
        let security = match target.scheme.to_ascii_lowercase().as_str() {
            "redis" | "valkey" => Security::Plain,
            "rediss" | "valkeys" => Security::Tls,
            _ => return Err(invalid("must start with redis:// or rediss://")),
        };
        let (host, port) = match target.host.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, port.parse().ok()),
            _ => (target.host, Some(DEFAULT_PORT)),
        };
        let database = target.path.trim_matches('/');
        let is_database = database.is_empty() || database.parse::<u32>().is_ok();
        let Some(port) = port.filter(|_| is_database && !host.is_empty()) else {
            return Err(invalid(
                "must look like redis://user:password@host:6379/0, with any `/`, `?` or `#` in \
                 the password percent-encoded",
            ));
        };
        let mut options = String::new();
        if !matches!(database, "" | "0") {
            options = format!("/{database}");
        }
        let is_for_client = |pair: &&str| pair.starts_with("protocol=") || pair.starts_with("db=");
        let parameters: Vec<_> = url[target.query].split('&').filter(is_for_client).collect();
        if !parameters.is_empty() {
            options = format!("{options}?{}", parameters.join("&"));
        }
        let address = Address {
            host: host.to_owned(),
            port,
            security,
            credentials: credentials(&url[target.scheme.len() + "://".len()..]),
        };
        Ok(Self { address, options })
    }
}

/// `rest` is what follows `://`.
fn credentials(rest: &str) -> Vec<Bytes> {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let Some((user_information, _)) = authority.rsplit_once('@') else {
        return Vec::new();
    };
    // As for redis-cli, a lone word is the password.
    let words = match user_information.split_once(':') {
        Some(("", password)) => vec![password],
        Some((user, password)) => vec![user, password],
        None => vec![user_information],
    };
    if words == [""] {
        return Vec::new();
    }
    let decode = |word| percent_decode_str(word).collect();
    words.into_iter().map(decode).collect()
}

/// The URL is not repeated, as it may hold a password.
fn invalid(problem: &str) -> Error {
    let report = format!("the Redis server's URL {problem}");
    Error::new(ErrorKind::Settings, report)
}
