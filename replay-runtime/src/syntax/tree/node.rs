//! One node of a tree, and the ways from it to its neighbours.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::iter::successors;
use std::ops::Range;

use super::document::{
    Document, JsonOrigin, Label, NodeData, NodeId, NodeKind, NodeRole, Notation, TOP, Unreadable,
};
use super::framing::LengthField;
use super::packing::Packing;
use super::quoting::Quoting;
use crate::syntax::edit::Edit;
use crate::syntax::head::HeaderBlock;
use crate::syntax::media::parameter;
use crate::syntax::path::PathStep;
use crate::syntax::protobuf;

/// A change to make in a tree's text.
pub(crate) struct Patch {
    pub(super) node: NodeId,
    pub(super) edit: Edit,
    pub(super) frame: PatchFrame,
}

/// What the span of a patch is a span of.
#[derive(Clone, Copy)]
pub(super) enum PatchFrame {
    /// The node's decoded value, all of which it covers.
    WholeValue,
    DecodedValue,
    /// The text of the node's document, as it is written.
    Document,
}

/// A value or a container, anywhere in a tree.
#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    documents: &'t [Document<'t>],
    pub(super) id: NodeId,
    pub(super) document: &'t Document<'t>,
    pub(super) data: &'t NodeData,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Node<'_> {}

impl PartialOrd for Node<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// An order for sets of one tree's nodes. It is not the order of the text.
impl Ord for Node<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<'t> Node<'t> {
    pub(super) fn new(documents: &'t [Document<'t>], id: NodeId) -> Self {
        let document = &documents[id.document];
        Self {
            documents,
            id,
            document,
            data: &document.outline.nodes[id.index],
        }
    }

    pub(crate) fn kind(self) -> NodeKind {
        self.data.kind
    }

    /// The role of the field that this is, or is the content of.
    pub(crate) fn role(self) -> NodeRole {
        self.field().data.role
    }

    /// The step from its parent. A root, a nested document and an element's text have none.
    pub(crate) fn step(self) -> Option<PathStep<'t>> {
        match self.data.label {
            Label::Index(index) => Some(PathStep::Index(index as usize)),
            _ => self.own_name().map(PathStep::key),
        }
    }

    /// The step as selectors take it. That of a protobuf field has its number too.
    pub(crate) fn path_step(self) -> Option<PathStep<'t>> {
        match self.field_number() {
            Some(number) => Some(PathStep::numbered(self.own_name()?, number)),
            None => self.step(),
        }
    }

    /// Its number, if it is a field of a protobuf message.
    pub(crate) fn field_number(self) -> Option<u64> {
        let key = self
            .is_in_protobuf()
            .then(|| self.lead().split(|byte| *byte == b'"').nth(1))??;
        Some(
            protobuf::split_key(key)
                .filter(|_| self.data.role == NodeRole::Member)?
                .0,
        )
    }

    pub(crate) fn is_in_protobuf(self) -> bool {
        self.document.outline.origin == Some(JsonOrigin::Protobuf)
    }

    /// Whether it is JSON that stands for a protobuf message, or is a part of a Socket.IO packet.
    pub(crate) fn is_in_foreign_json(self) -> bool {
        self.document.outline.origin.is_some()
    }

    pub(super) fn is_event_data(self) -> bool {
        self.data.quoting == Quoting::EventData
    }

    /// Whether its value is a document in base64, or packed in another way.
    pub(super) fn holds_packed(self) -> bool {
        self.nested().is_some_and(|nested| nested.packing.is_some())
    }

    /// Whether it is a protobuf message, all of whose bytes are in fields.
    pub(crate) fn holds_fields_of_bytes(self) -> bool {
        self.nested()
            .is_some_and(|nested| matches!(nested.packing, Some(Packing::Protobuf)))
    }

    /// The values that it is joined from, if it is a streamed text.
    pub(crate) fn pieces(self) -> impl Iterator<Item = Self> {
        let pieces = self.document.pieces.iter();
        pieces.map(move |(id, _)| Self::new(self.documents, *id))
    }

    /// Whether this span of a streamed text is in no one piece.
    pub(crate) fn is_cut(self, span: &Range<usize>) -> bool {
        let pieces = &self.document.pieces;
        let first = pieces.partition_point(|(_, end)| *end <= span.start);
        pieces.get(first).is_none_or(|(_, end)| *end < span.end)
    }

    /// The way from the root, as selectors take it.
    pub(crate) fn path(self) -> Vec<PathStep<'t>> {
        let mut path: Vec<_> = self.lineage().filter_map(Self::path_step).collect();
        path.reverse();
        path
    }

    /// The last name in its path.
    pub(crate) fn name(self) -> Option<&'t [u8]> {
        match self.own_name() {
            None => self.parent()?.name(),
            name => name,
        }
    }

    /// Its name, if it is a field that has one.
    pub(crate) fn own_name(self) -> Option<&'t [u8]> {
        match self.data.label {
            Label::Written(span) => Some(&self.document.text.get()[span.range()]),
            Label::Decoded(index) => Some(&self.document.outline.names[index as usize]),
            Label::None | Label::Index(_) => None,
        }
    }

    /// Its value with the escapes undone. A container is given as it is written.
    pub(crate) fn value(self) -> Cow<'t, [u8]> {
        self.document.value(self.data)
    }

    /// Its value, or the only text inside an XML element.
    pub(crate) fn text(self) -> Option<Cow<'t, [u8]>> {
        if self.kind() != NodeKind::Element {
            return self.kind().is_value().then(|| self.value());
        }
        let mut content = self
            .children()
            .filter(|child| child.data.role != NodeRole::Attribute);
        match (content.next(), content.next()) {
            (Some(only), None) => only.text(),
            _ => None,
        }
    }

    /// The value as it is written, without quotes.
    pub(super) fn raw(self) -> &'t [u8] {
        &self.document.text.get()[self.data.span.range()]
    }

    /// What is written of the field before its value, such as `"name": "` or a part's headers.
    pub(super) fn lead(self) -> &'t [u8] {
        &self.document.text.get()[self.data.field_start as usize..self.data.span.start as usize]
    }

    /// Whether it is a part that has a file's name.
    pub(crate) fn is_file(self) -> bool {
        self.data.role == NodeRole::Part && {
            let disposition = HeaderBlock::read(self.lead(), 0).text("content-disposition");
            parameter(&disposition, "filename")
                .or(parameter(&disposition, "filename*"))
                .is_some()
        }
    }

    /// Whether it is an attribute that declares an XML namespace.
    pub(crate) fn is_namespace(self) -> bool {
        let name = self.own_name().unwrap_or_default();
        self.data.role == NodeRole::Attribute && (name == b"xmlns" || name.starts_with(b"xmlns:"))
    }

    /// Where the whole field is written, from its name to its closing quote.
    pub(super) fn extent(self) -> Range<usize> {
        let is_quoted = match self.document.outline.notation {
            Notation::Json => self.kind() == NodeKind::String,
            _ => self.data.role == NodeRole::Attribute && matches!(self.lead(), [.., b'"' | b'\'']),
        };
        let end = self.data.span.end as usize + usize::from(is_quoted);
        self.data.field_start as usize..end.min(self.document.text.get().len())
    }

    /// Whether it is a value with nothing parsed inside it.
    pub(crate) fn is_leaf(self) -> bool {
        self.data.nested == 0 && self.data.kind.is_value()
    }

    pub(crate) fn is_json(self) -> bool {
        self.document.outline.notation == Notation::Json
    }

    /// Whether no value around it was parsed to reach it from `other`.
    pub(crate) fn is_in_document_of(self, other: Self) -> bool {
        self.id.document == other.id.document
    }

    /// Whether its value is base64, which its children were unpacked from.
    pub(crate) fn is_base64(self) -> bool {
        let packing = self.nested().and_then(|document| document.packing);
        matches!(packing, Some(Packing::Base64(_)))
    }

    /// Whether text can be put into it without breaking what is around it.
    pub(crate) fn is_editable(self) -> bool {
        let is_binary = match self.document.outline.notation {
            Notation::Binary(_) if self.kind().is_container() => true,
            _ => matches!(self.kind(), NodeKind::Bytes | NodeKind::Opaque),
        };
        !is_binary && self.can_be_packed()
    }

    /// Whether it can be given another value. A field can even if it is binary, such as a file.
    pub(crate) fn is_replaceable(self) -> bool {
        let is_framed = self.data.role == NodeRole::Part
            || (self.data.role != NodeRole::Content && self.length_field().is_some());
        self.is_editable() || (is_framed && self.can_be_packed())
    }

    /// Whether it was unpacked, so that it does not appear in the tree's own text.
    pub(crate) fn is_packed(self) -> bool {
        let is_hidden = |packing: Packing| !packing.is_transparent();
        self.lineage()
            .any(|node| node.document.packing.is_some_and(is_hidden))
    }

    fn can_be_packed(self) -> bool {
        self.lineage()
            .all(|node| node.document.packing.is_none_or(Packing::can_pack))
    }

    /// The length that its document states just before it.
    pub(super) fn length_field(self) -> Option<&'t LengthField> {
        let lengths = &self.document.outline.lengths;
        let span = self.data.span.range();
        let index = lengths.partition_point(|length| length.field.end < span.start);
        lengths.get(index).filter(|length| length.content == span)
    }

    /// Whether it is opaque so that not even a search of its bytes sees what it holds.
    pub(crate) fn hides_content(self) -> bool {
        matches!(self.data.problem, Some(Unreadable::CompressedMessage))
    }

    /// What an opaque value is, for a report.
    pub(crate) fn problem(self) -> Option<&'static str> {
        self.data.problem.map(Unreadable::text)
    }

    pub(super) fn nested(self) -> Option<&'t Document<'t>> {
        (self.data.nested != 0).then(|| &self.documents[self.data.nested as usize])
    }

    /// Another node of the same document.
    fn beside(self, index: usize) -> Self {
        Self::new(self.documents, NodeId { index, ..self.id })
    }

    pub(crate) fn parent(self) -> Option<Self> {
        match self.data.parent {
            TOP => Some(Self::new(self.documents, self.document.host?)),
            parent => Some(self.beside(parent as usize)),
        }
    }

    /// The nodes around it, nearest first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        self.lineage().skip(1)
    }

    fn lineage(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |node| node.parent())
    }

    /// The fields of a container, or the top nodes of the document that a value holds.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        let (document, mut indexes) = match self.nested() {
            Some(nested) => (self.data.nested as usize, 0..nested.outline.nodes.len()),
            None => (self.id.document, self.id.index + 1..self.data.end as usize),
        };
        std::iter::from_fn(move || {
            let index = indexes.start;
            if index >= indexes.end {
                return None;
            }
            let child = Self::new(self.documents, NodeId { document, index });
            indexes.start = child.data.end as usize;
            Some(child)
        })
    }

    /// Its children, without the text that a list of bytes spells, which only repeats them.
    pub(crate) fn fields(self) -> impl Iterator<Item = Self> {
        let is_array = self.kind() == NodeKind::Array;
        self.children()
            .filter(move |child| !is_array || child.data.role == NodeRole::Item)
    }

    /// Itself, or the nearest node around it that has a step.
    pub(crate) fn field(self) -> Self {
        match self.data.label {
            Label::None => self.parent().map_or(self, Self::field),
            _ => self,
        }
    }

    /// The first child with this name, in any letter case.
    pub(crate) fn child(self, name: &[u8]) -> Option<Self> {
        self.children().find(|child| {
            child
                .own_name()
                .is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
    }

    /// The field with this name beside its own.
    pub(crate) fn sibling(self, name: &[u8]) -> Option<Self> {
        self.field().parent()?.child(name)
    }

    /// Gives it another value. What is not a number, in the place of one, becomes a string.
    pub(crate) fn replace(self, text: &[u8]) -> Patch {
        Patch {
            frame: PatchFrame::WholeValue,
            ..self.replace_span(0..self.value().len(), text)
        }
    }

    /// Replaces a span of its name, if neither needs an escape and the name is written only once.
    pub(crate) fn replace_in_name(self, span: Range<usize>, text: &[u8]) -> Option<Patch> {
        let Label::Written(name) = self.data.label else {
            return None;
        };
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        let container = self.parent()?;
        let is_possible = matches!(self.data.role, NodeRole::Member | NodeRole::Parameter)
            && text.iter().all(is_plain)
            && container.is_editable()
// A table's names are written once for all rows, and protobuf's are not sent.
&& self.document.outline.notation != Notation::Table
&& !self.is_in_protobuf();
        let start = name.start as usize;
        is_possible.then(|| Patch {
            node: container.id,
            edit: Edit::new(start + span.start..start + span.end, text),
            frame: PatchFrame::Document,
        })
    }

    /// Replaces a span of its decoded value.
    pub(crate) fn replace_span(self, span: Range<usize>, text: &[u8]) -> Patch {
        Patch {
            node: self.id,
            edit: Edit::new(span, text),
            frame: PatchFrame::DecodedValue,
        }
    }
}
