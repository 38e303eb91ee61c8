//! The one spelling of a request, in which it is matched and stored.

use bytes::Bytes;

use crate::exchange::{Error, Headers, Request};
use crate::protocol::IGNORED;
use crate::settings::{HeaderUse, Policy};
use crate::syntax::format1::reshape::{reshape, reshape_pairs};
use crate::syntax::json::{FieldAction, Spelling};
use crate::syntax::path::PathStep;
use crate::syntax::{Media, form};

/// The request as a cassette holds it. Doing this twice changes nothing.
pub(super) fn request(request: &Request, policy: &Policy) -> Result<Request, Error> {
    let mut headers = Headers::new();
    for (name, value) in request.headers.iter() {
        match policy.header_use(request.rules(), name, value) {
            HeaderUse::Matched | HeaderUse::Stored => headers.append(name, value),
            HeaderUse::Volatile => headers.append(name, IGNORED),
            HeaderUse::Omitted => {}
        }
    }
    headers.sort();

    let body = body(request, policy)?;
    if let Some(content_type) = body.content_type {
        headers.update("content-type", content_type);
    }

    let mut target = Vec::new();
    write_target(request, policy, &mut target);
    let target = String::from_utf8_lossy(&target);
    let normal = Request::new(&request.protocol, &request.action, target);
    Ok(normal.with_headers(headers).with_body(body.bytes))
}

pub(super) fn write_target(request: &Request, policy: &Policy, out: &mut Vec<u8>) {
    let target = request.target_parts();
    if !target.is_url {
        return out.extend_from_slice(request.target.as_bytes());
    }
    out.extend_from_slice(target.origin().as_bytes());

    let path_start = out.len();
    out.extend_from_slice(target.path.as_bytes());
    capitalize_escapes(&mut out[path_start..]);

    let query = &request.target.as_bytes()[target.query];
    if query.is_empty() {
        return;
    }
    let is_volatile = request.rules().volatile_parameters(query);
    let is_dropped = |name: &[u8]| policy.ignore.has_query(name) || is_volatile(name);
    if form::is_canonical(query, &is_dropped) {
        out.push(b'?');
        return out.extend_from_slice(query);
    }
    let query = reshape_pairs(query, Spelling::Canonical, &mut |path, _| match path {
        [PathStep::Key(name)] if is_dropped(name) => FieldAction::Remove,
        _ => FieldAction::Keep,
    });
    if !query.is_empty() {
        out.push(b'?');
        out.extend_from_slice(&query);
    }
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

/// A request's body in its one spelling.
#[derive(Default)]
pub(super) struct NormalBody {
    pub(super) bytes: Bytes,
    /// The content type, if that changed with the body.
    pub(super) content_type: Option<String>,
}

pub(super) fn body(request: &Request, policy: &Policy) -> Result<NormalBody, Error> {
    let ignore = &policy.ignore;
    if request.body.is_empty() || ignore.select(&[]) {
        return Ok(NormalBody::default());
    }
    let media = crate::syntax::format1::media(Media::of(&request.headers));
    if matches!(media, Media::Other | Media::Grpc) && !ignore.reach_bodies() {
        return Ok(NormalBody {
            bytes: request.body.clone(),
            content_type: None,
        });
    }

    let protocol = request.rules();
    let is_form = media == Media::Form;
    let is_volatile = protocol.volatile_parameters(if is_form { &request.body } else { b"" });
    let mut decide = |path: &[PathStep<'_>], _| match path {
        // Removing an element would give the next one its index.
        [.., PathStep::Index(_)] if ignore.select(path) => FieldAction::Replace(IGNORED),
        [PathStep::Key(name)] if is_form && is_volatile(name) => FieldAction::Remove,
        [.., PathStep::Key(name)] if protocol.is_volatile_field(name) => FieldAction::Remove,
        [.., PathStep::Key(_)] if ignore.select(path) => FieldAction::Remove,
        _ => FieldAction::Keep,
    };
    let reshaped = reshape(&request.body, media, Spelling::Canonical, &mut decide)?;

    let content_type = request.headers.text("content-type");
    let essence = content_type.split(';').next().unwrap_or("");
    Ok(NormalBody {
        bytes: reshaped.body.into(),
        content_type: reshaped
            .boundary
            .map(|boundary| format!("{essence}; boundary={boundary}")),
    })
}
