use std::fmt;
use std::ops::Range;

use bytes::Bytes;

use super::Headers;

/// The protocol of the HTTP adapters.
pub(crate) const HTTP: &str = "http";
/// The protocol of `call` and `#[replayable]`.
pub(crate) const CALL: &str = "call";

/// One call to a service, in any protocol.
///
/// ```
/// # use replay_runtime::Request;
/// let lookup = Request::new("redis", "GET", "user:42");
/// let create = Request::new("http", "POST", "https://api.test/users").with_body(r#"{"name":"Ada"}"#);
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Request {
    pub(crate) protocol: String,
    pub(crate) action: String,
    pub(crate) target: String,
    pub(crate) headers: Headers,
    pub(crate) body: Bytes,
}

impl Request {
    /// A request with no headers and no body. The protocol `"http"` is matched by HTTP's rules.
    pub fn new(
        protocol: impl Into<String>,
        action: impl Into<String>,
        target: impl Into<String>,
    ) -> Self {
        let (protocol, action, target) = (protocol.into(), action.into(), target.into());
        Self {
            protocol,
            action,
            target,
            headers: Headers::new(),
            body: Bytes::new(),
        }
    }

    /// Adds a header.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.headers.append(name, value);
        self
    }

    /// Replaces all headers.
    #[must_use]
    pub fn with_headers(self, headers: Headers) -> Self {
        Self { headers, ..self }
    }

    /// Replaces the body.
    #[must_use]
    pub fn with_body(self, body: impl Into<Bytes>) -> Self {
        Self {
            body: body.into(),
            ..self
        }
    }

    /// Replaces the target.
    #[must_use]
    pub fn with_target(self, target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            ..self
        }
    }

    /// The protocol, such as `http`.
    pub fn protocol(&self) -> &str {
        &self.protocol
    }

    /// What is done: HTTP's method, or a command.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// What it is done to: a URL, a key, a statement.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The headers.
    pub fn headers(&self) -> &Headers {
        &self.headers
    }

    /// The body.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    pub(crate) fn is_http(&self) -> bool {
        self.protocol == HTTP
    }

    pub(crate) fn target_parts(&self) -> Target<'_> {
        Target::split(&self.target, self.is_http())
    }

    /// The line that names this call in reports. Only for a request that has been redacted.
    pub(crate) fn title(&self) -> String {
        let title = match &self.protocol[..] {
            HTTP => format!("{} {}", self.action, self.target),
            CALL => format!("{} {}", self.action, String::from_utf8_lossy(&self.body)),
            other => format!("{other} {} {}", self.action, self.target),
        };
        title.trim_end().to_owned()
    }
}

/// Leaves out the path, the query, header values and the body: any of them may hold a secret.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("protocol", &self.protocol)
            .field("action", &self.action)
            .field("host", &self.target_parts().host)
            .field("headers", &self.headers)
            .field("body_len", &self.body.len())
            .finish_non_exhaustive()
    }
}

/// A target as written, in parts. One that is not a URL is all `path`.
pub(crate) struct Target<'a> {
    pub(crate) scheme: &'a str,
    /// The host and the port, without user information.
    pub(crate) host: &'a str,
    pub(crate) path: &'a str,
    /// Where the query stands in the target.
    pub(crate) query: Range<usize>,
}

impl<'a> Target<'a> {
    pub(crate) fn split(target: &'a str, is_http: bool) -> Self {
        let (mut rest, length) = (target.as_bytes(), target.len());
        while let [
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'+' | b'-' | b'.',
            after @ ..,
        ] = rest
        {
            rest = after;
        }
        let (mut scheme, mut host) = ("", "");
        match rest {
            [b':', b'/', b'/', authority @ ..] if rest.len() < length => {
                scheme = &target[..length - rest.len()];
                let mut from_host = authority;
                rest = authority;
                loop {
                    match rest {
                        [] | [b'/' | b'?' | b'#', ..] => break,
                        [b'@', after @ ..] => (rest, from_host) = (after, after),
                        [_, after @ ..] => rest = after,
                    }
                }
                host = &target[length - from_host.len()..length - rest.len()];
            }
            _ if is_http => rest = target.as_bytes(),
            _ => {
                return Self {
                    scheme,
                    host,
                    path: target,
                    query: length..length,
                };
            }
        }
        let from_query = skip_until(rest, b'?', is_http);
        let path = &target[length - rest.len()..length - from_query.len()];
        let ([b'?', query @ ..] | query) = from_query;
        let after_query = if is_http {
            skip_until(query, b'#', true).len()
        } else {
            0
        };
        Self {
            scheme,
            host,
            path,
            query: length - query.len()..length - after_query,
        }
    }

    /// `scheme://host[:port]` in lower case and without a default port, or `""` if the target has none.
    pub(crate) fn origin(&self) -> String {
        let mut origin = Vec::new();
        self.write_origin(&mut origin);
        String::from_utf8(origin).unwrap_or_default()
    }

    pub(crate) fn write_origin(&self, out: &mut Vec<u8>) {
        if self.scheme.is_empty() {
            return;
        }
        let start = out.len();
        out.extend_from_slice(self.scheme.as_bytes());
        out.extend_from_slice(b"://");
        out.extend_from_slice(self.host.as_bytes());
        let mut rest = &mut out[start..];
        while let [byte, others @ ..] = rest {
            if let b'A'..=b'Z' = *byte {
                *byte |= 0x20;
            }
            rest = others;
        }
        match out[start..] {
            [b'h', b't', b't', b'p', b':', .., b':', b'8', b'0'] => out.truncate(out.len() - 3),
            [
                b'h',
                b't',
                b't',
                b'p',
                b's',
                b':',
                ..,
                b':',
                b'4',
                b'4',
                b'3',
            ] => out.truncate(out.len() - 4),
            _ => {}
        }
    }
}

/// What is left from `stop` on. HTTP never sends a fragment, but another protocol may give `#` a meaning.
fn skip_until(mut rest: &[u8], stop: u8, is_http: bool) -> &[u8] {
    loop {
        rest = match rest {
            [b'@'..=255, b'@'..=255, b'@'..=255, after @ ..] => after,
            [byte, ..] if *byte == stop || (is_http && *byte == b'#') => return rest,
            [_, after @ ..] => after,
            [] => return rest,
        }
    }
}
