//! Putting real values back where a cassette has placeholders, for the modes that mix recorded and
//! live calls.

use std::collections::BTreeMap;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::placeholder::{SUPPLIED, for_variable, plain_in};
use super::redact::named_values;
use super::stand_in::{plain_form, stand_ins};
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::Policy;
use crate::syntax::edit::{self, Edit};
use crate::syntax::tree::{self, Node, NodeKind, Tree};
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
        let mut live_values = named(live)?;
        let mut pairs = Vec::new();
        for (name, placeholders) in named(recorded)? {
            pairs.extend(
                placeholders
                    .into_iter()
                    .zip(live_values.remove(&name).unwrap_or_default()),
            );
        }
        // A value can also be known as a secret only from its later use.
        pairs.extend(changed_strings(recorded, live)?);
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
                return self.edits(part);
            };
            let text = STANDARD.decode(encoded).unwrap_or_default();
            let edits = self.edits(MessagePart {
                text: &text,
                ..part
            })?;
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
        parts::edit_response(response, &mut |part| self.edits(part))
    }

    fn edits(&self, part: MessagePart<'_>) -> Result<Vec<Edit>, Error> {
        let shaped = stand_ins(part.text).into_iter().map(|found| found.span);
        let spans = plain_in(part.text).into_iter().chain(shaped);
        let original =
            |span: Range<usize>| Some(Edit::new(span.clone(), self.0.get(&part.text[span])?));
        let mut edits: Vec<Edit> = spans.filter_map(original).collect();
        match part.role {
            Role::Target(_) => {
                for edit in &mut edits {
                    edit.text = form::join([(&edit.text[..], None)]);
                }
            }
            Role::Body { .. } if !edits.is_empty() => {
                let tree = part.tree()?;
                for edit in &mut edits {
                    edit.text = tree.escaped_at(edit.span.start, &edit.text);
                }
            }
            _ => {}
        }
        Ok(edits)
    }
}

/// A recorded value, and the live one in its place.
type ChangedValue = (Vec<u8>, Vec<u8>);

fn changed_strings(recorded: &Response, live: &Response) -> Result<Vec<ChangedValue>, Error> {
    let old_body = recorded.body();
    let new_body = live.body();
    let old_tree = Tree::of_body(&old_body, Media::of(&recorded.headers))?;
    let new_tree = Tree::of_body(&new_body, Media::of(&live.headers))?;
    let string = |node: Option<Node<'_>>| {
        let node = node.filter(|node| node.kind() == NodeKind::String)?;
        Some(node.value().into_owned())
    };
    let old_documents = tree::documents(old_tree.root()).into_iter();
    let documents = old_documents.zip(tree::documents(new_tree.root()));
    let changes = documents.flat_map(|(old, new)| tree::differences(old, new));
    Ok(changes
        .filter_map(|change| string(change.old).zip(string(change.new)))
        .collect())
}
