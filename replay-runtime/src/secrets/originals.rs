//! Putting real values back where a cassette has placeholders, for the modes that mix recorded and
//! live calls.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::placeholder::{SUPPLIED, for_variable, plain_in};
use super::redact::named_values;
use super::stand_in::{plain_form, stand_ins};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::syntax::format1::documents::Contents;
use crate::syntax::json::{self, Cursor};
use crate::syntax::{Media, form};

/// The real value of each placeholder.
#[derive(Default)]
pub(crate) struct Originals(BTreeMap<Vec<u8>, Vec<u8>>);

impl Originals {
    pub(crate) fn of_variables(variables: &[(String, String)]) -> Self {
        Self(
            variables
                .iter()
                .map(|(name, value)| (for_variable(name).into(), value.trim().into()))
                .collect(),
        )
    }

    pub(crate) fn inherit(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// Learns what the service gives today where the recorded response has placeholders.
    pub(crate) fn learn(
        &mut self,
        recorded: &Response,
        live: &Response,
        policy: &Policy,
    ) -> Result<(), Error> {
        let named = |response: &Response| {
            let mut values = BTreeMap::<Vec<u8>, Vec<Vec<u8>>>::new();
            for (name, value) in named_values(response, policy)? {
                values.entry(name).or_default().push(value);
            }
            Ok::<_, Error>(values)
        };
        let (mut live_values, mut pairs) = (named(live)?, Vec::new());
        for (name, placeholders) in named(recorded)? {
            pairs.extend(
                placeholders
                    .into_iter()
                    .zip(live_values.remove(&name).unwrap_or_default()),
            );
        }
        // A value can also be known as a secret only from its later use.
        let (old_body, new_body) = (recorded.body(), live.body());
        let old = Contents::of(&old_body, Media::of(&recorded.headers))?.documents;
        for (old, new) in old
            .iter()
            .zip(Contents::of(&new_body, Media::of(&live.headers))?.documents)
        {
            let string = |value: Option<&[u8]>| {
                Some(Cursor::new(value?).string().ok()?.decoded().into_owned())
            };
            let differences = json::differences(&old.text, &new.text);
            pairs.extend(
                differences
                    .into_iter()
                    .filter_map(|found| string(found.old).zip(string(found.new))),
            );
        }
        pairs.retain(|(placeholder, _)| {
            plain_form(placeholder).is_some_and(|plain| plain != SUPPLIED.as_bytes())
        });
        self.0.extend(pairs);
        Ok(())
    }

    pub(crate) fn restore(&self, request: &Request) -> Result<Request, Error> {
        let restored = parts::edit_request(request, &mut |part| {
            let (Role::Header("authorization"), Some(encoded)) =
                (part.role, part.text.strip_prefix(b"Basic "))
            else {
                return Ok(self.edits(part));
            };
            let text = STANDARD.decode(encoded).unwrap_or_default();
            let edits = self.edits(MessagePart {
                text: &text,
                ..part
            });
            let is_changed = !edits.is_empty();
            Ok(Vec::from_iter(is_changed.then(|| {
                Edit::new(
                    6..part.text.len(),
                    STANDARD.encode(edit::apply(&text, edits)),
                )
            })))
        });
        Ok(restored?.into_owned())
    }

    pub(crate) fn restore_echoes(&self, response: &mut Response) -> Result<(), Error> {
        parts::edit_response(response, &mut |part| Ok(self.edits(part)))
    }

    fn edits(&self, part: MessagePart<'_>) -> Vec<Edit> {
        let spans = plain_in(part.text)
            .into_iter()
            .chain(stand_ins(part.text).into_iter().map(|found| found.span));
        let written = |value: &[u8]| match part.role {
            Role::Target(_)
            | Role::Body {
                media: Media::Form, ..
            } => form::join([(value, None)]),
            Role::Body { .. }
                if matches!(part.text.trim_ascii_start(), [b'{' | b'[' | b'"', ..]) =>
            {
                let mut quoted = Vec::new();
                json::quote(value, &mut quoted);
                quoted[1..quoted.len() - 1].to_vec()
            }
            _ => value.to_vec(),
        };
        spans
            .filter_map(|span| {
                Some(Edit {
                    text: written(self.0.get(&part.text[span.clone()])?),
                    span,
                })
            })
            .collect()
    }
}
