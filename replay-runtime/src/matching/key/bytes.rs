//! The match key: the matched parts of a redacted, normalised request, as bytes.
//!
//! This layout never changes, since a sealed entry holds nothing but its SHA-256.

use std::borrow::Cow;

use super::normal_fields::{self, NormalBody, Volatile};
use super::normalize;
use crate::exchange::{Error, Request};
use crate::settings::Policy;

/// Ends each text in a key. UTF-8 never holds it.
pub(crate) const END: u8 = 0xff;

pub(crate) fn of(request: &Request, policy: &Policy, volatile: Volatile) -> Result<Vec<u8>, Error> {
    let mut key = start(request);
    let compact = request.rules().compact_target(&request.target);
    match compact {
        Cow::Owned(target) if volatile != Volatile::AsInFormat2 => key.extend(target.bytes()),
        _ => normalize::write_target(request, policy, volatile, &mut key),
    }
    let body = normal_fields::body(request, policy, volatile)?;
    Ok(finish(key, request, policy, &body))
}

/// Whether two requests have the same bytes in each part that a key is made from.
pub(crate) fn is_plainly_shared(first: &Request, second: &Request, policy: &Policy) -> bool {
    first.target == second.target
        && first.action == second.action
        && first.protocol == second.protocol
        && first.body == second.body
        && first.headers.text("content-type") == second.headers.text("content-type")
        && matched_headers(first, policy) == matched_headers(second, policy)
}

/// What comes before the target.
pub(crate) fn start(request: &Request) -> Vec<u8> {
    let mut key = Vec::with_capacity(request.target.len() + request.body.len() + 32);
    key.extend_from_slice(request.protocol.as_bytes());
    key.push(END);
    key.extend_from_slice(request.action.as_bytes());
    key.push(END);
    key
}

/// Adds what comes after the target.
pub(crate) fn finish(
    mut key: Vec<u8>,
    request: &Request,
    policy: &Policy,
    body: &NormalBody,
) -> Vec<u8> {
    key.push(END);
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
    key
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
