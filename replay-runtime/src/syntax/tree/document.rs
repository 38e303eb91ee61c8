//! How a tree is stored: a list of documents, each but the first inside a value of an earlier one.

use std::borrow::Cow;
use std::ops::Range;

use bytes::Bytes;

use super::framing::{ChecksumLine, LengthField};
use super::packing::Packing;
use super::quoting::Quoting;
use crate::syntax::binary::Dialect;
use crate::syntax::edit::Edit;

/// What a node holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NodeKind {
    Object,
    Array,
    /// The parameters of a form or a query.
    Form,
    Multipart,
    /// An HTTP request or response, as in a batch.
    Message,
    /// An XML element.
    Element,
    /// An HTML start tag.
    Tag,
    /// The text of a field.
    String,
    Number,
    Boolean,
    Null,
    /// Text that is no one field's value, such as a whole body or an event's data.
    Text,
    /// Binary data with no structure that we know.
    Bytes,
    /// Data that claims a structure, and can't be read.
    Opaque,
}

impl NodeKind {
    /// Whether such a node holds data of its own, which could be a secret or an id.
    pub(crate) fn is_value(self) -> bool {
        matches!(
            self,
            Self::String | Self::Number | Self::Text | Self::Bytes | Self::Opaque
        )
    }

    pub(crate) fn is_container(self) -> bool {
        !self.is_value() && !matches!(self, Self::Boolean | Self::Null)
    }
}

/// What sort of field a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeRole {
    /// It is no field, but the content of its parent.
    Content,
    Member,
    Item,
    /// Of a form, a query, or a URL inside a string.
    Parameter,
    Part,
    /// Of an HTTP message inside a body.
    Header,
    Element,
    Attribute,
}

/// What an opaque value is.
#[derive(Clone, Copy)]
pub(super) enum Unreadable {
    Binary(Dialect),
    CompressedMessage,
}

impl Unreadable {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Binary(Dialect::Cbor) => "broken CBOR",
            Self::Binary(Dialect::MessagePack) => "broken MessagePack",
            Self::CompressedMessage => "a compressed gRPC message",
        }
    }
}

/// The rules by which a document is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    Json,
    Binary(Dialect),
    Xml,
    Html,
    Table,
    /// Any other. Its nodes' kinds say the rest.
    Other,
}

/// A range of a document's text. A body is far smaller than 4 GiB, and there are many nodes.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Span {
    pub(super) fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How a node is reached from its parent.
#[derive(Clone, Copy)]
pub(super) enum Label {
    None,
    Index(u32),
    /// A name that is written with no escapes.
    Written(Span),
    /// An index into the document's `names`.
    Decoded(u32),
}

/// The `parent` of a node at the top of its document.
pub(super) const TOP: u32 = u32::MAX;

/// One node. Those inside it follow it in the document's list.
pub(super) struct NodeData {
    pub(super) kind: NodeKind,
    pub(super) role: NodeRole,
    pub(super) quoting: Quoting,
    pub(super) problem: Option<Unreadable>,
    pub(super) label: Label,
    /// Where the field starts, with its name.
    pub(super) field_start: u32,
    /// The value, without quotes.
    pub(super) span: Span,
    pub(super) parent: u32,
    /// The index of the first node that is not inside this one.
    pub(super) end: u32,
    /// The index of the document that its value holds, or 0.
    pub(super) nested: u32,
}

/// Where a node is stored.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NodeId {
    pub(super) document: usize,
    pub(super) index: usize,
}

/// A document's text: a slice of what the tree was given, or of something decoded from that.
#[derive(Clone)]
pub(super) enum DocumentText<'a> {
    Given(&'a [u8]),
    Decoded(Bytes),
}

impl DocumentText<'_> {
    pub(super) fn get(&self) -> &[u8] {
        match self {
            Self::Given(text) => text,
            Self::Decoded(text) => text,
        }
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Given(text) => Self::Given(&text[range]),
            Self::Decoded(text) => Self::Decoded(text.slice(range)),
        }
    }
}

/// A format that is read as JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum JsonOrigin {
    Protobuf,
    SocketIo,
}

/// What a parser finds in one text.
pub(super) struct Outline {
    pub(super) notation: Notation,
    /// What its JSON stands for, or is a part of, if it is not all of its host's value.
    pub(super) origin: Option<JsonOrigin>,
    pub(super) nodes: Vec<NodeData>,
    pub(super) names: Vec<Vec<u8>>,
    pub(super) lengths: Vec<LengthField>,
    pub(super) checksums: Vec<ChecksumLine>,
}

/// A parsed text, and the value that it was found in.
pub(super) struct Document<'a> {
    pub(super) text: DocumentText<'a>,
    pub(super) outline: Outline,
    pub(super) host: Option<NodeId>,
    /// How the host's value holds the text, if it is not simply that text.
    pub(super) packing: Option<Packing>,
    /// For a text that is joined from several values: each of them, and where it ends.
    pub(super) pieces: Vec<(NodeId, usize)>,
}

impl Document<'_> {
    pub(super) fn value(&self, node: &NodeData) -> Cow<'_, [u8]> {
        node.quoting.decode(&self.text.get()[node.span.range()])
    }

    /// Drops the edits that another overlaps, and adds those that keep the framing true.
    pub(super) fn settle(&self, edits: &mut Vec<Edit>) {
        edits.sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
        edits.dedup_by(|later, earlier| later.span.start < earlier.span.end);
        let lengths = self.outline.lengths.iter();
        let mut repairs: Vec<Edit> = lengths.filter_map(|field| field.repair(edits)).collect();
        let checksums = self.outline.checksums.iter();
        repairs.extend(checksums.filter_map(|line| line.repair(edits)));
        edits.extend(repairs);
    }
}
