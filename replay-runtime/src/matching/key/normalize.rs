//! The one spelling of a request, in which it is matched and stored.

use super::normal_fields::{Volatile, body, write_query};
use crate::exchange::{Error, Headers, Request};
use crate::protocol::IGNORED;
use crate::settings::{HeaderUse, Policy};

/// The request as a cassette holds it. Doing this twice changes nothing.
pub(crate) fn request(
    request: &Request,
    policy: &Policy,
    volatile: Volatile,
) -> Result<Request, Error> {
    let mut headers = headers(request, policy, volatile);
    let body = body(request, policy, volatile)?;
    if let Some(content_type) = body.content_type {
        headers.update("content-type", content_type);
    }

    let mut target = Vec::new();
    write_target(request, policy, volatile, &mut target);
    let target = String::from_utf8_lossy(&target);
    let normal = Request::new(&request.protocol, &request.action, target);
    Ok(normal.with_headers(headers).with_body(body.bytes))
}

/// The headers that are stored, in order of name.
pub(crate) fn headers(request: &Request, policy: &Policy, volatile: Volatile) -> Headers {
    let mut headers = Headers::new();
    for (name, value) in request.headers.iter() {
        match policy.header_use(request.rules(), name, value) {
            HeaderUse::Matched | HeaderUse::Stored => headers.append(name, value),
            HeaderUse::Volatile if volatile.keeps(value) => headers.append(name, value),
            HeaderUse::Volatile => headers.append(name, IGNORED),
            HeaderUse::Omitted => {}
        }
    }
    headers.sort();
    headers
}

pub(super) fn write_target(
    request: &Request,
    policy: &Policy,
    volatile: Volatile,
    out: &mut Vec<u8>,
) {
    if let Some(query) = write_before_query(request, out) {
        write_query(query, volatile.named_by(request), policy, volatile, out);
    }
}

/// Writes the origin and the path, and gives the query if there is one.
pub(crate) fn write_before_query<'r>(request: &'r Request, out: &mut Vec<u8>) -> Option<&'r [u8]> {
    let target = request.target_parts();
    if !target.is_url {
        out.extend_from_slice(request.rules().without_traces(&request.target).as_bytes());
        return None;
    }
    out.extend_from_slice(target.origin().as_bytes());

    let path_start = out.len();
    out.extend_from_slice(target.path.as_bytes());
    capitalize_escapes(&mut out[path_start..]);

    let query = &request.target.as_bytes()[target.query];
    (!query.is_empty()).then_some(query)
}

/// Writes `%2f` as `%2F`.
fn capitalize_escapes(path: &mut [u8]) {
    if !path.contains(&b'%') {
        return;
    }
    for at in 0..path.len() {
        if let [b'%', high, low, ..] = &mut path[at..]
            && high.is_ascii_hexdigit()
            && low.is_ascii_hexdigit()
        {
            high.make_ascii_uppercase();
            low.make_ascii_uppercase();
        }
    }
}
