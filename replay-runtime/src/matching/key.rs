//! The match key: the matched parts of a redacted, normalised request, as bytes.
//!
//! Format 1 fixes this layout, since a sealed entry holds nothing but its SHA-256.

use super::normalize;
use crate::exchange::{Error, Request};
use crate::settings::Policy;

/// Ends each text in a key. UTF-8 never holds it.
pub(super) const END: u8 = 0xff;

pub(super) fn of(request: &Request, policy: &Policy) -> Result<Vec<u8>, Error> {
    let mut key = Vec::with_capacity(request.target.len() + request.body.len() + 32);
    key.extend_from_slice(request.protocol.as_bytes());
    key.push(END);
    key.extend_from_slice(request.action.as_bytes());
    key.push(END);
    normalize::write_target(request, policy, &mut key);
    key.push(END);

    let body = normalize::body(request, policy)?;
    for (name, value) in matched_headers(request, policy) {
        let value = match &body.content_type {
            Some(content_type) if name == "content-type" => content_type.as_bytes(),
            _ => value,
        };
        key.extend_from_slice(format!("{name}: {}", value.escape_ascii()).as_bytes());
        key.push(END);
    }
    key.push(END);
    key.extend_from_slice(&body.bytes);
    Ok(key)
}

/// In order of name.
fn matched_headers<'r>(request: &'r Request, policy: &Policy) -> Vec<(&'r str, &'r [u8])> {
    let protocol = request.rules();
    let mut matched = Vec::new();
    for (name, value) in &request.headers.0 {
        if policy.binds_header(protocol, name) {
            matched.push((&name[..], &value[..]));
        }
    }
    matched.sort_by_key(|(name, _)| *name);
    matched
}
