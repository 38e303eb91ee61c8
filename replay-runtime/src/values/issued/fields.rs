//! A message as a list of its values.

use super::field::{Field, Item};
use super::names;
use crate::exchange::{Error, Request, Response};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::protocol::{self, Protocol, json_rpc};
use crate::settings::Policy;
use crate::syntax::edit::Edit;
use crate::syntax::tree::{Node, NodeKind, Patch};

/// Looks at one field, and gives the edits to make in its text.
type Editor<'e> = &'e mut dyn FnMut(&Field) -> Vec<Edit>;

pub(super) fn edit_request(
    request: &Request,
    policy: &Policy,
    editor: Editor<'_>,
) -> Result<Request, Error> {
    let mut walker = Walker::new(request.rules(), policy, editor);
    let mut edited = parts::edit_request(request, &mut |part| walker.part(part))?.into_owned();
    if edited.body.len() != request.body.len() {
        let length = edited.body.len().to_string();
        edited.headers.update("content-length", length);
    }
    Ok(edited)
}

pub(super) fn edit_response(
    response: &mut Response,
    protocol: &dyn Protocol,
    policy: &Policy,
    editor: Editor<'_>,
) -> Result<(), Error> {
    let mut walker = Walker::new(protocol, policy, editor);
    parts::edit_response(response, &mut |part| walker.part(part))
}

/// A message that is past a limit has no fields. Whoever stores it refuses it.
pub(super) fn of_request(request: &Request, policy: &Policy) -> Vec<Field> {
    collect(|editor| edit_request(request, policy, editor).map(drop))
}

pub(super) fn of_response(
    response: &Response,
    protocol: &dyn Protocol,
    policy: &Policy,
) -> Vec<Field> {
    collect(|editor| edit_response(&mut response.clone(), protocol, policy, editor))
}

fn collect(walk: impl FnOnce(Editor<'_>) -> Result<(), Error>) -> Vec<Field> {
    let mut fields = Vec::new();
    let _ = walk(&mut |field| {
        fields.push(field.clone());
        Vec::new()
    });
    fields
}

/// Shows the fields of one message to an editor.
struct Walker<'a> {
    protocol: &'a dyn Protocol,
    policy: &'a Policy,
    editor: Editor<'a>,
    /// Where the walk is.
    field: Field,

    items_seen: usize,
    patches: Vec<Patch>,
}

impl<'a> Walker<'a> {
    fn new(protocol: &'a dyn Protocol, policy: &'a Policy, editor: Editor<'a>) -> Self {
        Self {
            protocol,
            policy,
            editor,
            field: Field::default(),

            items_seen: 0,
            patches: Vec::new(),
        }
    }

    fn part(&mut self, part: MessagePart<'_>) -> Result<Vec<Edit>, Error> {
        self.field = Field::default();

        match part.role {
            Role::Message | Role::Opaque(_) => return Ok(Vec::new()),
            Role::Header(name) if self.is_noise(name) => return Ok(Vec::new()),
            Role::Header(name) => {
                self.field.keys.push(name.to_owned());
                self.field.is_volatile = self.policy.volatile.has_header(name);
            }
            Role::Target(_) => self.field.is_in_target = true,
            Role::Body { .. } => {}
        }
        let Ok(tree) = part.tree() else {
            return Ok(Vec::new());
        };
        self.node(tree.root(), matches!(part.role, Role::Body { .. }));
        tree.resolve(std::mem::take(&mut self.patches))
    }

    fn is_noise(&self, header: &str) -> bool {
        matches!(header, "host" | "content-length" | "content-type")
            || protocol::names::is_volatile_header(header)
            || protocol::names::is_volatile_response_header(header)
            || self.protocol.pinned_value(header).is_some()
    }

    fn node(&mut self, node: Node<'_>, is_in_body: bool) {
        let was_volatile = self.field.is_volatile;
        let volatile = &self.policy.volatile;
        self.field.is_volatile |=
            is_in_body && volatile.reach_bodies() && volatile.select(&node.path());
        if node.is_leaf() || node.kind() == NodeKind::Boolean {
            self.leaf(node);
        }
        let has_documents = is_in_body && node.parent().is_none();
        for child in node.fields() {
            let lengths = (self.field.keys.len(), self.field.items.len());
            self.enter(child, has_documents);
            self.node(child, is_in_body);
            self.field.keys.truncate(lengths.0);
            self.field.items.truncate(lengths.1);
        }
        self.field.is_volatile = was_volatile;
    }

    fn enter(&mut self, child: Node<'_>, is_document: bool) {
        match child.own_name() {
            // A map from ids to records is a list whose items have that id.
            Some(name) if names::is_id_key(name) && !child.is_in_protobuf() => {
                self.enter_item(true);
                self.field.keys.push("id".into());
                for edit in self.show(name, NodeKind::String, false) {
                    let patch = child.replace_in_name(edit.span, &edit.text);
                    self.patches.extend(patch);
                }
                self.field.keys.pop();
            }
            Some(name) => {
                let name = String::from_utf8_lossy(name).into_owned();
                self.field.keys.push(name);
                if child.kind() == NodeKind::Element {
                    self.enter_item(false);
                }
            }
            None if child.step().is_some() => self.enter_item(true),
            None if is_document => self.enter_item(false),
            None => {}
        }
    }

    fn enter_item(&mut self, is_in_array: bool) {
        self.items_seen += 1;
        self.field.items.push(Item {
            number: self.items_seen,
            depth: self.field.keys.len(),
            is_in_array,
        });
    }

    fn leaf(&mut self, node: Node<'_>) {
        let value = node.value();

        // A job has an `id` beside its `result` too.
        let is_job = || node.own_name() == Some(b"id") && node.sibling(b"jsonrpc").is_none();
        let is_call_id = self.protocol.carries_json_rpc()
            && (json_rpc::is_request_id(node) || (json_rpc::is_response_id(node) && !is_job()));
        if is_call_id || matches!(node.kind(), NodeKind::Bytes | NodeKind::Opaque) {
            return;
        }
        for edit in self.show(&value, node.kind(), !node.is_editable()) {
            self.patches.push(if edit.span.len() == value.len() {
                node.replace(&edit.text)
            } else {
                node.replace_span(edit.span, &edit.text)
            });
        }
    }

    fn show(&mut self, text: &[u8], kind: NodeKind, is_fixed: bool) -> Vec<Edit> {
        self.field.text = text.to_vec();
        self.field.is_number = kind == NodeKind::Number;
        self.field.is_fixed = is_fixed;
        let edits = (self.editor)(&self.field);
        if is_fixed { Vec::new() } else { edits }
    }
}
