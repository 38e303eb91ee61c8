//! Putting this run's values back where a cassette has placeholders.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::placeholder::{self, Kind, Occurrence};
use super::table::{Secrets, ValueTable};
use super::{fields, uuid};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::syntax::edit::{self, Edit};
use crate::syntax::form;

impl ValueTable {
    /// Gives a stored response the values that its caller holds, and may compare with it.
    pub(crate) fn restore(&self, response: &mut Response) -> Result<(), Error> {
        self.literals.hide(response)?;
        // Made-up values are followed into base64 and other packing, where no search sees them.
        let kinds = [Kind::Uuid, Kind::Value, Kind::Time, Kind::Learned];
        let may_be_packed = kinds.into_iter().any(|kind| self.has_any(kind));
        if !self.origins.is_empty() || !self.variables.is_empty() {
            parts::edit_response(response, &mut |part| {
                let mut edits = self.origins.to_addresses(part);
                edits.extend(secret_edits(&self.variables, part)?);
                Ok(edits)
            })?;
        }
        let has_secrets = self.has_any(Kind::Secret);
        if !may_be_packed && !has_secrets && !self.has_any(Kind::Id) {
            return Ok(());
        }
        parts::edit_response(response, &mut |part| {
            let may_hold = |text| {
                placeholder::may_hold_generated(text)
                    || (has_secrets
                        && (!placeholder::brought(text).is_empty() || has_coded_bytes(text)))
            };
            if !may_be_packed && !may_hold(part.text) {
                return Ok(Vec::new());
            }
            fields::edits(part, &mut |field| {
                let found = placeholder::occurrences(field.text).into_iter();
                let found = found.chain(placeholder::brought(field.text));
                found.filter_map(|found| self.made_up(found)).collect()
            })
        })
    }

    fn made_up(&self, found: Occurrence) -> Option<Edit> {
        let value = self.value(found.placeholder)?;
        match found.placeholder.kind {
            Kind::Loopback => None,
            Kind::Uuid | Kind::Learned => {
                Some(Edit::new(found.span, uuid::spell(value, found.form)))
            }
            _ => Some(Edit::new(found.span, value)),
        }
    }

    /// Gives a request that goes live the service's own secrets, where its caller has placeholders.
    pub(crate) fn with_live_secrets(&self, request: &Request) -> Result<Request, Error> {
        let restored = parts::edit_request(request, &mut |part| {
            let (Role::Header("authorization"), Some(encoded)) =
                (part.role, part.text.strip_prefix(b"Basic "))
            else {
                return secret_edits(&self.live_secrets, part);
            };
            let text = &STANDARD.decode(encoded).unwrap_or_default();
            let edits = secret_edits(&self.live_secrets, MessagePart { text, ..part })?;
            if edits.is_empty() {
                return Ok(edits);
            }
            let span = part.text.len() - encoded.len()..part.text.len();
            Ok(vec![Edit::new(
                span,
                STANDARD.encode(edit::apply(text, edits)),
            )])
        });
        Ok(restored?.into_owned())
    }
}

/// Whether JSON may hold a database's bytes, in which no search sees a placeholder.
fn has_coded_bytes(text: &[u8]) -> bool {
    [&br"\\x"[..], br#""base64""#]
        .iter()
        .any(|mark| crate::syntax::find(text, mark).is_some())
}

fn secret_edits(secrets: &Secrets, part: MessagePart<'_>) -> Result<Vec<Edit>, Error> {
    if secrets.is_empty() {
        return Ok(Vec::new());
    }
    let find = |text: &[u8]| {
        let edit = |span: Range<usize>| Some(Edit::new(span.clone(), secrets.get(&text[span])?));
        Vec::from_iter(
            placeholder::secrets(text)
                .into_iter()
                .filter_map(|found| edit(found.span)),
        )
    };
    let mut edits = find(part.text);
    match part.role {
        Role::Target(_) => {
            for edit in &mut edits {
                edit.text = form::join([(&edit.text[..], None)]);
            }
        }
        Role::Body { .. }
            if part.is_binary() || !edits.is_empty() || has_coded_bytes(part.text) =>
        {
            let tree = part.tree()?;
            let mut patches = Vec::new();
            for buffer in tree.buffers().filter(|own| !own.is_joined()) {
                for Edit { span, text } in find(buffer.text()) {
                    if buffer.node_at(span.start).is_editable() {
                        let text = buffer.escaped_at(span.start, &text);
                        patches.push(buffer.replace_span(span, &text));
                    }
                }
            }
            return tree.resolve(patches);
        }
        _ => {}
    }
    Ok(edits)
}
