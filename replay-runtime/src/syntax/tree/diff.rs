//! Where two trees differ in structure or value.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::document::{NodeKind, Notation};
use super::node::Node;
use crate::syntax::path::PathStep;

/// One node that was added, removed or changed.
pub(crate) struct NodeDifference<'t> {
    pub(crate) path: Vec<PathStep<'t>>,
    pub(crate) old: Option<Node<'t>>,
    pub(crate) new: Option<Node<'t>>,
}

/// Compares two nodes, and goes as deep as both have the same structure. Fields are paired by
/// name. Items, and fields that share a name, are paired in order, apart from a tail that only
/// moved.
pub(crate) fn differences<'t>(old: Node<'t>, new: Node<'t>) -> Vec<NodeDifference<'t>> {
    let mut found = Vec::new();
    compare(Some(old), Some(new), &mut found);
    found
}

/// The top node of each document that a body is made of: one, or one for each event or line.
pub(crate) fn documents(body: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    for node in body.children() {
        match node.kind() {
            _ if node.document.outline.notation == Notation::Html => {}
            NodeKind::Text | NodeKind::Bytes | NodeKind::Opaque => found.extend(documents(node)),
            _ => found.push(node),
        }
    }
    found
}

/// A node as a report shows it: JSON as it is written, and any other value decoded.
pub(crate) fn shown(node: Node<'_>) -> Cow<'_, [u8]> {
    if node.document.outline.notation == Notation::Json && node.kind() == NodeKind::String {
        let span = node.data.span.range();
        return Cow::Borrowed(&node.document.text.get()[span.start - 1..span.end + 1]);
    }
    node.value()
}

fn compare<'t>(old: Option<Node<'t>>, new: Option<Node<'t>>, found: &mut Vec<NodeDifference<'t>>) {
    if let (Some(old), Some(new)) = (old, new)
        && old.kind() == new.kind()
    {
        if old.value() == new.value() {
            return;
        }
        let before = found.len();
        if old.kind().is_container() || hold_like_documents(old, new) {
            compare_children(old, new, found);
        }
        // A container is only its children, but a text may differ in how it spells them.
        if old.kind().is_container() || found.len() > before {
            return;
        }
    }
    let path = old.or(new).map(Node::path).unwrap_or_default();
    found.push(NodeDifference { path, old, new });
}

fn hold_like_documents(old: Node<'_>, new: Node<'_>) -> bool {
    let notation = |node: Node<'_>| Some(node.nested()?.outline.notation);
    let is_unpacked = |node: Node<'_>| node.nested().is_some_and(|nested| nested.packing.is_some());
    notation(old).is_some()
        && notation(old) == notation(new)
        && is_unpacked(old) == is_unpacked(new)
}

fn compare_children<'t>(old: Node<'t>, new: Node<'t>, found: &mut Vec<NodeDifference<'t>>) {
    let mut by_name = BTreeMap::<(Option<u64>, Option<&[u8]>), [Vec<Node<'t>>; 2]>::new();
    for (side, parent) in [old, new].into_iter().enumerate() {
        for child in parent.fields() {
            // Only one of two protobuf messages may have names.
            let number = child.field_number();
            by_name
                .entry((number, child.own_name().filter(|_| number.is_none())))
                .or_default()[side]
                .push(child);
        }
    }
    for [mut old, mut new] in by_name.into_values() {
        while let (Some(a), Some(b)) = (old.last(), new.last())
            && a.kind() == b.kind()
            && a.raw() == b.raw()
        {
            old.pop();
            new.pop();
        }
        for index in 0..old.len().max(new.len()) {
            compare(old.get(index).copied(), new.get(index).copied(), found);
        }
    }
}
