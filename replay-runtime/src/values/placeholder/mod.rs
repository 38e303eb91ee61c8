//! What a cassette holds in the place of a value that it can't or must not store.
//!
//! | Placeholder | Stands for |
//! |---|---|
//! | `loopback-1.invalid` | A server on a random port |
//! | `GENERATED_1`, `436372833400001` | A value that rehearsal saw the client make up, as text or as a number |
//! | `REDACTED_1` | A secret that the client brought, in a rehearsed recording |
//! | `GENERATED_uuid_1`, `436372833100001` | The same, where the setting `generated` names it |
//! | `REDACTED`, `REDACTED_API_KEY` | A secret that the client brought, or got from `secret` |
//! | `REDACTED_access_token_1` | A secret that a service issued. A response may spell it as a [stand-in](stand_in) |
//! | `REDACTED_ANY` | Any value |
//!
//! This file has those that [`Placeholder`] numbers, and [`redacted`] those of secrets.

pub(crate) mod jwt;
pub(crate) mod redacted;
pub(crate) mod stand_in;

use std::borrow::Cow;
use std::ops::Range;

use self::stand_in::StandIn;
use crate::exchange::{Request, Response};
use crate::protocol::IGNORED;
use crate::syntax::edit::{self, Edit};
use crate::syntax::{find, run_end};

/// What sort of value a placeholder stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// The host and port of a server on loopback.
    Loopback,
    Uuid,
    /// Anything else that a selector of `generated` points to.
    Value,
    Time,
    /// The id of one call, which the service echoes.
    Id,
    /// A value that rehearsal has seen to vary.
    Learned,
    /// A secret that the client brought.
    Secret,
    /// A name that a client gives to something that lasts only as long as its session.
    Name,
}

impl Kind {
    /// Whether a value must be the same wherever its placeholder appears. Two readings of a clock
    /// may be equal in one run and not in the next, and ids of calls are used again.
    pub(crate) fn has_identity(self) -> bool {
        !matches!(self, Self::Time | Self::Id)
    }
}

/// Stands for one value of a run. Each kind is numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Placeholder {
    pub(crate) kind: Kind,
    pub(crate) number: usize,
}

/// How a value was written where it appeared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Text,
    /// As a number, which its placeholder is too.
    Number,
    /// A UUID in capitals.
    UpperCase,
    /// A UUID without hyphens.
    Simple,
}

const TEXT_MARKER: &str = "GENERATED_";
/// `GENERATED` on a telephone's keys. With six more digits a double still holds it exactly.
const NUMBER_MARKER: &str = "436372833";
const LOOPBACK_MARKER: &str = "loopback-";
const LOOPBACK_SUFFIX: &str = ".invalid";
const UPLOAD_MARKER: &str = " bytes with the SHA-256 ";
const NUMBER_WIDTH: usize = 5;

/// What comes before the number in each spelling.
const PREFIXES: [(Kind, Form, &str); 17] = [
    (Kind::Loopback, Form::Text, LOOPBACK_MARKER),
    (Kind::Uuid, Form::Text, "GENERATED_uuid_"),
    (Kind::Uuid, Form::UpperCase, "GENERATED_UUID_"),
    (Kind::Uuid, Form::Simple, "GENERATED_uuidhex_"),
    (Kind::Value, Form::Text, "GENERATED_value_"),
    (Kind::Value, Form::Number, "4363728331"),
    (Kind::Time, Form::Text, "GENERATED_time_"),
    (Kind::Time, Form::Number, "4363728332"),
    (Kind::Id, Form::Text, "GENERATED_id_"),
    (Kind::Id, Form::Number, "4363728333"),
    (Kind::Name, Form::Text, "GENERATED_name_"),
    (Kind::Learned, Form::UpperCase, "GENERATED_upper_"),
    (Kind::Learned, Form::Simple, "GENERATED_hex_"),
    (Kind::Learned, Form::Text, TEXT_MARKER),
    (Kind::Learned, Form::Number, "4363728334"),
    (Kind::Secret, Form::Text, "REDACTED_"),
    (Kind::Secret, Form::Number, "4363728335"),
];

impl Placeholder {
    /// A form that its kind does not have is written as text.
    pub(crate) fn spell(self, form: Form) -> String {
        let Self { kind, number } = self;
        let mut prefixes = PREFIXES.iter();
        let Some((.., prefix)) = prefixes.find(|own| (own.0, own.1) == (kind, form)) else {
            return self.spell(Form::Text);
        };
        match (kind, form) {
            (Kind::Loopback, _) => format!("{prefix}{number}{LOOPBACK_SUFFIX}"),
            (_, Form::Number) => format!("{prefix}{number:0NUMBER_WIDTH$}"),
            _ => format!("{prefix}{number}"),
        }
    }

    /// The placeholder that is all of `text`.
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let found = read(text, 0)?;
        (found.span.end == text.len()).then_some(found.placeholder)
    }
}

/// A placeholder in a text.
pub(crate) struct Occurrence {
    pub(crate) span: Range<usize>,
    pub(crate) placeholder: Placeholder,
    pub(crate) form: Form,
}

/// The placeholders of a text, in order.
pub(crate) fn occurrences(text: &[u8]) -> Vec<Occurrence> {
    let mut found = Vec::new();
    for marker in [TEXT_MARKER, NUMBER_MARKER, LOOPBACK_MARKER] {
        let mut at = 0;
        while let Some(offset) = find(&text[at..], marker.as_bytes()) {
            found.extend(read(text, at + offset));
            at += offset + marker.len();
        }
    }
    found.sort_by_key(|one| one.span.start);
    found
}

/// The placeholders of the secrets that a client brought, in order.
pub(crate) fn brought(text: &[u8]) -> Vec<Occurrence> {
    let spans = redacted::plain_in(text).into_iter();
    spans
        .filter_map(|span| brought_at(text, span.start))
        .collect()
}

pub(super) fn brought_at(text: &[u8], start: usize) -> Option<Occurrence> {
    let is_whole = |own: &Occurrence| {
        !text
            .get(own.span.end)
            .is_some_and(u8::is_ascii_alphanumeric)
    };
    read(text, start).filter(is_whole)
}

/// The placeholders in a response's headers, body and trailers, in order.
pub(crate) fn in_response(response: &Response) -> Vec<Placeholder> {
    let body = response.body();
    let headers = response.headers.iter().chain(response.trailers.iter());
    let texts = headers.map(|(_, value)| value).chain([&body[..]]);
    texts
        .flat_map(occurrences)
        .map(|found| found.placeholder)
        .collect()
}

/// The placeholders in a request's headers, target and body, in order.
pub(crate) fn in_request(request: &Request) -> Vec<Placeholder> {
    let headers = request.headers.iter().map(|(_, value)| value);
    let texts = headers.chain([request.target.as_bytes(), &request.body]);
    texts
        .flat_map(occurrences)
        .map(|found| found.placeholder)
        .collect()
}

/// The placeholders of secrets in a text, in any shape, in order.
pub(crate) fn secrets(text: &[u8]) -> Vec<StandIn> {
    let mut found = stand_in::stand_ins(text);
    for span in redacted::plain_in(text) {
        found.push(StandIn::new(span.clone(), &text[span]));
    }
    found.sort_by_key(|one| one.span.start);
    found
}

/// What stands for a large upload.
pub(crate) fn for_upload(body: &[u8]) -> String {
    format!(
        "({}{UPLOAD_MARKER}{})",
        body.len(),
        crate::exchange::digest(body)
    )
}

pub(super) fn is_upload(body: &[u8]) -> bool {
    body.len() < 128 && find(body, UPLOAD_MARKER.as_bytes()).is_some()
}

/// Whether a value is the client's own, and does not stand for another already.
pub(crate) fn is_data(value: &[u8]) -> bool {
    !value.is_empty()
        && value != IGNORED.as_bytes()
        && Placeholder::parse(value).is_none()
        && redacted::plain_in(value).is_empty()
}

/// Whether a text may hold the placeholder of a generated value.
pub(crate) fn may_hold_generated(text: &[u8]) -> bool {
    find(text, TEXT_MARKER.as_bytes()).is_some() || find(text, NUMBER_MARKER.as_bytes()).is_some()
}

/// `text` with the number 0 for each placeholder whose kind passes `test`.
pub(crate) fn without_numbers(text: &[u8], test: impl Fn(Kind) -> bool) -> Cow<'_, [u8]> {
    let mut edits = Vec::new();
    for found in occurrences(text) {
        let kind = found.placeholder.kind;
        if test(kind) {
            let blank = Placeholder { kind, number: 0 };
            edits.push(Edit::new(found.span, blank.spell(found.form)));
        }
    }
    if edits.is_empty() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(edit::apply(text, edits))
}

fn read(text: &[u8], start: usize) -> Option<Occurrence> {
    let mut prefixes = PREFIXES.iter().copied();
    let (kind, form, prefix) = prefixes.find(|own| text[start..].starts_with(own.2.as_bytes()))?;
    if form == Form::Number && text[..start].last().is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let digits_start = start + prefix.len();
    let mut end = run_end(text, digits_start, |byte| byte.is_ascii_digit());
    let digits = &text[digits_start..end];
    if form == Form::Number && digits.len() < NUMBER_WIDTH {
        return None;
    }
    let number: u32 = str::from_utf8(digits).ok()?.parse().ok()?;
    if kind == Kind::Loopback {
        text[end..].strip_prefix(LOOPBACK_SUFFIX.as_bytes())?;
        end += LOOPBACK_SUFFIX.len();
    }
    let number = number as usize;
    Some(Occurrence {
        span: start..end,
        placeholder: Placeholder { kind, number },
        form,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_read_back() {
        for (kind, form, _) in PREFIXES {
            for number in [1, 42, 123_456] {
                let placeholder = Placeholder { kind, number };
                let spelled = placeholder.spell(form);
                let find = if (kind, form) == (Kind::Secret, Form::Text) {
                    brought
                } else {
                    occurrences
                };
                let found = find(format!("a=/{spelled}/1").as_bytes());
                assert_eq!(found.len(), 1, "{spelled}");
                assert_eq!(found[0].span, 3..3 + spelled.len());
                assert_eq!((found[0].placeholder, found[0].form), (placeholder, form));
            }
        }
    }

    #[test]
    fn a_marker_inside_other_data_is_no_placeholder() {
        let text = b"1436372833100001 4363728331 GENERATED_by_1 loopback-1.test";
        assert!(occurrences(text).is_empty());
    }
}
