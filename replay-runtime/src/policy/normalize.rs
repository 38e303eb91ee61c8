//! The one spelling of a request, in which it is matched and stored.

use std::borrow::Cow;

use bytes::Bytes;

use super::{Policy, headers, volatile};
use crate::body::coding::{Coding, DecodeError};
use crate::body::json::{Fate, Form};
use crate::body::path::Step;
use crate::body::reshape::{reshape, reshape_pairs};
use crate::body::{MAX_BODY, Media, form, too_large};
use crate::exchange::{Error, Headers, Request};

/// Stands for a value that is not part of the match, where leaving it out would hide something.
pub(super) const IGNORED: &str = "IGNORED";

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
            if self.binds_header(name, request.is_http()) {
                stored.append(name, value);
            } else if request.is_http() && headers::describes_client(name, value) {
                continue;
            } else if self.ignore.has_header(name) || volatile::is_request_header(name) {
                stored.append(name, IGNORED);
            } else {
                stored.append(name, value);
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

    pub(crate) fn binds_header(&self, name: &str, is_http: bool) -> bool {
        let chosen = &self.settings.match_headers;
        let is_bound = if is_http {
            headers::chooses_operation(name)
        } else {
            !volatile::is_request_header(name)
        };
        (is_bound || (!chosen.is_empty() && chosen.iter().any(|own| own == name)))
            && !self.ignore.has_header(name)
    }

    pub(super) fn write_normal_target(&self, request: &Request, out: &mut Vec<u8>) {
        let target = request.target_parts();
        if target.scheme.is_empty() && !request.is_http() {
            return out.extend_from_slice(request.target.as_bytes());
        }
        target.write_origin(out);
        let path = if target.path.is_empty() && request.is_http() {
            b"/"
        } else {
            target.path.as_bytes()
        };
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
        let is_signed = volatile::is_signed(query);
        let is_dropped =
            |name: &[u8]| self.ignore.has_query(name) || volatile::is_parameter(name, is_signed);
        let query: Cow<'_, [u8]> = match form::is_canonical(query, &is_dropped) {
            true => Cow::Borrowed(query),
            false => Cow::Owned(reshape_pairs(
                query,
                Form::Canonical,
                &mut |path, _| match path {
                    [Step::Key(name)] if is_dropped(name) => Fate::Remove,
                    _ => Fate::Keep,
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
        let is_signed = is_form && volatile::is_signed(&request.body);
        let reshaped = reshape(
            &request.body,
            media,
            Form::Canonical,
            &mut |path, _| match path {
                // Removing an element would give the next one its index.
                [.., Step::Index(_)] if self.ignore.select(path) => Fate::Replace(IGNORED),
                [Step::Key(name)] if is_form && volatile::is_parameter(name, is_signed) => {
                    Fate::Remove
                }
                [.., Step::Key(name)]
                    if self.ignore.select(path) || volatile::is_idempotency_key(name) =>
                {
                    Fate::Remove
                }
                _ => Fate::Keep,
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
