//! One tree of fields over a text, whatever is nested in whatever.
//!
//! Matching, selectors, diffs and secret detection all walk this tree, so a parser under `parse`
//! serves them all. A tree is only read. To change its text, collect [`Patch`]es and resolve them.
//!
//! A document inside a value adds no step to a path: if the form field `payload` holds
//! `{"ts": 1}`, the number is at `$.payload.ts`.

mod buffer;
mod builder;
mod diff;
mod document;
mod framing;
mod grow;
mod node;
mod packing;
pub(crate) mod parse;
mod quoting;
mod reshape;
mod resolve;
mod spell;
mod spell_mime;
mod spell_xml;
mod streams;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use self::buffer::Buffer;
pub(crate) use self::diff::{NodeDifference, differences, documents, shown};
use self::document::{Document, NodeId};
pub(crate) use self::document::{NodeKind, NodeRole};
use self::grow::Growth;
pub(crate) use self::node::{Node, Patch};
use self::packing::Packing;
pub(crate) use self::reshape::reshape;
use super::edit::Edit;
use super::media::Media;
use crate::exchange::Error;

/// The fields of a body, a target or a header's value.
///
/// Making one fails only past a limit. What is not in the format that it claims is a leaf.
pub(crate) struct Tree<'a> {
    documents: Vec<Document<'a>>,
}

impl<'a> Tree<'a> {
    /// Looks at the bytes more than at `media`, as servers often state no type or a wrong one.
    pub(crate) fn of_body(text: &'a [u8], media: Media<'_>) -> Result<Self, Error> {
        let documents = Growth::new(text, NodeKind::Text)?.read_body(media)?;
        Ok(Self { documents })
    }

    /// A response's body, with each text that it sends in pieces joined too.
    pub(crate) fn of_stream(text: &'a [u8], media: Media<'_>) -> Result<Self, Error> {
        let documents = Growth::new(text, NodeKind::Text)?.read_stream(media)?;
        Ok(Self { documents })
    }

    /// The parameters in `query`, with free text before and after them.
    pub(crate) fn of_target(text: &'a [u8], query: Range<usize>) -> Result<Self, Error> {
        let growth = Growth::new(text, NodeKind::Text)?;
        let documents = growth.read_parsed(parse::target(text, query)?)?;
        Ok(Self { documents })
    }

    /// The parameters of a query, which may be none.
    pub(crate) fn of_query(text: &'a [u8]) -> Result<Self, Error> {
        let documents = Growth::new(text, NodeKind::Text)?.read_parsed(parse::query(text)?)?;
        Ok(Self { documents })
    }

    /// A statement in which another parser has found `parameters`, each a name and its value's
    /// span, in order.
    pub(crate) fn of_statement(
        text: &'a [u8],
        parameters: &[(&str, Range<usize>)],
    ) -> Result<Self, Error> {
        let growth = Growth::new(text, NodeKind::Text)?;
        let documents = growth.read_parsed(parse::statement(text, parameters)?)?;
        Ok(Self { documents })
    }

    /// One string, with any document that it holds.
    pub(crate) fn of_value(text: &'a [u8]) -> Result<Self, Error> {
        let documents = Growth::new(text, NodeKind::String)?.read_value()?;
        Ok(Self { documents })
    }

    /// The node whose value is the whole text.
    pub(crate) fn root(&self) -> Node<'_> {
        let id = NodeId {
            document: 0,
            index: 0,
        };
        Node::new(&self.documents, id)
    }

    /// Every node in order, each before those inside it.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        let mut next = self.root().id;
        std::iter::from_fn(move || {
            while next.index == self.documents[next.document].outline.nodes.len() {
                next = self.documents[next.document].host?;
                next.index += 1;
            }
            let node = Node::new(&self.documents, next);
            match node.data.nested as usize {
                0 => next.index += 1,
                document => next = NodeId { document, index: 0 },
            }
            Some(node)
        })
    }

    /// Every node that holds data of its own. One that holds a document comes before its values.
    pub(crate) fn values(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(|node| node.data.kind.is_value())
    }

    /// The joined texts that read as one. Each has the path of its first piece, and is no child of it.
    pub(crate) fn streamed_prose(&self) -> impl Iterator<Item = Node<'_>> {
        self.tops().filter(|top| {
            matches!(
                top.document.packing,
                Some(Packing::Joined { is_prose: true })
            )
        })
    }

    /// The bytes with no structure that a value holds in base64 or hex. They are no children of it.
    pub(crate) fn coded_bytes(&self) -> impl Iterator<Item = Node<'_>> {
        let is_aside = |top: &Node<'_>| top.parent().is_some_and(Node::is_leaf);
        self.tops()
            .filter(is_aside)
            .filter(|top| top.kind() == NodeKind::Bytes)
    }

    /// The one node of each buffer but the first.
    fn tops(&self) -> impl Iterator<Item = Node<'_>> {
        let top = |buffer: Buffer<'_>| NodeId {
            document: buffer.document,
            index: 0,
        };
        self.buffers()
            .skip(1)
            .map(move |buffer| Node::new(&self.documents, top(buffer)))
    }

    /// The text itself, and then each that was unpacked from it. One that was only escaped is left
    /// out, since a search can see through escapes.
    pub(crate) fn buffers(&self) -> impl Iterator<Item = Buffer<'_>> {
        let documents = &self.documents[..];
        (0..documents.len())
            .filter(|index| *index == 0 || documents[*index].packing.is_some())
            .map(|document| Buffer {
                documents,
                document,
            })
    }

    fn outer(&self) -> Buffer<'_> {
        Buffer {
            documents: &self.documents,
            document: 0,
        }
    }

    /// `edits` of the text, and those that make the lengths around them true again.
    pub(crate) fn with_lengths(&self, edits: Vec<Edit>) -> Result<Vec<Edit>, Error> {
        let text = self.outer();
        let patches = edits
            .into_iter()
            .map(|edit| text.replace_span(edit.span, &edit.text));
        resolve::carry_outward(&self.documents, patches.collect())
    }

    /// The edits of the text that carry out `patches`, with escapes, packing and stated lengths
    /// redone. Of patches that overlap, the first and longest wins.
    pub(crate) fn resolve(&self, patches: Vec<Patch>) -> Result<Vec<Edit>, Error> {
        resolve::resolve(&self.documents, patches)
    }
}
