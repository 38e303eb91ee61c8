//! How format 1 spelled a request in its key.

use super::bodies::reshape::{reshape, reshape_pairs};
use crate::exchange::{Error, Request};
use crate::matching::key::normal_fields::NormalBody;
use crate::matching::key::{bytes, normalize};
use crate::protocol::IGNORED;
use crate::protocol::names::squash;
use crate::settings::Policy;
use crate::syntax::action::FieldAction;
use crate::syntax::path::PathStep;
use crate::syntax::{Media, form, with_boundary};

pub(super) fn key(request: &Request, policy: &Policy) -> Result<Vec<u8>, Error> {
    let mut key = bytes::start(request);
    if let Some(query) = normalize::write_before_query(request, &mut key) {
        write_query(query, policy, &mut key);
    }
    Ok(bytes::finish(key, request, policy, &body(request, policy)?))
}

/// Writes a query with its `?`, or nothing if no parameter is left.
fn write_query(query: &[u8], policy: &Policy, out: &mut Vec<u8>) {
    let is_volatile = volatile_parameters(query);
    let is_dropped = |name: &[u8]| policy.ignore.has_query(name) || is_volatile(name);
    if form::is_canonical(query, &is_dropped) {
        out.push(b'?');
        return out.extend_from_slice(query);
    }
    let query = reshape_pairs(query, &mut |path| match path {
        [PathStep::Key(name)] if is_dropped(name) => FieldAction::Remove,
        _ => FieldAction::Keep,
    });
    if !query.is_empty() {
        out.push(b'?');
        out.extend_from_slice(&query);
    }
}

fn body(request: &Request, policy: &Policy) -> Result<NormalBody, Error> {
    let ignore = &policy.ignore;
    if request.body.is_empty() || ignore.select(&[]) {
        return Ok(NormalBody::default());
    }
    let media = super::bodies::media(request);
    if matches!(media, Media::Other | Media::Grpc { .. }) && !ignore.reach_bodies() {
        return Ok(NormalBody::unchanged(request));
    }

    let is_form = media == Media::Form;
    let is_volatile = volatile_parameters(if is_form { &request.body } else { b"" });
    let reshaped = reshape(&request.body, media, &mut |path| match path {
        [.., PathStep::Index(_)] if ignore.select(path) => FieldAction::Replace(IGNORED),
        [PathStep::Key(name)] if is_form && is_volatile(name) => FieldAction::Remove,
        [.., PathStep::Key(name)] if is_idempotency_key(name) => FieldAction::Remove,
        [.., PathStep::Key(_)] if ignore.select(path) => FieldAction::Remove,
        _ => FieldAction::Keep,
    })?;
    let content_type = request.headers.text("content-type");
    Ok(NormalBody {
        bytes: reshaped.body.into(),
        content_type: reshaped
            .boundary
            .map(|boundary| with_boundary(content_type, &boundary)),
    })
}

fn is_idempotency_key(name: &[u8]) -> bool {
    const ENDINGS: [&[u8]; 3] = [b"idempotencykey", b"idempotencekey", b"idempotencytoken"];
    if matches!(name, b"ClientToken" | b"ClientRequestToken") {
        return true;
    }
    if name.len() < ENDINGS[0].len() {
        return false;
    }
    let squashed = squash(name);
    ENDINGS.iter().any(|ending| squashed.ends_with(ending))
}

/// The test for the parameters of a query or a form that sign it or identify one call.
fn volatile_parameters(pairs: &[u8]) -> fn(&[u8]) -> bool {
    if is_signed(pairs) {
        is_volatile_when_signed
    } else {
        is_volatile_parameter
    }
}

fn is_signed(pairs: &[u8]) -> bool {
    if !pairs.contains(&b'&') {
        return false;
    }
    let pairs = form::pairs(pairs);
    let has = |name: &str| {
        pairs
            .iter()
            .any(|pair| pair.raw_name.eq_ignore_ascii_case(name.as_bytes()))
    };
    let companions = ["timestamp", "expires", "nonce", "key-pair-id"];
    (has("signature") && companions.into_iter().any(has)) || (has("sig") && has("sv"))
}

fn is_volatile_parameter(name: &[u8]) -> bool {
    let has_vendor_prefix = matches!(name, [b'x' | b'X', b'-', ..]) || name.starts_with(b"oa");
    (has_vendor_prefix && is_vendor_signing_parameter(&squash(name))) || is_idempotency_key(name)
}

fn is_volatile_when_signed(name: &[u8]) -> bool {
    const NAMES: &[&[u8]] = &[
        b"expires",
        b"nonce",
        b"se",
        b"sig",
        b"signature",
        b"signaturenonce",
        b"st",
        b"timestamp",
    ];
    let squashed = squash(name);
    NAMES.contains(&&squashed[..])
        || is_vendor_signing_parameter(&squashed)
        || is_idempotency_key(name)
}

fn is_vendor_signing_parameter(squashed: &[u8]) -> bool {
    const NAMES: &[&[u8]] = &[
        b"oauthbodyhash",
        b"oauthnonce",
        b"oauthsignature",
        b"oauthtimestamp",
        b"xamzcredential",
        b"xamzdate",
        b"xamzsecuritytoken",
        b"xamzsignature",
        b"xgoogcredential",
        b"xgoogdate",
        b"xgoogsignature",
    ];
    NAMES.contains(&squashed)
}
