//! The secrets inside cookies and `Authorization` headers. Format 1's keys depend on these answers.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::names::words::words;
use super::text::spans::{after_scheme, ends_with};
use crate::protocol::names::squash;
use crate::syntax::{find, run_end};

/// One `name=value` pair.
pub(crate) struct Cookie<'t> {
    pub(crate) name: &'t [u8],
    pub(crate) value: Range<usize>,
}

impl<'t> Cookie<'t> {
    /// The cookie that is written in `text[span]`.
    pub(crate) fn at(text: &'t [u8], span: Range<usize>) -> Self {
        let pair = &text[span.clone()];
        let sign = pair.iter().position(|byte| *byte == b'=');
        let after_sign = sign.map_or(0, |at| at + 1);
        let start = run_end(pair, after_sign, |byte| byte == b' ' || byte == b'"');
        let end = run_end(pair, start, |byte| byte != b'"').min(pair.trim_ascii_end().len());
        Self {
            name: pair[..sign.unwrap_or(0)].trim_ascii(),
            value: span.start + start..span.start + end.max(start),
        }
    }

    /// Whether its name suggests that it grants access.
    pub(crate) fn is_session(&self) -> bool {
        let name = squash(self.name);
        let hints: &[&str] = words!(sess sid auth token jwt srf secret key remember);
        hints
            .iter()
            .any(|own| find(&name, own.as_bytes()).is_some())
    }
}

/// The spans of the pairs in a header or a field of this name. Only `cookie` has several: after
/// the one pair of a `set-cookie` come attributes.
pub(crate) fn cookie_spans(name: &[u8], text: &[u8]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    while start < text.len() && (start == 0 || name.eq_ignore_ascii_case(b"cookie")) {
        let end = run_end(text, start, |byte| byte != b';');
        spans.push(start..end);
        start = end + 1;
    }
    spans
}

/// Whether a field holds `name=value` pairs. The padding of base64 makes no pair.
pub(crate) fn holds_cookies(name: &[u8], value: &[u8]) -> bool {
    let after_sign = || value.get(run_end(value, 0, |byte| byte != b'=') + 1);
    ends_with(name, "cookie") && after_sign().is_some_and(|byte| *byte != b'=')
}

/// The password of `Basic`, or the key id of an AWS signature. A service may echo either alone.
pub(crate) fn inner_secret(header: &[u8]) -> Option<Vec<u8>> {
    let span = after_scheme(header);
    let scheme = header[..span.start].trim_ascii_end();
    let credentials = &header[span];
    if scheme.eq_ignore_ascii_case(b"basic") {
        return basic_password(&STANDARD.decode(credentials).ok()?).map(<[u8]>::to_vec);
    }
    let scope = credentials.strip_prefix(b"Credential=")?;
    (scheme != b"Bearer").then(|| scope[..run_end(scope, 0, |byte| byte != b'/')].to_vec())
}

fn basic_password(pair: &[u8]) -> Option<&[u8]> {
    let (user, password) = pair.split_at(run_end(pair, 0, |byte| byte != b':'));
    match password {
        // A placeholder or a mask may be valid base64 too, and then decodes to noise.
        b"" => user.iter().all(u8::is_ascii_graphic).then_some(user),
        // Some services take the key as the user name, with no password or a fixed one.
        b":" | b":X" | b":x" | b":x-oauth-basic" | b":api_token" => Some(user),
        _ => Some(&password[1..]),
    }
}

/// Whether the credentials of an `Authorization` header are a list of named values.
pub(crate) fn has_parameters(credentials: &[u8]) -> bool {
    credentials.contains(&b'"') || credentials.starts_with(b"token=")
}
