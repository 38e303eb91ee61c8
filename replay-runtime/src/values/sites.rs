//! The texts of a message in which a generated value can appear: values, and the names of fields.

use std::ops::Range;

use super::placeholder::{Form, Placeholder};
use crate::exchange::Error;
use crate::protocol::parts::{MessagePart, Role};
use crate::settings::selector::Selectors;
use crate::syntax::edit::Edit;
use crate::syntax::path;
use crate::syntax::tree::{Node, NodeKind};

/// One value with its escapes undone, or one name.
pub(super) struct Site<'t> {
    pub(super) role: Role<'t>,
    pub(super) node: Node<'t>,
    pub(super) text: &'t [u8],
    pub(super) is_name: bool,
}

impl Site<'_> {
    /// The name of the header or the field that this is the value of.
    pub(super) fn field(&self) -> &[u8] {
        match self.role {
            Role::Header(name) => name.as_bytes(),
            _ => self.node.name().unwrap_or_default(),
        }
    }

    /// Tells it from the other values of its message.
    pub(super) fn place(&self) -> String {
        match self.role {
            Role::Header(name) => format!("header:{name}"),
            Role::Target(_) => format!("query:{}", path::exact(&self.node.path())),
            _ => path::exact(&self.node.path()),
        }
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

/// Shows each site of a part to `editor`, and gives the edits of the part that carry out its own.
pub(super) fn edits(
    part: MessagePart<'_>,
    editor: &mut dyn FnMut(&Site<'_>) -> Vec<Edit>,
) -> Result<Vec<Edit>, Error> {
    // A part that is past a limit has no fields. Whoever needs them refuses it.
    let Ok(tree) = part.tree() else {
        return Ok(Vec::new());
    };
    let mut patches = Vec::new();
    for node in tree.nodes() {
        let site = |text, is_name| Site {
            role: part.role,
            node,
            text,
            is_name,
        };
        if let Some(name) = node.own_name() {
            for edit in editor(&site(name, true)) {
                patches.extend(node.replace_in_name(edit.span, &edit.text));
            }
        }
        if node.is_leaf() && node.is_editable() {
            let value = node.value();
            let site = Site {
                text: &value,
                ..site(b"", false)
            };
            for edit in editor(&site) {
                patches.push(node.replace_span(edit.span, &edit.text));
            }
        }
    }
    tree.resolve(patches)
}
