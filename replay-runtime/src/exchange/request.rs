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
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("queue", "PUSH", "orders");
    /// assert!(request.body().is_empty());
    /// ```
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
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("http", "GET", "https://shop.test/tea").with_header("Accept", "text/csv");
    /// assert_eq!(request.headers().get("accept"), Some(&b"text/csv"[..]));
    /// ```
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl AsRef<[u8]>) -> Self {
        self.headers.append(name, value);
        self
    }

    /// Replaces all headers.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("http", "GET", "https://shop.test/tea").with_header("Accept", "text/csv");
    /// assert!(request.with_headers(Headers::new()).headers().is_empty());
    /// ```
    #[must_use]
    pub fn with_headers(self, headers: Headers) -> Self {
        Self { headers, ..self }
    }

    /// Replaces the body.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("queue", "PUSH", "orders").with_body("tea");
    /// assert_eq!(request.body(), "tea");
    /// ```
    #[must_use]
    pub fn with_body(self, body: impl Into<Bytes>) -> Self {
        Self {
            body: body.into(),
            ..self
        }
    }

    /// Replaces the target.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("queue", "POP", "orders-17").with_target("orders");
    /// assert_eq!(request.target(), "orders");
    /// ```
    #[must_use]
    pub fn with_target(self, target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            ..self
        }
    }

    /// The protocol, such as `http`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(Request::new("queue", "POP", "orders").protocol(), "queue");
    /// ```
    pub fn protocol(&self) -> &str {
        &self.protocol
    }

    /// What is done: HTTP's method, or a command.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(Request::new("queue", "POP", "orders").action(), "POP");
    /// ```
    pub fn action(&self) -> &str {
        &self.action
    }

    /// What it is done to: a URL, a key, a statement.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(Request::new("queue", "POP", "orders").target(), "orders");
    /// ```
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The headers.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let is_ranged = |request: &Request| request.headers().get("range").is_some();
    /// assert!(!is_ranged(&Request::new("http", "GET", "https://shop.test/tea")));
    /// ```
    pub fn headers(&self) -> &Headers {
        &self.headers
    }

    /// The body.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("queue", "PUSH", "orders").with_body("2 teas");
    /// assert!(request.body().ends_with(b"teas"));
    /// ```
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
