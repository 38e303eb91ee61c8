//! The places in one part of a message where a name or a selector says that a secret appears.

use std::borrow::Cow;
use std::ops::Range;

use crate::exchange::{Error, Request};
use crate::protocol::Protocol;
use crate::protocol::parts::{self, MessagePart, Role};
use crate::secrets::lexical::Hints;
use crate::secrets::names::{self, Naming};
use crate::secrets::values::{is_opaque, is_remark, is_switch, names_a_thing};
use crate::secrets::{cookies, lexical, placeholder, shapes};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::syntax::escapes::{self, Escape};
use crate::syntax::format1::fields::Syntax;
use crate::syntax::{find as find_text, form, json, run_end};

pub(crate) struct Detection {
    pub(crate) span: Range<usize>,
    pub(crate) name: Vec<u8>,
    /// Decoded.
    pub(crate) value: Vec<u8>,
    pub(crate) kind: ValueKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueKind {
    Text,
    Number,
    Cookie,
    /// A value inside another site, such as the password of `Basic`. It is learned, and has no span
    /// of its own.
    Inner,
}

pub(crate) fn find(
    part: MessagePart<'_>,
    policy: &Policy,
    is_request: bool,
) -> Result<Vec<Detection>, Error> {
    Finder {
        text: part.text,
        policy,
        is_request,
        takes_any_value: false,
        sites: Vec::new(),
    }
    .run(part)
}

/// A redacted request with a placeholder for each value that only its looks kept from being one, as
/// in `?key=test`.
pub(crate) fn without_dummies<'r>(
    request: &'r Request,
    policy: &Policy,
) -> Result<Cow<'r, Request>, Error> {
    parts::edit_request(request, &mut |part| {
        let finder = Finder {
            text: part.text,
            policy,
            is_request: true,
            takes_any_value: true,
            sites: Vec::new(),
        };
        let is_dummy = |site: &Detection| {
            site.kind == ValueKind::Text && placeholder::plain_in(&site.value).is_empty()
        };
        let dummies = finder.run(part)?.into_iter().filter(is_dummy);
        Ok(dummies
            .map(|site| Edit::new(site.span, placeholder::SUPPLIED))
            .collect())
    })
}

pub(super) struct Finder<'a> {
    pub(super) text: &'a [u8],
    pub(super) policy: &'a Policy,
    pub(super) is_request: bool,
    /// Under a name that may be a secret's, the value's looks do not count.
    pub(super) takes_any_value: bool,
    pub(super) sites: Vec<Detection>,
}

impl Finder<'_> {
    fn run(mut self, part: MessagePart<'_>) -> Result<Vec<Detection>, Error> {
        match part.role {
            Role::Target(protocol) => self.target(protocol),
            Role::Header(name) => self.header(name),
            Role::Body { media, .. } if escapes::is_utf16(part.text) => self.wide_body(media)?,
            Role::Body { media, .. } if !part.is_binary() => self.body(media)?,
            Role::Message => self.loose(0..part.text.len(), Syntax::Plain),
            Role::Body { .. } | Role::Opaque(_) => {}
        }
        Ok(self.sites)
    }

    pub(super) fn add(&mut self, span: Range<usize>, name: &[u8], syntax: Syntax, kind: ValueKind) {
        let value = syntax.decode(&self.text[span.clone()]).into_owned();
        if kind == ValueKind::Text && cookies::are_in(name, &value) {
            self.inner_cookies(span.start, name, &value);
        }
        if !value.is_empty() {
            self.sites.push(Detection {
                span,
                name: name.to_vec(),
                value,
                kind,
            });
        }
    }

    pub(super) fn loose(&mut self, span: Range<usize>, syntax: Syntax) {
        let text = &self.text[span.clone()];
        let shift = |inner: Range<usize>| span.start + inner.start..span.start + inner.end;
        // The stored request is normalised, and must show the same secrets. So each is sought in
        // one spelling.
        match syntax {
            Syntax::JsonString
                if text.contains(&b'\\')
                    && [b"\\u", b"\\/"]
                        .iter()
                        .any(|escape| find_text(text, *escape).is_some()) =>
            {
                escapes::undone(text, Escape::JsonSpelling, &mut |view, trail| {
                    self.loose_in(view, syntax, &|inner| shift(trail.back(inner)));
                });
            }
            // A parameter may hold a whole URL or document.
            Syntax::Percent
                if run_end(text, 0, |byte| !matches!(byte, b'%' | b'=' | b':' | b'>'))
                    < text.len() =>
            {
                let spaced: Vec<u8> = text
                    .iter()
                    .map(|&byte| if byte == b'+' { b' ' } else { byte })
                    .collect();
                escapes::undone(&spaced, Escape::Percent, &mut |view, trail| {
                    self.loose_in(view, Syntax::Plain, &|inner| shift(trail.back(inner)));
                });
            }
            Syntax::Percent => {}
            _ => self.loose_in(text, syntax, &shift),
        }
    }

    /// `locate` leads from `text` back to the part.
    fn loose_in(
        &mut self,
        text: &[u8],
        syntax: Syntax,
        locate: &dyn Fn(Range<usize>) -> Range<usize>,
    ) {
        let mut found = Vec::new();
        let is_broken_json = syntax == Syntax::Plain && matches!(text, [b'{' | b'[', ..]);
        let hints = Hints {
            redact: &self.policy.redact,
            is_broken_json,
            takes_any_value: self.takes_any_value,
        };
        lexical::find(text, hints, &mut found);
        for lexical::Found {
            name,
            value,
            is_in_url,
        } in found
        {
            let name = if name.is_empty() {
                b"password"
            } else {
                &text[name]
            };
            let is_public = is_in_url && self.policy.public.has_query(name);
            let written = &text[value.clone()];
            if !is_public && !is_switch(written) && (self.is_request || !is_remark(name, written)) {
                let decoded = syntax.decode(written);
                let is_string = text[..value.start].ends_with(b"\"");
                let decoded = match is_in_url {
                    true => form::decode(&decoded).into_owned(),
                    false if is_string => json::unescape(&decoded),
                    false => decoded.into_owned(),
                };
                self.sites.push(Detection {
                    span: locate(value),
                    name: name.to_vec(),
                    value: decoded,
                    kind: ValueKind::Text,
                });
            }
        }
    }

    fn target(&mut self, protocol: &dyn Protocol) {
        let target = protocol.split_target(str::from_utf8(self.text).unwrap_or(""));
        let query = target.query;
        // In a URL, only user information and `;name=value` can name a secret before the query.
        if !self.policy.public.has_path
            && (!matches!(target.scheme, "http" | "https")
                || self.text.contains(&b'@')
                || self.text.contains(&b';'))
        {
            self.loose(0..query.start, Syntax::Plain);
        }
        if query.is_empty() {
            return;
        }
        for pair in form::pairs(&self.text[query.clone()]) {
            let (name, Some(value)) = (pair.name(), pair.value) else {
                continue;
            };
            let span = query.start + value.start..query.start + value.end;
            let value = || form::decode(&self.text[span.clone()]);
            let is_secret = match names::judge(&name) {
                _ if self.policy.redact.has_query(&name) => true,
                _ if self.policy.public.has_query(&name) => continue,
                Naming::Secret => !is_switch(&value()),
                Naming::Ambiguous => self.takes_any_value || !names_a_thing(&value()),
                Naming::Harmless => {
                    matches!(&name[..], b"key" | b"appid")
                        && (self.takes_any_value
                            || is_opaque(&value())
                            || !shapes::find(&value()).is_empty())
                }
            };
            if is_secret {
                self.add(span, &name, Syntax::Percent, ValueKind::Text)
            } else {
                self.loose(span, Syntax::Percent)
            }
        }
    }
}
