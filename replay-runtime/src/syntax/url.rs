//! The parts of a request's target, as they are written.

use std::net::IpAddr;
use std::ops::Range;

use super::search::{length_before, run_end};

/// A target in parts. One that is not a URL is all `path`.
pub(crate) struct Target<'a> {
    pub(crate) scheme: &'a str,
    /// The host and the port, without user information.
    pub(crate) host: &'a str,
    pub(crate) path: &'a str,
    /// The span of the query in the target.
    pub(crate) query: Range<usize>,
    /// Whether it has a URL's syntax, with or without an origin.
    pub(crate) is_url: bool,
}

impl<'a> Target<'a> {
    /// A web address, which may be only a path. A fragment is never sent, so it is left out.
    pub(crate) fn web(target: &'a str) -> Self {
        let (sent, _fragment) = split_at_mark(target, b'#');
        let mut parts = Self::url(sent);
        if parts.path.is_empty() {
            parts.path = "/";
        }
        parts
    }

    /// A target that is a URL only if it starts with a scheme. It may be a key or a statement.
    pub(crate) fn any(target: &'a str) -> Self {
        if scheme_of(target).is_empty() {
            Self::opaque(target)
        } else {
            Self::url(target)
        }
    }

    /// A target that is never a URL, whatever it looks like.
    pub(crate) fn opaque(target: &'a str) -> Self {
        Self {
            scheme: "",
            host: "",
            path: target,
            query: target.len()..target.len(),
            is_url: false,
        }
    }

    fn url(target: &'a str) -> Self {
        let scheme = scheme_of(target);
        let (host, rest) = match scheme {
            "" => ("", target),
            _ => split_host(&target[scheme.len() + "://".len()..]),
        };
        let (path, query) = split_at_mark(rest, b'?');
        Self {
            scheme,
            host,
            path,
            query: target.len() - query.len()..target.len(),
            is_url: true,
        }
    }

    /// `scheme://host[:port]` in lower case and without a default port, or `""` if there is none.
    pub(crate) fn origin(&self) -> String {
        if self.scheme.is_empty() {
            return String::new();
        }
        let mut origin = String::with_capacity(self.scheme.len() + self.host.len() + 3);
        origin.push_str(self.scheme);
        origin.push_str("://");
        origin.push_str(self.host);
        origin.make_ascii_lowercase();
        let default_port = match &origin[..self.scheme.len()] {
            "http" => ":80",
            "https" => ":443",
            _ => return origin,
        };
        if origin.ends_with(default_port) {
            origin.truncate(origin.len() - default_port.len());
        }
        origin
    }
}

/// Splits `host[:port]`. An IPv6 address keeps its brackets, and a missing port is empty.
pub(crate) fn split_port(address: &str) -> (&str, &str) {
    let parts = address.rsplit_once(':').filter(|_| !address.ends_with(']'));
    parts.unwrap_or((address, ""))
}

/// Whether a host, without its port, is this machine's loopback interface.
pub(crate) fn is_loopback(host: &str) -> bool {
    let ip = host.trim_matches(['[', ']']).parse();
    host.eq_ignore_ascii_case("localhost") || ip.is_ok_and(is_loopback_ip)
}

/// A connection to the unspecified address goes to loopback too.
pub(crate) fn is_loopback_ip(ip: IpAddr) -> bool {
    let ip = ip.to_canonical();
    ip.is_loopback() || ip.is_unspecified()
}

/// Where the query is in a value that is one URL, or one absolute path, with parameters.
pub(crate) fn query_in_value(value: &[u8]) -> Option<Range<usize>> {
    let url = str::from_utf8(value).ok()?;
    if !url.starts_with('/') && scheme_of(url).is_empty() {
        return None;
    }
    let query = Target::web(url).query;
    let is_in_url = |byte| !matches!(byte, b'<' | b'>' | ..=b' ');
    let is_one_url = run_end(value, 0, is_in_url) == value.len();
    (is_one_url && value[query.clone()].contains(&b'=')).then_some(query)
}

/// What comes before `://`, or `""`.
fn scheme_of(target: &str) -> &str {
    let is_scheme_byte =
        |byte| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'+' | b'-' | b'.');
    let end = run_end(target.as_bytes(), 0, is_scheme_byte);
    match target.as_bytes()[end..] {
        [b':', b'/', b'/', ..] => &target[..end],
        _ => "",
    }
}

/// Of what follows `://`: the host without user information, and what follows the host.
fn split_host(text: &str) -> (&str, &str) {
    let mut start = 0;
    let mut end = 0;
    let mut rest = text.as_bytes();
    loop {
        match rest {
            [] | [b'/' | b'?' | b'#', ..] => return (&text[start..end], &text[end..]),
            [byte, others @ ..] => {
                end += 1;
                if *byte == b'@' {
                    start = end;
                }
                rest = others;
            }
        }
    }
}

/// What comes before the first `mark`, and what comes after it.
fn split_at_mark(text: &str, mark: u8) -> (&str, &str) {
    let end = length_before(text.as_bytes(), mark);
    (&text[..end], text.get(end + 1..).unwrap_or(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_web_address_is_split_as_it_is_sent() {
        let text = "HTTPS://me:p@ss@Api.Test:443/a@b?c=?#d";
        let target = Target::web(text);
        assert_eq!(target.origin(), "https://api.test");
        assert_eq!(target.path, "/a@b");
        assert_eq!(&text[target.query], "c=?");
    }

    #[test]
    fn loopback_is_known_by_its_address_and_not_by_how_its_name_starts() {
        for address in ["LocalHost:80", "127.0.0.2", "0.0.0.0:1", "[::1]", "[::]:1"] {
            assert!(is_loopback(split_port(address).0), "{address}");
        }
        for address in ["127.example.test", "localhost.test:80", "[::2]:1", ""] {
            assert!(!is_loopback(split_port(address).0), "{address}");
        }
    }

    #[test]
    fn a_statement_is_not_a_url() {
        let target = Target::any("select ? from a");
        assert!(!target.is_url);
        assert!(target.query.is_empty());
    }
}
