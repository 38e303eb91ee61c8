//! Keys with a wildcard: a placeholder in a recorded request that any one value matches.

use super::key::bytes::END;
use crate::secrets::placeholder::{ANY, plain_in};
use crate::syntax::edit::{self, Edit};
use crate::syntax::find;

pub(super) fn is_pattern(key: &[u8]) -> bool {
    find(key, ANY.as_bytes()).is_some()
}

/// Whether `key` is `pattern` with some value in the place of each wildcard.
pub(super) fn fits(pattern: &[u8], key: &[u8]) -> bool {
    let Some((prefix, mut pattern)) = split_at_wildcard(pattern) else {
        return pattern == key;
    };
    let Some(mut key) = key.strip_prefix(prefix) else {
        return false;
    };
    while let Some((literal, rest)) = split_at_wildcard(pattern) {
        // A value has one byte at least.
        let Some(offset) = key.get(1..).and_then(|after| find(after, literal)) else {
            return false;
        };
        let (value, after) = key.split_at(offset + 1);
        if !is_value(value) {
            return false;
        }
        key = &after[literal.len()..];
        pattern = rest;
    }
    key.strip_suffix(pattern).is_some_and(is_value)
}

/// What comes before the first wildcard, and what comes after it.
fn split_at_wildcard(pattern: &[u8]) -> Option<(&[u8], &[u8])> {
    let start = find(pattern, ANY.as_bytes())?;
    Some((&pattern[..start], &pattern[start + ANY.len()..]))
}

/// Whether a text is one value, and does not reach into the next field or path segment.
fn is_value(text: &[u8]) -> bool {
    let ends_field = |byte: &u8| matches!(*byte, END | b'"' | b'&' | b'?' | b'\n');
    if text.is_empty() || text.iter().any(ends_field) {
        return false;
    }
    if !text.contains(&b'/') {
        return true;
    }
    let is_path_byte = |byte: &u8| byte.is_ascii_lowercase() || *byte == b'/';
    let may_be_base64 = text.len() >= 12 && !text.iter().all(is_path_byte);
    may_be_base64 && plain_in(text).is_empty()
}

/// The pattern that a key most likely fits: itself, with a wildcard for each named placeholder.
pub(super) fn likely_pattern(key: &[u8]) -> Vec<u8> {
    let named = plain_in(key)
        .into_iter()
        .filter(|span| key[span.clone()].contains(&b'_'));
    edit::apply(key, named.map(|span| Edit::new(span, ANY)).collect())
}
