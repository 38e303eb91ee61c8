//! The secrets of a header.

use std::ops::Range;

use super::credentials::{self, Cookie, cookie_spans};
use super::finder::{Finder, Reason};
use super::looks::Looks;
use super::names::words::{ends_in, words};
use super::names::{self, Naming};
use super::table::Context;
use super::text::assignments::is_name_byte;
use super::text::spans::{after_scheme, scheme_length};
use super::treatment::{self, StatedEncoding};
use crate::protocol::names::{CredentialSyntax, SUBPROTOCOLS, credential_syntax};
use crate::secrets::moment::Side;
use crate::secrets::registry::candidate::{Candidate, Spread};
use crate::settings::Policy;
use crate::syntax::tree::Node;
use crate::syntax::{form, run_end};
use crate::values::placeholder::redacted;

/// The usual credential headers, so that a report can name one from its digest.
pub(crate) const CREDENTIAL_HEADERS: &[&str] = &[
    "authorization",
    "cookie",
    "x-api-key",
    "api-key",
    "apikey",
    "x-auth-token",
    "x-goog-api-key",
    "private-token",
];

/// The last words of cookies that hold a person's preference.
const PREFERENCES: &[&str] = words! {
    country currency lang language layout locale mode region scheme theme timezone tz
};

/// A header is about the call and not about a record, so its name counts for more than a field's.
fn judge(name: &[u8], side: Side) -> Naming {
    let naming = match name {
        b"x-session" | b"x-session-id" => Naming::Ambiguous,
        b"authentication" | b"x-authentication" => Naming::Ambiguous,
        _ if name.ends_with(b"-authorization") => Naming::Secret,
        _ => names::judge(name),
    };
    match (naming, side) {
        (Naming::Ambiguous, Side::Request) => Naming::Secret,
        (Naming::Generic, Side::Request) => Naming::Hint,
        _ => naming,
    }
}

pub(super) fn may_be_secret(name: &str) -> bool {
    let is_named = || judge(name.as_bytes(), Side::Request) > Naming::Harmless;
    credential_syntax(name).is_some() || name == SUBPROTOCOLS || is_named()
}

impl Policy {
    /// Whether a call that was recorded with this header, once redacted, must have it.
    pub(crate) fn is_credential(&self, name: &str, value: &[u8]) -> bool {
        let is_secret = judge(name.as_bytes(), Side::Request) >= Naming::Secret
            || self.redact.has_header(name)
            || redacted::is_plain(value);
        is_secret && !self.ignore.has_header(name) && !self.public.has_header(name)
    }
}

impl<'t> Finder<'t, '_> {
    /// Weighs a header, unless there is a `reason` already, and says whether it holds credentials.
    pub(super) fn header(&mut self, node: Node<'t>, name: &[u8], reason: Option<Reason>) -> bool {
        let usual = reason.unwrap_or(Reason::CredentialHeader);
        match credential_syntax(str::from_utf8(name).unwrap_or("")) {
            Some(CredentialSyntax::Cookies) => self.cookies(node, name, usual),
            Some(CredentialSyntax::Scheme) => self.authorization(node, usual),
            None if name == SUBPROTOCOLS.as_bytes() => self.subprotocols(node, reason),
            None => return self.other_header(node, name, reason),
        }
        true
    }

    fn other_header(&mut self, node: Node<'t>, name: &[u8], reason: Option<Reason>) -> bool {
        let naming = judge(name, self.side);
        if naming == Naming::Harmless && reason.is_none() {
            return false;
        }
        let value = node.value();
        let span = scheme_length(name, &value)..value.len();
        let secret = &value[span.clone()];
        let weighed = || match self.field_context() {
            Context::Sent if names::judge(name) >= Naming::Secret => Some(Reason::CredentialHeader),
            context => self.weigh(naming, context, Looks::of(name, secret), secret),
        };
        let Some(reason) = reason.or_else(weighed) else {
            return false;
        };
        // gRPC decodes such a header.
        let secret = match name.ends_with(b"-bin") {
            true => self.candidate(node, name, secret, Some(StatedEncoding::Base64)),
            false => self.opaque_candidate(name, secret),
        };
        self.add(node, Some(span), secret, reason);
        reason != Reason::Dummy
    }

    /// A browser can set no other header of a handshake, so services take a key as a subprotocol:
    /// `bearer, KEY` or `vendor-api-key.KEY`. The one that the server chose is never selected.
    fn subprotocols(&mut self, node: Node<'t>, reason: Option<Reason>) {
        let text = node.value();
        let outer = self.found.len();
        let (mut end, mut before) = (0, Naming::Harmless);
        for item in text.split_inclusive(|byte| *byte == b',') {
            let start = run_end(&text, end, |byte| byte == b' ');
            end += item.len();
            let item = item.strip_suffix(b",").unwrap_or(item).trim_ascii();
            let (offset, naming) = key_in_subprotocol(item, before);
            let key = &item[offset..];
            before = names::judge(item);
            let looks = Looks::of(b"", key);
            if let Some(reason) = self.weigh(naming, self.field_context(), looks, key) {
                let span = start + offset..start + item.len();
                let secret = self.opaque_candidate(b"subprotocol", key);
                self.add(node, Some(span), secret, reason);
            }
        }
        if reason.is_some() && self.side == Side::Request {
            self.only_learn_from(outer);
            self.other_header(node, b"subprotocols", reason);
        }
    }

    /// Marks what has been found from this index on as being inside another secret.
    fn only_learn_from(&mut self, index: usize) {
        let mut inner = self.found.split_off(index);
        inner.retain(|found| found.reason != Reason::Dummy);
        inner.iter_mut().for_each(|own| own.reason = Reason::Inner);
        self.found.extend(inner);
    }

    fn authorization(&mut self, node: Node<'t>, reason: Reason) {
        let header = node.value();
        let span = after_scheme(&header);
        let given = &header[span.clone()];
        if !header.eq_ignore_ascii_case(b"bearer") {
            let secret = self.opaque_candidate(b"authorization", given);
            self.add(node, Some(span), secret, reason);
        }
        if let Some(inner) = credentials::inner_secret(&header) {
            let password = self.opaque_candidate(b"password", &inner);
            self.add(node, None, password, Reason::Inner);
        }
        if credentials::has_parameters(given) {
            let outer = self.found.len();
            self.free_text(node, given, Context::Sent);
            self.only_learn_from(outer);
        }
    }

    /// Takes the value of each cookie in a header or a field of this name.
    pub(super) fn cookies(&mut self, node: Node<'t>, name: &[u8], reason: Reason) {
        let text = node.value();
        let spans = if name.eq_ignore_ascii_case(b"cookie") {
            cookie_spans(name, &text)
        } else {
            set_cookie_spans(&text)
        };
        for span in spans {
            let cookie = cookie_at(&text, span);
            let value = form::decode(&text[cookie.value.clone()]);
            if reason != Reason::Selected && is_preference(&cookie, &value) {
                continue;
            }
            let spread = match treatment::spread(cookie.name, &value, Side::Request) {
                spread @ (Spread::Everywhere | Spread::Values) if cookie.is_session() => spread,
                spread if value.len() >= 16 && value.iter().any(u8::is_ascii_digit) => spread,
                _ => Spread::Cookies,
            };
            let secret = Candidate::new(cookie.name, &value, spread);
            self.add(node, Some(cookie.value), secret, reason);
        }
    }
}

/// Where the key in a subprotocol would start, and what names it. `before` judges the one before.
fn key_in_subprotocol(item: &[u8], before: Naming) -> (usize, Naming) {
    let (mut start, mut named) = (0, (0, before));
    for segment in item.split(|byte| *byte == b'.') {
        if Looks::of(b"", segment) >= Looks::Random || redacted::is_plain(segment) {
            return (start, Naming::Hint);
        }
        start += segment.len() + 1;
        if start < item.len() && names::judge(segment) > named.1 {
            named = (start, names::judge(segment));
        }
    }
    named
}

/// Any name may be a session's, and any word a password, so both must tell: `theme=dark`.
fn is_preference(cookie: &Cookie<'_>, value: &[u8]) -> bool {
    let is_word = |byte: &u8| byte.is_ascii_alphabetic() || b"-_/".contains(byte);
    let is_plain = value.iter().all(is_word) && Looks::of(b"", value) <= Looks::Text;
    ends_in(PREFERENCES, cookie.name) && !cookie.is_session() && is_plain
}

/// The pairs of `Set-Cookie` headers that may have been joined with commas.
fn set_cookie_spans(text: &[u8]) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    let mut in_attributes = false;
    for (at, byte) in text.iter().enumerate() {
        in_attributes |= *byte == b';';
        // A value may hold a comma, but no space after it. A date holds both, but no `=`.
        if *byte == b',' && (in_attributes || text.get(at + 1) == Some(&b' ')) {
            let start = run_end(text, at + 1, |byte| byte == b' ');
            let sign = run_end(text, start, |byte| is_name_byte(byte) || byte == b'.');
            if sign > start && text.get(sign) == Some(&b'=') {
                starts.push(at + 1);
                in_attributes = false;
            }
        }
    }
    let limits = starts[1..].iter().map(|start| start - 1);
    let pair = |(start, limit): (&usize, usize)| {
        *start..run_end(&text[..limit], *start, |byte| byte != b';')
    };
    starts
        .iter()
        .zip(limits.chain([text.len()]))
        .map(pair)
        .collect()
}

/// A cookie with no name is all value, although the padding of base64 looks like a sign.
fn cookie_at(text: &[u8], span: Range<usize>) -> Cookie<'_> {
    let cookie = Cookie::at(text, span.clone());
    let has_only_padding = matches!(text[cookie.value.clone()], [] | [b'=']);
    let pair = text[span.clone()].trim_ascii();
    let is_base64 =
        || pair.len().is_multiple_of(4) && pair.iter().all(|byte| *byte != b'.' && *byte != b' ');
    if has_only_padding
        && is_base64()
        && (pair.ends_with(b"==") || Looks::of(b"", cookie.name) >= Looks::Mixed)
    {
        let start = run_end(text, span.start, |byte| byte == b' ');
        let (name, value) = (b"cookie", start..start + pair.len());
        return Cookie { name, value };
    }
    cookie
}
