//! The places in one part of a message where a name or a selector says that a secret stands.

mod headers;

use std::ops::Range;

use super::names::{self, Verdict};
use super::values::{is_opaque, is_switch, looks_issued, names_a_thing};
use super::{lexical, placeholder, shapes};
use crate::body::escapes::{self, Escape};
use crate::body::fields::{self, Syntax};
use crate::body::path::{Step, last_key};
use crate::body::{Media, form};
use crate::exchange::{Error, Target};
use crate::policy::Policy;
use crate::policy::parts::{Part, Role};

pub(super) struct Site {
    pub(super) span: Range<usize>,
    pub(super) name: Vec<u8>,
    /// Decoded.
    pub(super) value: Vec<u8>,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Number,
    Cookie,
    /// A value inside another site, such as the password of `Basic`. It is learned, and has no span of its own.
    Inner,
}

pub(super) fn find(part: Part<'_>, policy: &Policy, is_request: bool) -> Result<Vec<Site>, Error> {
    let mut finder = Finder { text: part.text, policy, sites: Vec::new() };
    match part.role {
        Role::Target { is_http } => finder.target(is_http),
        Role::Header(name) => finder.header(name, is_request),
        Role::Body { media, .. } if !part.is_binary() => finder.body(media, is_request)?,
        Role::Message => finder.loose(0..part.text.len(), Syntax::Plain),
        Role::Body { .. } | Role::Opaque(_) => {}
    }
    Ok(finder.sites)
}

struct Finder<'a> {
    text: &'a [u8],
    policy: &'a Policy,
    sites: Vec<Site>,
}

impl Finder<'_> {
    fn add(&mut self, span: Range<usize>, name: &[u8], syntax: Syntax, kind: Kind) {
        let value = syntax.decode(&self.text[span.clone()]).into_owned();
        if !value.is_empty() {
            self.sites.push(Site { span, name: name.to_vec(), value, kind });
        }
    }

    fn loose(&mut self, span: Range<usize>, syntax: Syntax) {
        let text = &self.text[span.clone()];
        let shift = |inner: Range<usize>| span.start + inner.start..span.start + inner.end;
        if syntax != Syntax::Percent {
            return self.loose_in(text, syntax, &shift);
        }
        // A parameter may hold a whole URL or document, and then it has escapes.
        if text.contains(&b'%') {
            let spaced: Vec<u8> = text.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect();
            escapes::views(&spaced, &[Escape::Percent], &mut |view, trail| {
                if view.len() < spaced.len() {
                    self.loose_in(view, Syntax::Plain, &|inner| shift(trail.back(inner)));
                }
            });
        }
    }

    /// `locate` leads from `text` back to the part.
    fn loose_in(&mut self, text: &[u8], syntax: Syntax, locate: &dyn Fn(Range<usize>) -> Range<usize>) {
        let mut found = Vec::new();
        lexical::find(text, &mut found);
        for lexical::Found { name, value, is_in_url } in found {
            let name = if name.is_empty() { b"password" } else { &text[name] };
            let is_public = is_in_url && self.policy.public.has_query(name);
            if !is_public && !is_switch(&text[value.clone()]) {
                let decoded = syntax.decode(&text[value.clone()]);
                let decoded = if is_in_url { form::decode(&decoded).into_owned() } else { decoded.into_owned() };
                self.sites.push(Site { span: locate(value), name: name.to_vec(), value: decoded, kind: Kind::Text });
            }
        }
    }

    fn target(&mut self, is_http: bool) {
        let query = Target::split(str::from_utf8(self.text).unwrap_or(""), is_http).query;
        // In a URL, only user information and `;name=value` can name a secret before the query.
        if !self.policy.public.has_path && (!is_http || self.text.contains(&b'@') || self.text.contains(&b';')) {
            self.loose(0..query.start, Syntax::Plain);
        }
        if query.is_empty() {
            return;
        }
        for pair in form::pairs(&self.text[query.clone()]) {
            let (name, Some(value)) = (pair.name(), pair.value) else { continue };
            let span = query.start + value.start..query.start + value.end;
            let written = &self.text[span.clone()];
            let is_secret = match names::judge(&name) {
                _ if self.policy.redact.has_query(&name) => true,
                _ if self.policy.public.has_query(&name) => continue,
                Verdict::Secret => !is_switch(written),
                Verdict::Ambiguous => !names_a_thing(written),
                Verdict::Harmless => {
                    matches!(&name[..], b"key" | b"appid") && (is_opaque(written) || !shapes::find(written).is_empty())
                }
            };
            if is_secret {
                self.add(span, &name, Syntax::Percent, Kind::Text)
            } else {
                self.loose(span, Syntax::Percent)
            }
        }
    }

    fn body(&mut self, media: Media<'_>, is_request: bool) -> Result<(), Error> {
        fields::visit(self.text, media, &mut |path, span, syntax| {
            let name = last_key(path).unwrap_or(b"body");
            let kind = if syntax == Syntax::JsonNumber { Kind::Number } else { Kind::Text };
            let verdict = match names::judge(name) {
                _ if self.policy.redact.select(path) => return self.add(span, name, syntax, kind),
                _ if self.policy.public.select(path) => return,
                Verdict::Harmless => Verdict::Harmless,
                _ if !is_request && is_about_fields(path) => Verdict::Harmless,
                verdict => verdict,
            };
            let is_secret = match (verdict, kind) {
                (Verdict::Secret, _) => !is_switch(&self.text[span.clone()]),
                (Verdict::Ambiguous, Kind::Text) => {
                    let value = syntax.decode(&self.text[span.clone()]);
                    looks_issued(&value) || placeholder::is_plain(&value)
                }
                _ => false,
            };
            if is_secret {
                let scheme = if self.text[span.clone()].starts_with(b"Bearer ") { "Bearer ".len() } else { 0 };
                self.add(span.start + scheme..span.end, name, syntax, kind);
            } else if span.len() >= 8 && syntax != Syntax::JsonNumber {
                let is_file =
                    || !path.is_empty() && syntax == Syntax::Plain && str::from_utf8(&self.text[span.clone()]).is_err();
                if !is_file() {
                    self.loose(span, syntax);
                }
            }
        })
    }
}

/// Whether a value only speaks of a field, as in a validation error, or is a word that a language model chose.
fn is_about_fields(path: &[Step<'_>]) -> bool {
    let is_topic = |key: &[u8]| matches!(key, b"errors" | b"field_errors" | b"fieldErrors" | b"logprobs");
    path.iter().any(|step| matches!(step, Step::Key(key) if is_topic(key)))
}
