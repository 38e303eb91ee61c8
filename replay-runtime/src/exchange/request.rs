//! One call to a service.

use std::fmt;

use bytes::Bytes;

use super::Headers;

/// One call to a service, in any protocol.
///
/// ```
/// # use replay_runtime::Request;
/// let lookup = Request::new("redis", "GET", "user:42");
/// let create = Request::new("http", "POST", "https://api.test/users").with_body("name=Ada");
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
        Self {
            protocol: protocol.into(),
            action: action.into(),
            target: target.into(),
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

    /// The host and the port of a target that is a URL, without user information.
    fn host(&self) -> &str {
        let Some((scheme, rest)) = self.target.split_once("://") else {
            return "";
        };
        if scheme.contains(['/', '?', ' ']) {
            return "";
        }
        let authority = rest.split(['/', '?', '#']).next().unwrap_or("");
        authority.rsplit('@').next().unwrap_or("")
    }
}

/// Leaves out the path, the query, header values and the body: any of them may hold a secret.
impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("protocol", &self.protocol)
            .field("action", &self.action)
            .field("host", &self.host())
            .field("headers", &self.headers)
            .field("body_len", &self.body.len())
            .finish_non_exhaustive()
    }
}
