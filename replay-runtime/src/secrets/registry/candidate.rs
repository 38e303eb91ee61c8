//! What detection tells the registry about a secret.

use super::multi_search::{DISTINCT_LENGTH, SHORT_LENGTH};
use crate::values::placeholder::stand_in::Shape;

/// A value that was taken for a secret.
#[derive(Clone)]
pub(crate) struct Candidate {
    /// The field, header or variable that announced it.
    pub(crate) name: Vec<u8>,
    /// Decoded.
    pub(crate) value: Vec<u8>,
    pub(crate) spread: Spread,
    pub(crate) shape: Shape,
}

impl Candidate {
    pub(crate) fn new(name: &[u8], value: &[u8], spread: Spread) -> Self {
        Self {
            name: name.to_vec(),
            value: value.to_vec(),
            spread,
            shape: Shape::Text,
        }
    }

    pub(crate) fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }
}

/// Where a secret is replaced, besides under a secret's name. The more a value is like ordinary
/// text, the fewer places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    Everywhere,
    /// Inside any value, but never in a key.
    Values,
    /// Where it is a whole field, header or path segment.
    WholeFields,
    /// Like `WholeFields`, but in requests only, so that the client can send it back.
    WholeRequestFields,
    Nowhere,
    /// Nowhere, and the same text under a secret's name is another secret.
    Cookies,
}

/// Whether a value is too short to be found anywhere, but will do as a whole word.
pub(crate) fn is_short_mix(value: &[u8]) -> bool {
    (SHORT_LENGTH..DISTINCT_LENGTH).contains(&value.len())
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
}

pub(crate) fn is_word_or_number(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphabetic) || value.iter().all(u8::is_ascii_digit)
}

/// Whether a value is a default password that is also an everyday name. Format 1's keys depend on
/// the answer.
pub(crate) fn is_commonplace(value: &[u8]) -> bool {
    matches!(
        value,
        b"password" | b"authorization" | b"postgres" | b"rabbitmq" | b"minioadmin" | b"database"
    )
}
