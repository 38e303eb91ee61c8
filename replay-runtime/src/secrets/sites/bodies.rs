//! The secrets of one body.

use std::collections::BTreeMap;
use std::ops::Range;

use super::finder::{Detection, Finder, ValueKind};
use crate::exchange::Error;
use crate::secrets::names::{self, Naming};
use crate::secrets::values::{
    is_literal, is_opaque, is_remark, is_switch, looks_issued, scheme_length,
};
use crate::secrets::{cookies, placeholder};
use crate::syntax::Media;
use crate::syntax::format1::fields::{self, Syntax};
use crate::syntax::path::{self, PathStep, last_key};

impl Finder<'_> {
    pub(super) fn body(&mut self, media: Media<'_>) -> Result<(), Error> {
        // The objects that name a secret in one member and hold it in another, and that name.
        let (text, mut pairs) = (self.text, BTreeMap::new());
        fields::visit(text, media, &mut |path, span, syntax| {
            let name = last_key(path).unwrap_or(b"body");
            let verdict = match name {
                b"name" | b"Name" | b"key" | b"Key" | b"type" => {
                    let label = &text[span.clone()];
                    if announces_secret(name, label) {
                        pairs.insert(path::exact(&path[..path.len() - 1]), label);
                    }
                    Naming::Harmless
                }
                b"value" | b"Value" | b"access" | b"refresh" | b"token" => {
                    judge_under_parent(name, path)
                }
                // OAuth's signed grants and SAML's, where elsewhere the first is a test's claim.
                b"assertion" | b"SAMLResponse" if syntax == Syntax::Percent => Naming::Secret,
                _ => names::judge(name),
            };
            self.field(path, span, syntax, name, verdict);
        })?;
        if pairs.is_empty() {
            return Ok(());
        }
        fields::visit(text, media, &mut |path, span, syntax| {
            if let [parent @ .., PathStep::Key(key)] = path
                && key.eq_ignore_ascii_case(b"value")
                && let Some(label) = pairs.get(&path::exact(parent))
            {
                self.field(path, span, syntax, label, names::judge(label));
            }
        })
    }

    /// UTF-16 is not edited. Its secrets are only learned, so that the scan finds them.
    pub(super) fn wide_body(&mut self, media: Media<'_>) -> Result<(), Error> {
        let narrow: Vec<u8> = self
            .text
            .iter()
            .copied()
            .filter(|byte| !matches!(byte, 0 | 0xfe | 0xff))
            .collect();
        let mut finder = Finder {
            text: &narrow,
            sites: Vec::new(),
            ..*self
        };
        finder.body(media)?;
        self.sites
            .extend(finder.sites.into_iter().map(|site| Detection {
                span: 0..0,
                kind: ValueKind::Inner,
                ..site
            }));
        Ok(())
    }

    fn field(
        &mut self,
        path: &[PathStep<'_>],
        span: Range<usize>,
        syntax: Syntax,
        name: &[u8],
        verdict: Naming,
    ) {
        let kind = if syntax == Syntax::JsonNumber {
            ValueKind::Number
        } else {
            ValueKind::Text
        };
        if self.policy.redact.select(path) {
            return self.add(span, name, syntax, kind);
        }
        if self.policy.public.select(path) {
            return;
        }
        if verdict != Naming::Harmless {
            let written = &self.text[span.clone()];
            let value = syntax.decode(written);
            let may_be_cookies = names::ends_with(name, "cookie") && value.contains(&b'=');
            // A request's spelling is not kept, so nothing may depend on it.
            if !self.is_request && cookies::are_in(name, &value) && *value == *written {
                return self.cookies(span, name);
            }
            if may_be_cookies || self.is_secret(path, name, &value, verdict, kind) {
                let scheme = if syntax == Syntax::Percent {
                    0
                } else {
                    scheme_length(name, written)
                };
                return self.add(span.start + scheme..span.end, name, syntax, kind);
            }
        }
        if span.len() >= 8 && syntax != Syntax::JsonNumber {
            let is_file = syntax == Syntax::Plain
                && !path.is_empty()
                && str::from_utf8(&self.text[span.clone()]).is_err();
            if !is_file {
                self.loose(span, syntax);
            }
        }
    }

    fn is_secret(
        &self,
        path: &[PathStep<'_>],
        name: &[u8],
        value: &[u8],
        verdict: Naming,
        kind: ValueKind,
    ) -> bool {
        match (verdict, kind) {
            _ if is_switch(value) || (!self.is_request && is_remark(name, value)) => false,
            _ if !self.is_request && is_under(path, &["logprobs"]) => false,
            _ if !self.is_request && is_under(path, &["errors", "field_errors", "fieldErrors"]) => {
                is_opaque(value)
            }
            (Naming::Secret, _) => true,
            (_, ValueKind::Number) => false,
            _ if self.takes_any_value || placeholder::is_plain(value) => true,
            // What a tokeniser cut from a text.
            _ if name == b"token"
                && is_under(path, &["tokens"])
                && value.iter().all(u8::is_ascii_alphabetic) =>
            {
                is_literal(value)
            }
            // The client of a secret store parses the document that it gets. The names inside
            // decide.
            _ if name == b"SecretString" && value.starts_with(b"{") => false,
            _ => looks_issued(&value[scheme_length(name, value)..]),
        }
    }
}

/// Whether a member such as `"name": "DB_PASSWORD"` says that the `value` beside it may be a
/// secret.
fn announces_secret(member: &[u8], label: &[u8]) -> bool {
    let verdict = names::judge(label);
    (verdict == Naming::Secret || (verdict == Naming::Ambiguous && member != b"type"))
        && !label.contains(&b' ')
}

/// Some names mean nothing without the one above them, as in `password.value` and `page.token`.
fn judge_under_parent(name: &[u8], path: &[PathStep<'_>]) -> Naming {
    let parent = if let [.., PathStep::Key(parent), PathStep::Key(_)] = path {
        &parent[..]
    } else {
        b""
    };
    match (name, parent) {
        (b"token", b"page" | b"paging" | b"pagination" | b"next" | b"cursor" | b"continuation") => {
            Naming::Harmless
        }
        (b"token", _) | (b"access" | b"refresh", b"token" | b"tokens") => Naming::Ambiguous,
        (b"value" | b"Value", _) => names::judge(parent),
        _ => Naming::Harmless,
    }
}

fn is_under(path: &[PathStep<'_>], topics: &[&str]) -> bool {
    path.iter().any(|step| matches!(step, PathStep::Key(key) if topics.iter().any(|topic| topic.as_bytes() == &key[..])))
}
