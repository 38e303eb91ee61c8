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
    pub fn entry(&self) -> usize {
        self.entry
    }

    /// The message and the selector, such as `response $.note`.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What was found, such as `a GitHub token`.
    pub fn what(&self) -> &str {
        &self.what
    }

    /// Whether the place is one of the usual credential headers, such as `Authorization`.
    pub fn is_credential_header(&self) -> bool {
        self.cause == Cause::CredentialHeader
    }

    /// The selector to list under `public`, if the value only looks like a secret. There is none
    /// for a usual credential header, for what `redact` selects, or for a secret from elsewhere.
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
