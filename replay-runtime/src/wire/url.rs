//! The parts of a real server's URL.

use percent_encoding::percent_decode_str;

use crate::syntax::url::split_port;

/// `scheme://user:password@host:port/path?query`, each part as it is written, or empty.
pub(crate) struct Url {
    /// In lower case.
    pub(super) scheme: String,
    pub(super) user: String,
    /// `None` if the user information has no colon.
    pub(super) password: Option<String>,
    pub(super) host: String,
    pub(super) port: Option<u16>,
    /// Without its first slash.
    pub(super) path: String,
    query: String,
}

impl Url {
    pub(super) fn parse(text: &str) -> Option<Self> {
        // Any other `#` is data, as it is to libpq. This one is redis-rs's, and is not honoured.
        let text = text.trim().trim_end_matches("#insecure");
        let (scheme, rest) = text.split_once("://")?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, address) = authority.rsplit_once('@').unwrap_or(("", authority));
        let mut login = login.splitn(2, ':').map(str::to_owned);
        let (host, port) = split_port(address);
        Some(Self {
            scheme: scheme.to_ascii_lowercase(),
            user: login.next()?,
            password: login.next(),
            host: host.to_owned(),
            port: match port {
                "" => None,
                _ => Some(port.parse().ok()?),
            },
            path: path.to_owned(),
            query: query.to_owned(),
        })
    }

    /// The names and values of the query.
    pub(super) fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.query.split('&');
        pairs.filter_map(|pair| pair.split_once('='))
    }

    /// The last value that the query gives to any of these names.
    pub(super) fn parameter(&self, names: &[&str]) -> Option<&str> {
        let is_wanted = |(name, value): &(&str, &str)| names.contains(name) && !value.is_empty();
        Some(self.parameters().filter(is_wanted).last()?.1)
    }

    /// The query's value for one of `names`, or else `part`, decoded. `None` if both are empty.
    pub(super) fn value(&self, names: &[&str], part: &str) -> Option<String> {
        Some(decode(self.parameter(names).unwrap_or(part))).filter(|value| !value.is_empty())
    }
}

pub(super) fn decode(written: &str) -> String {
    percent_decode_str(written).decode_utf8_lossy().into_owned()
}
