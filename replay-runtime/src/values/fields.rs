//! The texts of a message in which a placeholder can stand: the values of fields, and their names.

use std::collections::BTreeMap;
use std::ops::Range;

use super::placeholder::{Form, Placeholder};
use crate::exchange::{Error, Request};
use crate::protocol::parts::{self, MessagePart, Role};
use crate::settings::selector::Selectors;
use crate::syntax::edit::Edit;
use crate::syntax::path;
use crate::syntax::tree::{Node, NodeKind};

/// One value with its escapes undone, or one name.
pub(crate) struct Field<'t> {
    pub(crate) role: Role<'t>,
    pub(crate) node: Node<'t>,
    pub(crate) text: &'t [u8],
    pub(super) is_name: bool,
}

impl Field<'_> {
    /// The name of the header or the field that this is the value of.
    pub(super) fn name(&self) -> &[u8] {
        match self.role {
            Role::Header(name) => name.as_bytes(),
            _ => self.node.name().unwrap_or_default(),
        }
    }

    /// Tells it from the other values of its message.
    pub(crate) fn place(&self) -> String {
        place(self.role, self.node)
    }

    pub(super) fn is_whole(&self, span: &Range<usize>) -> bool {
        !self.is_name && span.len() == self.text.len()
    }

    pub(super) fn is_selected(&self, selectors: &Selectors) -> bool {
        match self.role {
            _ if self.is_name => false,
            Role::Header(name) => selectors.has_header(name),
            Role::Target(_) => self
                .node
                .name()
                .is_some_and(|name| selectors.has_query(name)),
            _ => selectors.reach_bodies() && selectors.select(&self.node.path()),
        }
    }

    /// Puts a placeholder at `span`. A number stays a number, so only all of one is replaced.
    pub(super) fn put(&self, span: Range<usize>, placeholder: Placeholder) -> Option<Edit> {
        if self.is_name || self.node.kind() != NodeKind::Number {
            return Some(Edit::new(span, placeholder.spell(Form::Text)));
        }
        let is_whole = self.is_whole(&span);
        is_whole.then(|| Edit::new(span, placeholder.spell(Form::Number)))
    }
}

/// Tells a node from the others of its message.
pub(crate) fn place(role: Role<'_>, node: Node<'_>) -> String {
    match role {
        Role::Header(name) => format!("header:{name}"),
        Role::Target(_) => format!("query:{}", path::exact(&node.path())),
        _ => path::exact(&node.path()),
    }
}

/// Shows each field of a part to `editor`, and gives the edits of the part that carry out its own.
pub(super) fn edits(
    part: MessagePart<'_>,
    editor: &mut dyn FnMut(&Field<'_>) -> Vec<Edit>,
) -> Result<Vec<Edit>, Error> {
    // A part that is past a limit has no fields. Whoever needs them refuses it.
    let Ok(tree) = part.tree() else {
        return Ok(Vec::new());
    };
    let mut patches = Vec::new();
    for node in tree.nodes() {
        let field = |text, is_name| Field {
            role: part.role,
            node,
            text,
            is_name,
        };
        if let Some(name) = node.own_name() {
            for edit in editor(&field(name, true)) {
                patches.extend(node.replace_in_name(edit.span, &edit.text));
            }
        }
        if node.is_leaf() && node.is_editable() {
            let value = node.value();
            let field = Field {
                text: &value,
                ..field(b"", false)
            };
            for edit in editor(&field) {
                patches.push(node.replace_span(edit.span, &edit.text));
            }
        }
    }
    // What is in one piece of a streamed text has been seen there.
    for node in tree.streamed_prose().filter(|node| node.is_editable()) {
        let field = Field {
            role: part.role,
            node,
            text: &node.value(),
            is_name: false,
        };
        let cut = editor(&field)
            .into_iter()
            .filter(|edit| node.is_cut(&edit.span));
        patches.extend(cut.map(|edit| node.replace_span(edit.span, &edit.text)));
    }
    tree.resolve(patches)
}

/// The values of a request that selectors point to.
pub(crate) fn selected(request: &Request, selectors: &Selectors) -> Result<Vec<Vec<u8>>, Error> {
    let mut values = Vec::new();
    edit_values(request, &mut |field, _| {
        values.extend(field.is_selected(selectors).then(|| field.text.to_vec()));
        None
    })?;
    Ok(values)
}

/// Shows each value of a request and its place to `editor`, which may give another value for it. A
/// value that holds a document comes before the values of that.
pub(super) fn edit_values(
    request: &Request,
    editor: &mut dyn FnMut(&Field<'_>, String) -> Option<Vec<u8>>,
) -> Result<Request, Error> {
    // The events of a stream, and repeated parameters, have the same path.
    let mut repeats = BTreeMap::<String, usize>::new();
    let edited = parts::edit_request(request, &mut |part| {
        let Ok(tree) = part.tree() else {
            return Ok(Vec::new());
        };
        let mut patches = Vec::new();
        for node in tree.values().filter(|node| node.is_replaceable()) {
            let field = Field {
                role: part.role,
                node,
                text: &node.value(),
                is_name: false,
            };
            let place = field.place();
            let count = repeats.entry(place.clone()).or_default();
            *count += 1;
            let value = editor(&field, format!("{place} {count}"));
            patches.extend(value.map(|value| node.replace(&value)));
        }
        tree.resolve(patches)
    })?;
    Ok(edited.into_owned())
}
