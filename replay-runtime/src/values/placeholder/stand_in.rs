//! Placeholders in the shape of their secrets, for a client that parses what it is given.
//!
//! Only responses hold them. Each spells out a plain placeholder, which takes its place when the
//! client sends it back. Numbers are the exception: they are sent back as they are.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use super::jwt::{Jwt, is_base64url};
use super::redacted::{self, SUPPLIED};
use crate::syntax::{find, run_end, run_start};

/// `REDACTED`, as far as base64 spells it alike whatever follows.
const BASE64_START: &str = "UkVEQUNURU";
/// `REDACTED` in hex. It also makes a valid start for a version 4 UUID.
const HEX_START: &str = "5245444143544544";
const UUID_START: &str = "52454441-4354-4544-8000-";
const UUID_LABEL: &str = "uuid";
/// `REDAC` on a telephone's keys. With four more digits it fits in 32 bits.
const NUMBER_START: &str = "73322";
const NUMBER_LENGTH: usize = 9;

/// What a client may parse a secret as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Nothing, unless it is a JWT.
    Text,
    Uuid,
    Number,
    /// A number that need not be told from others.
    Zero,
    /// Hex of this many bytes.
    Hex(usize),
    /// Base64 of this many bytes.
    Base64(usize),
    /// Base64 of a text, whose length does not matter.
    Base64Text,
}

impl Shape {
    /// What the placeholders of issued secrets with this shape and name have before their number.
    pub(crate) fn prefix(self, name: &str) -> String {
        let label = match self {
            Self::Number => return NUMBER_START.to_owned(),
            Self::Uuid => UUID_LABEL,
            // Leaves room for `REDACTED_`, and for `_` and three digits.
            Self::Hex(length) | Self::Base64(length) => {
                &name[..name.len().min(length.saturating_sub(13))]
            }
            Self::Text | Self::Zero | Self::Base64Text => name,
        };
        format!("{SUPPLIED}_{label}_")
    }

    pub(crate) fn numbered(self, prefix: &str, number: usize) -> String {
        match self {
            Self::Number => format!("{prefix}{number:04}"),
            _ => format!("{prefix}{number}"),
        }
    }

    /// What a response holds in place of `secret`, whose placeholder is `plain`.
    pub(crate) fn stand_in(self, plain: &str, secret: &[u8]) -> String {
        let number = split_number(plain.as_bytes()).map(|(_, number)| number);
        let filled = |length: usize| {
            let mut bytes = plain.as_bytes().to_vec();
            bytes.resize(length.max(plain.len()), 0);
            bytes
        };
        match self {
            Self::Uuid => format!("{UUID_START}{:012}", number.unwrap_or(0)),
            Self::Hex(length) => hex::encode(filled(length)),
            Self::Base64(length) => STANDARD.encode(filled(length)),
            Self::Base64Text => STANDARD.encode(plain),
            Self::Text if number.is_some() => match Jwt::whole(secret) {
                Some(token) => token.stand_in(plain),
                None => plain.to_owned(),
            },
            Self::Text | Self::Number | Self::Zero => plain.to_owned(),
        }
    }
}

/// The prefix and the number of an issued secret's placeholder.
pub(crate) fn split_number(plain: &[u8]) -> Option<(&str, usize)> {
    let plain = str::from_utf8(plain).ok()?;
    let digits = match plain.strip_prefix(NUMBER_START) {
        Some(digits) => digits,
        None => plain.rsplit_once('_')?.1,
    };
    let number: u32 = digits.parse().ok()?;
    Some((&plain[..plain.len() - digits.len()], number as usize))
}

/// A placeholder in the shape of its secret.
pub(crate) struct StandIn {
    pub(crate) span: Range<usize>,
    /// What a stored request holds for it.
    pub(crate) plain: Vec<u8>,
    /// A JWT's, in seconds since 1970.
    pub(crate) expiry: Option<f64>,
}

impl StandIn {
    pub(super) fn new(span: Range<usize>, plain: &[u8]) -> Self {
        Self {
            span,
            plain: plain.to_vec(),
            expiry: None,
        }
    }

    /// One that decodes to `bytes`, if they are a placeholder and its filling.
    fn spelling(span: Range<usize>, bytes: &[u8]) -> Option<Self> {
        let plain = &bytes[..run_start(bytes, bytes.len(), |byte| byte == 0)];
        redacted::is_plain(plain).then(|| Self::new(span, plain))
    }
}

/// Reads the stand-in whose marker is at an offset.
type Reader = fn(&[u8], usize) -> Option<StandIn>;

/// The stand-ins of a text, in no order.
pub(crate) fn stand_ins(text: &[u8]) -> Vec<StandIn> {
    let mut found = Vec::new();
    if text.len() >= NUMBER_LENGTH {
        let in_base64 = |text: &[u8], at| jwt_at(text, at).or_else(|| base64_at(text, at));
        let in_hex = |text: &[u8], at| uuid_at(text, at).or_else(|| hex_at(text, at));
        read_each(text, BASE64_START, in_base64, &mut found);
        read_each(text, &HEX_START[..8], in_hex, &mut found);
        read_each(text, NUMBER_START, number_at, &mut found);
    }
    found
}

/// The stand-in JWTs of a text.
pub(crate) fn stand_in_jwts(text: &[u8]) -> Vec<StandIn> {
    let mut found = Vec::new();
    read_each(text, BASE64_START, jwt_at, &mut found);
    found
}

pub(crate) fn is_jwt(value: &[u8]) -> bool {
    Jwt::whole(value).is_some_and(|token| token.placeholder().is_some())
}

/// The plain placeholder, if a value is one of any shape.
pub(crate) fn plain_form(value: &[u8]) -> Option<Vec<u8>> {
    if redacted::is_plain(value) {
        return Some(value.to_vec());
    }
    let mut found = stand_ins(value).into_iter();
    Some(found.find(|one| one.span.len() == value.len())?.plain)
}

fn read_each(text: &[u8], marker: &str, read: Reader, found: &mut Vec<StandIn>) {
    let mut at = 0;
    while let Some(offset) = find(&text[at..], marker.as_bytes()) {
        let start = at + offset;
        found.extend(read(text, start));
        // No word is read twice, which keeps the search linear.
        at = run_end(text, start, |byte| byte.is_ascii_alphanumeric());
    }
}

fn jwt_at(text: &[u8], signature: usize) -> Option<StandIn> {
    let before = text[..signature].strip_suffix(b".")?;
    let header_end = run_start(before, before.len(), is_base64url).checked_sub(1)?;
    let word = run_start(before, header_end, is_base64url);
    let start = word + find(&before[word..], b"eyJhbGci")?;
    let token = Jwt::at(&text[start..])?;
    Some(StandIn {
        span: start..start + token.length,
        plain: token.placeholder()?,
        expiry: token.expiry().and_then(|written| written.parse().ok()),
    })
}

fn base64_at(text: &[u8], start: usize) -> Option<StandIn> {
    let mut end = run_end(text, start, |byte| byte.is_ascii_alphanumeric());
    let digits = &text[start..end];
    for _ in digits.len()..digits.len().next_multiple_of(4) {
        let spellings = ["=", "%3D", "%3d", "\\u003d", "\\u003D"];
        let padding = spellings
            .iter()
            .find(|own| text[end..].starts_with(own.as_bytes()));
        end += padding.map_or(0, |padding| padding.len());
    }
    StandIn::spelling(start..end, &STANDARD_NO_PAD.decode(digits).ok()?)
}

fn hex_at(text: &[u8], start: usize) -> Option<StandIn> {
    let end = run_end(text, start, |byte| byte.is_ascii_hexdigit());
    StandIn::spelling(start..end, &hex::decode(&text[start..end]).ok()?)
}

fn uuid_at(text: &[u8], start: usize) -> Option<StandIn> {
    let digits = text[start..]
        .strip_prefix(UUID_START.as_bytes())?
        .get(..12)?;
    let plain = match str::from_utf8(digits).ok()?.parse().ok()? {
        0 => SUPPLIED.to_owned(),
        number => Shape::Uuid.numbered(&Shape::Uuid.prefix(""), number),
    };
    Some(StandIn::new(
        start..start + UUID_START.len() + 12,
        plain.as_bytes(),
    ))
}

fn number_at(text: &[u8], start: usize) -> Option<StandIn> {
    let end = run_end(text, start, |byte| byte.is_ascii_alphanumeric());
    let digits = &text[start..end];
    let is_whole = !matches!(
        text[..start],
        [.., b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'.']
    );
    (is_whole && digits.len() == NUMBER_LENGTH && digits.iter().all(u8::is_ascii_digit))
        .then(|| StandIn::new(start..end, digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_is_read_back_as_its_placeholder() {
        let sized = (0..50).flat_map(|length| [Shape::Hex(length), Shape::Base64(length)]);
        for shape in sized.chain([Shape::Uuid, Shape::Number, Shape::Base64Text]) {
            let plain = shape.numbered(&shape.prefix("signing_key"), 12);
            let written = shape.stand_in(&plain, b"");
            let found = stand_ins(format!("?a={written}&b=1").as_bytes());
            assert_eq!(found.len(), 1, "{shape:?}");
            assert_eq!(found[0].span, 3..3 + written.len(), "{shape:?}");
            assert_eq!(found[0].plain, plain.as_bytes(), "{shape:?}");
        }
    }

    #[test]
    fn a_marker_inside_other_data_is_no_stand_in() {
        for text in [
            "1733220001",
            "0.733220001",
            "7332200012",
            "52454441ff",
            "UkVEQUNURUQ6cA",
        ] {
            assert!(stand_ins(text.as_bytes()).is_empty(), "{text}");
        }
    }
}
