//! The one spelling of a request, in which it is matched and stored.

use std::borrow::Cow;

use bytes::Bytes;

use crate::exchange::{Error, Headers, Request};
use crate::protocol::IGNORED;
use crate::settings::{HeaderUse, Policy};
use crate::syntax::coding::{Coding, DecodeError};
use crate::syntax::json::{FieldAction, Spelling};
use crate::syntax::path::PathStep;
use crate::syntax::reshape::{reshape, reshape_pairs};
use crate::syntax::{MAX_BODY, Media, form, too_large};

/// The request with the content codings of its body undone, if they all can be.
pub(crate) fn decoded(request: &Request) -> Result<Cow<'_, Request>, Error> {
    if request.body.len() > MAX_BODY {
        return Err(too_large());
    }
    let codings = if request.body.is_empty() {
        Vec::new()
    } else {
        Coding::declared(&request.headers).unwrap_or_default()
    };
    if codings.is_empty() {
        return Ok(Cow::Borrowed(request));
    }
    let mut plain = request.clone();
    for coding in codings.into_iter().rev() {
        match coding.decode(&plain.body) {
            (body, Ok(())) => plain.body = body.into(),
            (_, Err(DecodeError::Corrupt)) => return Ok(Cow::Borrowed(request)),
            (_, Err(DecodeError::TooLarge)) => return Err(too_large()),
        }
    }
    plain.headers.remove("content-encoding");
    Ok(Cow::Owned(plain))
}

impl Policy {
    /// The request as a cassette holds it. Doing this twice changes nothing.
    pub(crate) fn normalized(&self, request: &Request) -> Result<Request, Error> {
        let mut stored = Headers::new();
        for (name, value) in request.headers.iter() {
            match self.header_use(request.rules(), name, value) {
                HeaderUse::Matched | HeaderUse::Stored => stored.append(name, value),
                HeaderUse::Volatile => stored.append(name, IGNORED),
                HeaderUse::Omitted => {}
            }
        }
        stored.sort();
        let (body, content_type) = self.normal_body(request)?;
        if let Some(content_type) = content_type {
            stored.update("content-type", content_type);
        }
        let mut target = Vec::new();
        self.write_normal_target(request, &mut target);
        let normal = Request::new(
            &request.protocol,
            &request.action,
            String::from_utf8_lossy(&target),
        );
        Ok(normal.with_headers(stored).with_body(body))
    }

    pub(super) fn write_normal_target(&self, request: &Request, out: &mut Vec<u8>) {
        let target = request.target_parts();
        if !target.is_url {
            return out.extend_from_slice(request.target.as_bytes());
        }
        out.extend_from_slice(target.origin().as_bytes());
        let path = target.path.as_bytes();
        out.extend_from_slice(path);
        if path.contains(&b'%') {
            for at in out.len() - path.len()..out.len() {
                if let [b'%', high, low, ..] = &mut out[at..]
                    && high.is_ascii_hexdigit()
                    && low.is_ascii_hexdigit()
                {
                    (*high, *low) = (high.to_ascii_uppercase(), low.to_ascii_uppercase());
                }
            }
        }
        let query = &request.target.as_bytes()[target.query];
        if query.is_empty() {
            return;
        }
        let is_volatile = request.rules().volatile_parameters(query);
        let is_dropped = |name: &[u8]| self.ignore.has_query(name) || is_volatile(name);
        let query: Cow<'_, [u8]> = match form::is_canonical(query, &is_dropped) {
            true => Cow::Borrowed(query),
            false => Cow::Owned(reshape_pairs(
                query,
                Spelling::Canonical,
                &mut |path, _| match path {
                    [PathStep::Key(name)] if is_dropped(name) => FieldAction::Remove,
                    _ => FieldAction::Keep,
                },
            )),
        };
        if !query.is_empty() {
            out.push(b'?');
            out.extend_from_slice(&query);
        }
    }

    /// The body, and its content type if that changed.
    pub(super) fn normal_body(&self, request: &Request) -> Result<(Bytes, Option<String>), Error> {
        if request.body.is_empty() || self.ignore.select(&[]) {
            return Ok((Bytes::new(), None));
        }
        let media = Media::of(&request.headers);
        if matches!(media, Media::Other | Media::Grpc) && !self.ignore.reach_bodies() {
            return Ok((request.body.clone(), None));
        }
        let is_form = media == Media::Form;
        let protocol = request.rules();
        let is_volatile = protocol.volatile_parameters(if is_form { &request.body } else { b"" });
        let reshaped = reshape(
            &request.body,
            media,
            Spelling::Canonical,
            &mut |path, _| match path {
                // Removing an element would give the next one its index.
                [.., PathStep::Index(_)] if self.ignore.select(path) => {
                    FieldAction::Replace(IGNORED)
                }
                [PathStep::Key(name)] if is_form && is_volatile(name) => FieldAction::Remove,
                [.., PathStep::Key(name)]
                    if self.ignore.select(path) || protocol.is_volatile_field(name) =>
                {
                    FieldAction::Remove
                }
                _ => FieldAction::Keep,
            },
        )?;
        let essence = request
            .headers
            .text("content-type")
            .split(';')
            .next()
            .unwrap_or("");
        Ok((
            reshaped.body.into(),
            reshaped
                .boundary
                .map(|boundary| format!("{essence}; boundary={boundary}")),
        ))
    }
}
