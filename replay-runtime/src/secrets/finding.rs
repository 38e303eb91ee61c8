use std::fmt;

use super::registry::Moment;
use crate::exchange::{Error, ErrorKind, shorten};

/// A place in a cassette that holds a secret, or held one until it was replaced. It never has the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(crate) entry: usize,
    place: String,
    what: String,
    pub(crate) advice: String,
    pub(crate) kind: ErrorKind,
}

impl Finding {
    pub(super) fn new(moment: Moment, selector: &str, what: &str, advice: String) -> Self {
        let place = format!(
            "{} {}",
            if moment.is_response {
                "response"
            } else {
                "request"
            },
            shorten(selector, 200)
        );
        Self {
            entry: moment.call,
            place,
            what: shorten(what, 200),
            advice,
            kind: ErrorKind::Secret,
        }
    }

    pub(super) fn replaced(moment: Moment, selector: &str) -> Self {
        Self::new(moment, selector, "a secret", String::new())
    }

    pub(crate) fn unchecked(error: &Error) -> Self {
        let (place, what) = (
            "the cassette".into(),
            "something that can't be checked".into(),
        );
        Self {
            entry: 0,
            place,
            what,
            advice: error.to_string(),
            kind: error.kind(),
        }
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
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} holds {}", self.place, self.what)?;
        self.advice
            .lines()
            .try_for_each(|line| write!(f, "\n    {line}"))
    }
}
