//! Whether a change to a JSON response takes away something that its caller could rely on.

use std::collections::BTreeMap;

use crate::syntax::path::{self, PathStep};
use crate::syntax::tree::{Node, NodeDifference, NodeKind};

/// How many values of each type appear at each path.
type Census = BTreeMap<(String, NodeKind), usize>;

/// The fields that two responses have anywhere. Events seldom line up from one run to the next,
/// nor do the items of a list whose members vary, so a field is gone only if none has it.
pub(super) struct Shapes {
    old: Census,
    new: Census,
    is_stream: bool,
}

impl Shapes {
    /// Takes the documents of each response.
    pub(crate) fn of(old: &[Node<'_>], new: &[Node<'_>]) -> Self {
        Self {
            old: census(old),
            new: census(new),
            is_stream: old.len() > 1 || new.len() > 1,
        }
    }

    /// Whether a value that is gone, or has another type, is lost to the caller.
    pub(super) fn is_lost(&self, change: &NodeDifference<'_>) -> bool {
        let Some(old_type) = change.old.map(Node::kind) else {
            return false;
        };
        let field = (path::general(&change.path), old_type);
        let remains = self.new.contains_key(&field);
        if self.is_stream && remains {
            return false;
        }
        match (change.new.map(Node::kind), &change.path[..]) {
            // A field that had this type elsewhere in its list has not changed its type.
            (Some(new_type), _) => !self.old.contains_key(&(field.0, new_type)),
            (None, [parent @ .., PathStep::Key(_)]) => {
                let holders = self.old.get(&(path::general(parent), NodeKind::Object));
                let was_optional = self.old.get(&field) < holders;
                !(remains && was_optional)
            }
            (None, _) => false,
        }
    }
}

/// Whether a value of `document` itself is gone or has another type. What a string holds, such as
/// the arguments that a model gives a tool, is data.
pub(super) fn may_break(change: &NodeDifference<'_>, document: Node<'_>) -> bool {
    change.old.is_some_and(|old| {
        old.is_json()
            && old.is_in_document_of(document)
            && Some(old.kind()) != change.new.map(Node::kind)
    })
}

fn census(documents: &[Node<'_>]) -> Census {
    let mut counts = Census::new();
    let mut due = documents.to_vec();
    while let Some(node) = due.pop() {
        *counts
            .entry((path::general(&node.path()), node.kind()))
            .or_default() += 1;
        if node.kind().is_container() {
            due.extend(node.fields());
        }
    }
    counts
}
