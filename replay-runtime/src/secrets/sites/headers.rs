//! The secrets of one header.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::finder::{Detection, Finder, ValueKind};
use crate::protocol::names::{CredentialSyntax, credential_syntax};
use crate::secrets::values::{is_literal, names_a_thing, scheme_length};
use crate::secrets::{cookies, names};
use crate::syntax::format1::fields::Syntax;
use crate::syntax::run_end;

impl Finder<'_> {
    pub(super) fn header(&mut self, name: &str) {
        let whole = 0..self.text.len();
        let is_chosen = self.policy.redact.has_header(name);
        let syntax = credential_syntax(name);
        match name.as_bytes() {
            _ if !is_chosen && self.policy.public.has_header(name) => {}
            _ if syntax == Some(CredentialSyntax::Cookies) => self.cookies(whole, name.as_bytes()),
            _ if syntax == Some(CredentialSyntax::Scheme) => self.authorization(),
            b"content-type" | b"content-length" | b"accept" | b"date" if !is_chosen => {}
            // A response also has switches under such names, as in
            // `access-control-allow-credentials: true`.
            _ if is_chosen
                || (names::is_credential_header(name)
                    && (self.is_request || !names_a_thing(self.text))) =>
            {
                self.add(
                    scheme_length(name.as_bytes(), self.text)..whole.end,
                    name.as_bytes(),
                    Syntax::Plain,
                    ValueKind::Text,
                );
            }
            _ if self.is_request
                && self.text.len() >= 16
                && names::is_key_header(name)
                && is_literal(self.text) =>
            {
                self.add(whole, name.as_bytes(), Syntax::Plain, ValueKind::Text);
            }
            _ => self.loose(whole, Syntax::Plain),
        }
    }

    pub(super) fn cookies(&mut self, span: Range<usize>, field: &[u8]) {
        for (name, value) in cookies::pairs(field, &self.text[span.clone()]) {
            self.add(
                span.start + value.start..span.start + value.end,
                name,
                Syntax::Percent,
                ValueKind::Cookie,
            );
        }
    }

    /// Learns each cookie of a field that is replaced whole, since one may be echoed alone.
    pub(super) fn inner_cookies(&mut self, start: usize, field: &[u8], text: &[u8]) {
        for (name, span) in cookies::pairs(field, text) {
            if cookies::is_searched(name, &text[span.clone()]) {
                let value = Syntax::Percent.decode(&text[span]).into_owned();
                self.sites.push(Detection {
                    span: start..start,
                    name: name.to_vec(),
                    value,
                    kind: ValueKind::Inner,
                });
            }
        }
    }

    fn authorization(&mut self) {
        let scheme_end = run_end(self.text, 0, |byte| {
            byte.is_ascii_alphanumeric() || byte == b'-'
        });
        let has_scheme = scheme_end <= 20 && self.text.get(scheme_end) == Some(&b' ');
        let start = if has_scheme {
            run_end(self.text, scheme_end, |byte| byte == b' ')
        } else {
            0
        };
        if !self.text.eq_ignore_ascii_case(b"bearer") {
            self.add(
                start..self.text.len(),
                b"authorization",
                Syntax::Plain,
                ValueKind::Text,
            );
        }
        let credentials = &self.text[start..];
        let inner = match &self.text[..scheme_end] {
            b"Bearer" => None,
            basic if basic.eq_ignore_ascii_case(b"basic") => {
                STANDARD
                    .decode(credentials)
                    .ok()
                    .filter(|pair| is_pair(pair))
                    .map(|pair| {
                        let (user, password) =
                            pair.split_at(run_end(&pair, 0, |byte| byte != b':'));
                        // Some services take the key as the user name, with no password or a fixed
                        // one.
                        let has_no_password = matches!(
                            password,
                            b"" | b":" | b":X" | b":x" | b":x-oauth-basic" | b":api_token"
                        );
                        if has_no_password {
                            user.to_vec()
                        } else {
                            password[1..].to_vec()
                        }
                    })
            }
            _ => credentials
                .strip_prefix(b"Credential=")
                .map(|id| id[..run_end(id, 0, |byte| byte != b'/')].to_vec()),
        };
        let inner = inner.map(|value| Detection {
            span: start..start,
            name: b"password".into(),
            value,
            kind: ValueKind::Inner,
        });
        self.sites.extend(inner);
        if credentials.contains(&b'"') || credentials.starts_with(b"token=") {
            self.loose(start..self.text.len(), Syntax::Plain);
        }
    }
}

/// A placeholder or a mask may be valid base64 too, and then decodes to noise.
fn is_pair(decoded: &[u8]) -> bool {
    decoded.contains(&b':') || decoded.iter().all(u8::is_ascii_graphic)
}
