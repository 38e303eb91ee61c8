//! Cutting a text into the pieces that vary as one: words, signs, and values such as a UUID.

use std::ops::Range;

use super::shape::{as_uuid, email_length, hash_length, temp_path_length};
use crate::syntax::date::{self, Date, Time};
use crate::syntax::run_end;
use crate::values::placeholder::jwt::Jwt;

/// The lengths from `Sat, 2 Jan 2027 03:04:05 GMT` to `Sat, 02 Jan 2027 03:04:05 +0000`.
const HTTP_DATE_LENGTHS: [usize; 4] = [28, 29, 30, 31];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A value whose end is known.
    Value,
    Placeholder,
    /// A hole whose value is always one token.
    SingleHole,
    Word,
    Sign,
}

pub(super) struct Token {
    pub(super) span: Range<usize>,
    pub(super) kind: TokenKind,
}

/// The tokens of a text. Those in `given`, which are in order, are taken as they are.
pub(super) fn split(text: &[u8], given: Vec<Token>) -> Vec<Token> {
    let mut given = given.into_iter().peekable();
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < text.len() {
        while given.next_if(|own| own.span.start < at).is_some() {}
        let token = given
            .next_if(|own| own.span.start == at)
            .unwrap_or_else(|| {
                let end = given.peek().map_or(text.len(), |own| own.span.start);
                let follows_word = text[..at].last().copied().is_some_and(is_word_byte);
                let (length, kind) = first(&text[at..end], follows_word);
                let span = at..at + length;
                Token { span, kind }
            });
        at = token.span.end;
        tokens.push(token);
    }
    tokens
}

fn first(text: &[u8], follows_word: bool) -> (usize, TokenKind) {
    let is_whole = |length: &usize| !text.get(*length).copied().is_some_and(is_word_byte);
    if !follows_word {
        if let Some(length) = value_length(text).filter(is_whole) {
            return (length, TokenKind::Value);
        }
        if let Some(length) = number_length(text).filter(is_whole) {
            return (length, TokenKind::Word);
        }
    }
    match run_end(text, 0, is_word_byte) {
        0 => (1, TokenKind::Sign),
        length => (length, TokenKind::Word),
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn value_length(text: &[u8]) -> Option<usize> {
    if !text[0].is_ascii_alphanumeric() {
        return hash_length(text).or_else(|| temp_path_length(text));
    }
    let uuid = text
        .get(..36)
        .filter(|own| own[8] == b'-')
        .and_then(as_uuid);
    let date = || Date::read(text).filter(|_| text[4] == b'-').map(|_| 10);
    let http_date = || {
        let is_date = |length: &usize| {
            let own = text.get(..*length).filter(|own| own[3] == b',');
            let has_zone = |own: &&[u8]| own.ends_with(b" GMT") || b"+-".contains(&own[length - 5]);
            own.filter(has_zone).and_then(date::parse).is_some()
        };
        HTTP_DATE_LENGTHS.into_iter().rev().find(is_date)
    };
    // The part of an address that is a UUID may be used alone too.
    (uuid.map(|own| own.span.end))
        .or_else(|| Time::read_iso(text).map(|own| own.length))
        .or_else(date)
        .or_else(http_date)
        .or_else(|| {
            text.starts_with(b"ey")
                .then(|| Jwt::at(text))?
                .map(|own| own.length)
        })
        .or_else(|| email_length(text).filter(|length| !has_random_part(&text[..*length])))
        .or_else(|| temp_path_length(text))
}

/// Whether an address is a fixed one with something random in it, as `user-4f9a2c@example.com` is.
fn has_random_part(address: &[u8]) -> bool {
    address.iter().filter(|byte| byte.is_ascii_digit()).count() > 4
}

/// A number with its sign and its decimals.
fn number_length(text: &[u8]) -> Option<usize> {
    let digits = |start: usize| {
        Some(run_end(text, start, |byte| byte.is_ascii_digit())).filter(|end| *end > start)
    };
    let end = digits(usize::from(text[0] == b'-'))?;
    let decimals = (text.get(end) == Some(&b'.')).then(|| digits(end + 1));
    Some(decimals.flatten().unwrap_or(end))
}

/// Whether two texts have the same tokens, in any order.
pub(super) fn have_same_words(first: &[u8], second: &[u8]) -> bool {
    fn sorted(text: &[u8]) -> Vec<&[u8]> {
        let tokens = split(text, Vec::new()).into_iter();
        let mut words: Vec<_> = tokens.map(|own| &text[own.span]).collect();
        words.sort_unstable();
        words
    }
    first.len() == second.len() && sorted(first) == sorted(second)
}
