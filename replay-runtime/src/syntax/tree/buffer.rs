//! The texts of a tree that a search must cover, and the way from an offset in one to its node.

use std::ops::Range;

use super::document::{Document, NodeId, NodeKind, TOP};
use super::node::{Node, Patch, PatchFrame};
use super::packing::Packing;
use super::quoting::Quoting;
use crate::syntax::edit::Edit;

/// The text that a tree was made from, or one that was unpacked from it.
#[derive(Clone, Copy)]
pub(crate) struct Buffer<'t> {
    pub(super) documents: &'t [Document<'t>],
    /// The index of the document, whose one node covers all of the text.
    pub(super) document: usize,
}

impl<'t> Buffer<'t> {
    pub(crate) fn text(self) -> &'t [u8] {
        self.documents[self.document].text.get()
    }

    /// Whether it is a streamed text, whose pieces are in another buffer too.
    pub(crate) fn is_joined(self) -> bool {
        !self.documents[self.document].pieces.is_empty()
    }

    /// Whether it is the tree's own text, or has a value as it is written there.
    pub(crate) fn is_transparent(self) -> bool {
        let packing = self.documents[self.document].packing;
        packing.is_none_or(Packing::is_transparent)
    }

    /// `value` with the escapes that it needs to be put at `offset`.
    pub(crate) fn escaped_at(self, offset: usize, value: &[u8]) -> Vec<u8> {
        let node = self.node_at(offset);
        // In a container, the offset is in a field's name.
        let innermost = match node.kind() {
            NodeKind::Object if node.is_json() => Quoting::JsonString,
            NodeKind::Form => Quoting::Percent,
            _ => node.data.quoting,
        };
        let around = node
            .ancestors()
            .take_while(|outer| outer.id.document >= self.document);
        around.fold(innermost.encode(value), |text, outer| {
            outer.data.quoting.encode(&text)
        })
    }

    /// The innermost node that is written at `offset`. For a field's name, that is its container.
    pub(crate) fn node_at(self, offset: usize) -> Node<'t> {
        // With no escapes, offsets are the same inside a value.
        let has_no_escapes = |node: Node<'_>| {
            node.nested()
                .is_some_and(|nested| nested.text.get().len() == node.raw().len())
        };
        self.locate(offset..offset + 1, has_no_escapes).0
    }

    /// Puts `text` there as it is, so it must have any escapes that it needs.
    pub(crate) fn replace_span(self, span: Range<usize>, text: &[u8]) -> Patch {
        let (node, span) = self.locate(span, |node| node.data.quoting == Quoting::Verbatim);
        Patch {
            node: node.id,
            edit: Edit::new(span, text),
            frame: PatchFrame::Document,
        }
    }

    /// The innermost node that holds all of `span`, and that span in the node's document.
    fn locate(
        self,
        mut span: Range<usize>,
        may_enter: fn(Node<'_>) -> bool,
    ) -> (Node<'t>, Range<usize>) {
        let id = NodeId {
            document: self.document,
            index: 0,
        };
        let mut node = Node::new(self.documents, id);
        while let Some(nested) = node.nested()
            && nested.packing.is_none()
            && may_enter(node)
        {
            let start = node.data.span.start as usize;
            let inner = span.start - start..span.end - start;
            let Some(index) = innermost(nested, &inner) else {
                break;
            };
            let document = node.data.nested as usize;
            node = Node::new(self.documents, NodeId { document, index });
            span = inner;
        }
        (node, span)
    }
}

fn innermost(document: &Document<'_>, span: &Range<usize>) -> Option<usize> {
    let nodes = &document.outline.nodes;
    let after = nodes.partition_point(|node| node.span.start as usize <= span.start);
    let mut index = after.checked_sub(1)?;
    while (nodes[index].span.end as usize) < span.end {
        if nodes[index].parent == TOP {
            return None;
        }
        index = nodes[index].parent as usize;
    }
    Some(index)
}
