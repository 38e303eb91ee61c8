//! The match key: the bound parts of a redacted, normalised request, as bytes.
//!
//! Format 1 fixes this layout, since a sealed entry holds nothing but its SHA-256.

use crate::exchange::{Error, Request};
use crate::secrets::placeholder::{ANY, plain_in};
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::syntax::find;

/// Ends each text in a key. UTF-8 never holds it.
const END: u8 = 0xff;

impl Policy {
    pub(crate) fn key(&self, request: &Request) -> Result<Vec<u8>, Error> {
        let mut key = Vec::with_capacity(request.target.len() + request.body.len() + 32);
        key.extend_from_slice(request.protocol.as_bytes());
        key.push(END);
        key.extend_from_slice(request.action.as_bytes());
        key.push(END);
        self.write_normal_target(request, &mut key);
        key.push(END);

        let (protocol, mut bound, mut rest) = (request.rules(), Vec::new(), &request.headers.0[..]);
        while let [(name, value), others @ ..] = rest {
            if self.binds_header(protocol, name) {
                bound.push((&name[..], &value[..]));
            }
            rest = others;
        }
        if request.body.is_empty() && bound.is_empty() {
            key.push(END);
            return Ok(key);
        }
        let (body, content_type) = self.normal_body(request)?;
        bound.sort_by_key(|(name, _)| *name);
        for (name, value) in bound {
            let value = content_type
                .as_ref()
                .filter(|_| name == "content-type")
                .map_or(value, String::as_bytes);
            key.extend_from_slice(format!("{name}: {}", value.escape_ascii()).as_bytes());
            key.push(END);
        }
        key.push(END);
        key.extend_from_slice(&body);
        Ok(key)
    }
}

/// Whether `key` is `pattern` with some value in the place of each [`ANY`].
pub(crate) fn fits(pattern: &[u8], key: &[u8]) -> bool {
    let Some(start) = find(pattern, ANY.as_bytes()) else {
        return pattern == key;
    };
    let (Some(mut key), mut pattern) = (
        key.strip_prefix(&pattern[..start]),
        &pattern[start + ANY.len()..],
    ) else {
        return false;
    };
    while let Some(end) = find(pattern, ANY.as_bytes()) {
        let Some(length) = key
            .get(1..)
            .and_then(|rest| find(rest, &pattern[..end]))
            .map(|at| at + 1)
        else {
            return false;
        };
        if !is_value(&key[..length]) {
            return false;
        }
        (key, pattern) = (&key[length + end..], &pattern[end + ANY.len()..]);
    }
    key.strip_suffix(pattern).is_some_and(is_value)
}

/// Whether a text is one value, and does not reach into the next field or path segment.
fn is_value(text: &[u8]) -> bool {
    let may_be_base64 = || {
        text.len() >= 12
            && !text
                .iter()
                .all(|byte| byte.is_ascii_lowercase() || *byte == b'/')
    };
    !text.is_empty()
        && !text
            .iter()
            .any(|byte| matches!(*byte, END | b'"' | b'&' | b'?' | b'\n'))
        && (!text.contains(&b'/') || (may_be_base64() && plain_in(text).is_empty()))
}

/// The pattern that a key most likely fits: itself, with [`ANY`] for each placeholder that has a name.
pub(crate) fn likely_pattern(key: &[u8]) -> Vec<u8> {
    let named = plain_in(key)
        .into_iter()
        .filter(|span| key[span.clone()].contains(&b'_'));
    edit::apply(key, named.map(|span| Edit::new(span, ANY)).collect())
}
