//! Where format 1 saw a secret in one part of a request.

use std::collections::BTreeMap;
use std::ops::Range;

use super::looks::{self, is_literal, is_opaque, is_switch, looks_issued, names_a_thing};
use super::names::Certainty::{self, Maybe, No, Yes};
use super::names::{is_credential_header, is_key_header, judge};
use crate::cassette::migrate::bodies::fields::{self, Syntax};
use crate::exchange::Error;
use crate::secrets::detect::credentials::{self, Cookie, cookie_spans, holds_cookies};
use crate::secrets::detect::text::assignments::{self, Assignment, Notation};
use crate::secrets::detect::text::spans::{after_scheme, ends_with, scheme_length};
use crate::secrets::registry::candidate::{Candidate, Spread};
use crate::secrets::scan::tokens as shapes;
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::escapes::{self, Escape};
use crate::syntax::path::{self, PathStep, last_key};
use crate::syntax::url::Target;
use crate::syntax::{find, form};
use crate::values::placeholder::redacted::is_plain;
use crate::values::placeholder::stand_in::Shape;

/// A secret, and where it is written. One inside another, as in `Basic`, has an empty span.
pub(super) type Sighting = (Range<usize>, Candidate);

/// Collects the secrets of one text.
pub(super) struct Finder<'a> {
    text: &'a [u8],
    policy: &'a Policy,
    /// Under a name that may be a secret's, the value's looks do not count.
    pub(super) takes_any_value: bool,
    pub(super) found: Vec<Sighting>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(text: &'a [u8], policy: &'a Policy) -> Self {
        Self {
            text,
            policy,
            takes_any_value: false,
            found: Vec::new(),
        }
    }

    pub(super) fn target(&mut self, target: &Target<'_>) {
        let query = target.query.clone();
        let is_web = matches!(target.scheme, "http" | "https");
        if !self.policy.public.has_path
            && (!is_web || self.text.contains(&b'@') || self.text.contains(&b';'))
        {
            self.free_text(0..query.start, Syntax::Plain);
        }
        for pair in form::pairs(&self.text[query.clone()]) {
            let name = pair.name();
            let Some(span) = pair.value else { continue };
            let span = query.start + span.start..query.start + span.end;
            let value = form::decode(&self.text[span.clone()]);
            let is_secret = match judge(&name) {
                _ if self.policy.redact.has_query(&name) => true,
                _ if self.policy.public.has_query(&name) => continue,
                Yes => !is_switch(&value),
                Maybe => self.takes_any_value || !names_a_thing(&value),
                No if matches!(&name[..], b"key" | b"appid") => {
                    self.takes_any_value || is_opaque(&value) || shapes::holds_token(&value, 1)
                }
                No => false,
            };
            if is_secret {
                self.add(span, &name, Syntax::Percent);
            } else {
                self.free_text(span, Syntax::Percent);
            }
        }
    }

    pub(super) fn header(&mut self, name: &str) {
        let text = self.text;
        let is_chosen = self.policy.redact.has_header(name);
        match name {
            _ if !is_chosen && self.policy.public.has_header(name) => {}
            "cookie" | "set-cookie" | "set-cookie2" => self.cookies(name),
            "authorization" | "proxy-authorization" => self.authorization(),
            "content-type" | "content-length" | "accept" | "date" if !is_chosen => {}
            _ if is_chosen || is_credential_header(name) => {
                let start = scheme_length(name.as_bytes(), text);
                self.add(start..text.len(), name.as_bytes(), Syntax::Plain);
            }
            _ if text.len() >= 16 && is_key_header(name) && is_literal(text) => {
                self.add(0..text.len(), name.as_bytes(), Syntax::Plain);
            }
            _ => self.free_text(0..text.len(), Syntax::Plain),
        }
    }

    fn cookies(&mut self, header: &str) {
        for span in cookie_spans(header.as_bytes(), self.text) {
            let cookie = Cookie::at(self.text, span);
            let value = form::decode(&self.text[cookie.value.clone()]);
            let is_searched = looks::is_searched(&cookie, &value);
            let spread = if is_searched {
                Spread::Everywhere
            } else {
                Spread::Cookies
            };
            self.found
                .push((cookie.value, Candidate::new(cookie.name, &value, spread)));
        }
    }

    fn authorization(&mut self) {
        let span = after_scheme(self.text);
        if !self.text.eq_ignore_ascii_case(b"bearer") {
            self.add(span.clone(), b"authorization", Syntax::Plain);
        }
        if let Some(secret) = credentials::inner_secret(self.text) {
            self.push(0..0, b"password", &secret);
        }
        if credentials::has_parameters(&self.text[span.clone()]) {
            self.free_text(span, Syntax::Plain);
        }
    }

    pub(super) fn body(&mut self, media: Media<'_>) -> Result<(), Error> {
        let text = self.text;
        // The objects that name a secret in one member and hold it in another, and that name.
        let mut labels = BTreeMap::new();
        fields::visit(text, media, &mut |path, span, syntax| {
            let name = last_key(path).unwrap_or(b"body");
            if announces_secret(name, &text[span.clone()]) {
                labels.insert(path::exact(&path[..path.len() - 1]), &text[span.clone()]);
            }
            self.field(path, span, syntax, name, judge_field(name, path, syntax));
        })?;
        if labels.is_empty() {
            return Ok(());
        }
        fields::visit(text, media, &mut |path, span, syntax| {
            if let [parent @ .., PathStep::Key(key)] = path
                && key.eq_ignore_ascii_case(b"value")
                && let Some(label) = labels.get(&path::exact(parent))
            {
                self.field(path, span, syntax, label, judge(label));
            }
        })
    }

    fn field(
        &mut self,
        path: &[PathStep<'_>],
        span: Range<usize>,
        syntax: Syntax,
        name: &[u8],
        certainty: Certainty,
    ) {
        let written = &self.text[span.clone()];
        if self.policy.redact.select(path) {
            return self.add(span, name, syntax);
        }
        if self.policy.public.select(path) {
            return;
        }
        if certainty != No && self.is_secret(path, name, &syntax.decode(written), syntax, certainty)
        {
            let scheme = match syntax {
                Syntax::Percent => 0,
                _ => scheme_length(name, written),
            };
            return self.add(span.start + scheme..span.end, name, syntax);
        }
        let is_file =
            syntax == Syntax::Plain && !path.is_empty() && str::from_utf8(written).is_err();
        if span.len() >= 8 && syntax != Syntax::JsonNumber && !is_file {
            self.free_text(span, syntax);
        }
    }

    fn is_secret(
        &self,
        path: &[PathStep<'_>],
        name: &[u8],
        value: &[u8],
        syntax: Syntax,
        certainty: Certainty,
    ) -> bool {
        let is_from_tokeniser = name == b"token"
            && path.contains(&PathStep::key(b"tokens"))
            && value.iter().all(u8::is_ascii_alphabetic);
        match certainty {
            _ if ends_with(name, "cookie") && value.contains(&b'=') => true,
            _ if is_switch(value) => false,
            Yes => true,
            _ if syntax == Syntax::JsonNumber => false,
            _ if self.takes_any_value || is_plain(value) => true,
            _ if is_from_tokeniser => is_literal(value),
            _ if name == b"SecretString" && value.starts_with(b"{") => false,
            _ => looks_issued(&value[scheme_length(name, value)..]),
        }
    }

    /// Looks for assignments in one spelling of a value, since the stored request has only one.
    fn free_text(&mut self, span: Range<usize>, syntax: Syntax) {
        let text = &self.text[span.clone()];
        let shift = |inner: Range<usize>| span.start + inner.start..span.start + inner.end;
        match syntax {
            Syntax::JsonString if find(text, b"\\u").or(find(text, b"\\/")).is_some() => {
                escapes::undone(text, Escape::JsonSpelling, &mut |view, trail| {
                    self.assignments(view, syntax, &|inner| shift(trail.back(inner)));
                });
            }
            Syntax::Percent if text.iter().any(|byte| b"%=:>".contains(byte)) => {
                let space = |byte: &u8| if *byte == b'+' { b' ' } else { *byte };
                let spaced: Vec<u8> = text.iter().map(space).collect();
                escapes::undone(&spaced, Escape::Percent, &mut |view, trail| {
                    self.assignments(view, Syntax::Plain, &|inner| shift(trail.back(inner)));
                });
            }
            Syntax::Percent => {}
            _ => self.assignments(text, syntax, &shift),
        }
    }

    /// `locate` leads from `text` back to the part.
    fn assignments(
        &mut self,
        text: &[u8],
        syntax: Syntax,
        locate: &dyn Fn(Range<usize>) -> Range<usize>,
    ) {
        let policy = self.policy;
        let is_broken_json = syntax == Syntax::Plain && matches!(text, [b'{' | b'[', ..]);
        let judge_name = |name: &[u8]| {
            if policy.redact.ends_in(name, !is_broken_json) {
                Yes
            } else {
                judge(name)
            }
        };
        let is_wanted = |name: &[u8]| name == b"sig" || judge_name(name) != No;
        assignments::scan(text, &is_wanted, &mut |found| {
            let certainty = match (found.name, found.notation) {
                (b"sig", Notation::Parameter) => Maybe,
                (name, _) => judge_name(name),
            };
            let written = &text[found.value.clone()];
            if !self.is_assigned_secret(&found, written, certainty) {
                return None;
            }
            let is_public = found.is_in_url() && policy.public.has_query(found.name);
            if !is_public && !is_switch(written) {
                let outer = syntax.decode(written);
                self.push(
                    locate(found.value.clone()),
                    found.name,
                    &found.decode(text, &outer),
                );
            }
            Some(found.value.end)
        });
    }

    fn is_assigned_secret(
        &self,
        found: &Assignment<'_>,
        value: &[u8],
        certainty: Certainty,
    ) -> bool {
        let is_literal = is_literal(value) && !found.is_call;
        let is_expression = value.iter().any(|byte| b"._([{$<".contains(byte));
        match (certainty, found.notation) {
            (No, _) => false,
            (Maybe, Notation::Element) => looks_issued(value.trim_ascii()),
            _ if self.takes_any_value || is_plain(value) => true,
            (Yes, Notation::Line) => is_literal || (looks_issued(value) && !is_expression),
            (Yes, Notation::Prose) => is_literal,
            (Yes, _) => true,
            (Maybe, Notation::Parameter | Notation::Quoted | Notation::QuotedLine) => {
                looks_issued(value)
            }
            (Maybe, _) => is_literal && value.len() >= 20,
        }
    }

    fn add(&mut self, span: Range<usize>, name: &[u8], syntax: Syntax) {
        let value = syntax.decode(&self.text[span.clone()]);
        if syntax == Syntax::JsonNumber {
            let number = Candidate::new(name, &value, looks::spread(name, &value));
            return self.found.push((span, number.shaped(Shape::Zero)));
        }
        if holds_cookies(name, &value) {
            for span in cookie_spans(name, &value) {
                let cookie = Cookie::at(&value, span);
                let written = &value[cookie.value.clone()];
                if looks::is_searched(&cookie, written) {
                    self.push(0..0, cookie.name, &form::decode(written));
                }
            }
        }
        self.push(span, name, &value);
    }

    fn push(&mut self, span: Range<usize>, name: &[u8], value: &[u8]) {
        let candidate = Candidate::new(name, value, looks::spread(name, value));
        self.found.push((span, candidate));
    }
}

/// Whether a member such as `"name": "DB_PASSWORD"` says that the `value` beside it may be secret.
fn announces_secret(member: &[u8], label: &[u8]) -> bool {
    match member {
        b"name" | b"Name" | b"key" | b"Key" => judge(label) != No && !label.contains(&b' '),
        b"type" => judge(label) == Yes && !label.contains(&b' '),
        _ => false,
    }
}

/// Some names mean nothing without the one above them, as in `password.value` and `page.token`.
fn judge_field(name: &[u8], path: &[PathStep<'_>], syntax: Syntax) -> Certainty {
    let parent = match path {
        [.., PathStep::Key(parent), PathStep::Key(_)] => &parent[..],
        _ => b"",
    };
    match (name, parent) {
        (b"token", b"page" | b"paging" | b"pagination") => No,
        (b"token", b"next" | b"cursor" | b"continuation") => No,
        (b"access" | b"refresh", b"token" | b"tokens") => Maybe,
        (b"value" | b"Value", _) => judge(parent),
        (b"assertion" | b"SAMLResponse", _) if syntax == Syntax::Percent => Yes,
        _ => judge(name),
    }
}
