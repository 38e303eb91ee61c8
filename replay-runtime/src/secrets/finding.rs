//! What is said about a secret, without its value.

use std::fmt;

use super::moment::{Moment, Side};
use crate::exchange::{Error, ErrorKind, shorten};

/// The most characters of a selector or a description that are shown.
const LONGEST: usize = 200;

/// Why a value counts as a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It is in one of the usual credential headers.
    CredentialHeader,
    /// The user said so, with `redact` or `secret`.
    Declared,
    /// Our rules say so, and they may be wrong.
    Detected,
}

/// A place in a cassette that holds a secret, or held one until it was replaced. It never has the
/// value.
///
/// ```
/// use replay_runtime::{Cassette, Request, Response, Settings};
///
/// let request = Request::new("http", "POST", "https://shop.test/login");
/// let response = Response::new().with_chunk(r#"{"password":"hunter2"}"#);
/// let (_, replaced) = Cassette::from_exchanges([(request, response)], &Settings::default())?;
/// assert_eq!(replaced[0].place(), "response $.password");
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(crate) entry: usize,
    place: String,
    what: String,
    pub(super) public_selector: Option<String>,
    pub(crate) cause: Cause,
    pub(crate) advice: String,
    pub(crate) kind: ErrorKind,
}

impl Finding {
    /// `selector` has been masked.
    pub(super) fn new(moment: Moment, selector: Option<&str>, what: &str) -> Self {
        let side = match moment.side {
            Side::Request => "request",
            Side::Response => "response",
        };
        Self {
            entry: moment.call,
            place: format!("{side} {}", shorten(selector.unwrap_or("text"), LONGEST)),
            what: shorten(what, LONGEST),
            public_selector: None,
            cause: Cause::Detected,
            advice: String::new(),
            kind: ErrorKind::Secret,
        }
    }

    pub(crate) fn unchecked(error: &Error) -> Self {
        Self {
            place: "the cassette".into(),
            advice: error.to_string(),
            kind: error.kind(),
            ..Self::new(Moment::request(0), None, "something that can't be checked")
        }
    }

    /// Notes that listing `selector` under `public` stores the value, unless it is too long to
    /// show.
    pub(super) fn undone_by(mut self, selector: Option<String>) -> Self {
        self.public_selector = selector.filter(|selector| selector.len() <= LONGEST);
        self
    }

    pub(super) fn in_entry(self, entry: usize) -> Self {
        Self { entry, ..self }
    }

    /// The index of the entry.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let file = r#"{"format": 3, "entries": [{"request": {"protocol": "http", "action": "GET", "target": "https://shop.test/me"},
    /// #     "response": {"chunks": [{"json": {"password": "hunter2"}}]}}]}"#;
    /// # let cassette = Cassette::from_bytes(file)?;
    /// let findings = cassette.check(&Settings::default());
    /// assert_eq!(cassette.entries()[findings[0].entry()].action(), "GET");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn entry(&self) -> usize {
        self.entry
    }

    /// The message and the selector, such as `response $.note`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let file = r#"{"format": 3, "entries": [{"request": {"protocol": "http", "action": "GET", "target": "https://shop.test/me"},
    /// #     "response": {"chunks": [{"json": {"password": "hunter2"}}]}}]}"#;
    /// # let cassette = Cassette::from_bytes(file)?;
    /// let findings = cassette.check(&Settings::default());
    /// assert_eq!(findings[0].place(), "response $.password");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What was found, such as `a GitHub token`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let file = r#"{"format": 3, "entries": [{"request": {"protocol": "http", "action": "GET", "target": "https://shop.test/me"},
    /// #     "response": {"chunks": [{"json": {"password": "hunter2"}}]}}]}"#;
    /// # let cassette = Cassette::from_bytes(file)?;
    /// let findings = cassette.check(&Settings::default());
    /// assert!(!findings[0].what().contains("hunter2"));
    /// eprintln!("{} holds {}", findings[0].place(), findings[0].what());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn what(&self) -> &str {
        &self.what
    }

    /// Whether the place is one of the usual credential headers, such as `Authorization`.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let request = Request::new("http", "GET", "https://shop.test/tea").with_header("authorization", "Bearer f3a91c07");
    /// let (_, replaced) = Cassette::from_exchanges([(request, Response::new())], &Settings::default())?;
    /// assert!(replaced[0].is_credential_header());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn is_credential_header(&self) -> bool {
        self.cause == Cause::CredentialHeader
    }

    /// The selector to list under `public`, if the value only looks like a secret. There is none
    /// for a usual credential header, for what `redact` selects, or for a secret from elsewhere.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let file = r#"{"format": 3, "entries": [{"request": {"protocol": "http", "action": "GET", "target": "https://shop.test/me"},
    /// #     "response": {"chunks": [{"json": {"password": "hunter2"}}]}}]}"#;
    /// # let cassette = Cassette::from_bytes(file)?;
    /// let findings = cassette.check(&Settings::default());
    /// assert_eq!(findings[0].public_selector(), Some("$.password"));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn public_selector(&self) -> Option<&str> {
        self.public_selector.as_deref()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} holds {}", self.place, self.what)?;
        self.advice
            .lines()
            .try_for_each(|line| write!(f, "\n    {line}"))
    }
}
