//! Collecting the nodes of one document as its parser finds them.

use std::borrow::Cow;
use std::ops::Range;

use super::document::{Label, NodeData, NodeKind, NodeRole, Notation, Outline, Span, TOP};
use super::framing::{ChecksumLine, LengthField};
use super::packing::may_be_base64;
use super::quoting::Quoting;
use crate::exchange::Error;
use crate::syntax::head::HeaderBlock;
use crate::syntax::limits::{MAX_TREE_DEPTH, too_nested};

/// Why a parser gave up.
pub(super) enum ParseError {
    /// The text is not in this parser's format.
    Malformed,
    Limit(Error),
}

/// What is known of a value that may hold a document.
pub(super) enum Expected {
    /// Nothing: it is the value of a field.
    Value,
    /// It is a body with this `content-type`.
    Body(String),
    /// It is such a body, in base64.
    Base64Body(String),
    /// It is the content of a gRPC or Connect envelope.
    Message,
    CompressedMessage,
    /// It is the JSON of a protobuf message.
    Protobuf,
    /// It is a frame of AWS's event stream.
    EventFrame,
    /// It is bytes with no stated type.
    Bytes,
    /// It is a JSON array that may be a list of bytes.
    ByteList,
}

/// A value to look into once its own document is parsed.
pub(super) struct Pending {
    pub(super) index: usize,
    pub(super) depth: usize,
    pub(super) expected: Expected,
}

/// How a node appears in its parent.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) role: NodeRole,
    pub(super) label: Label,
    /// Where the field starts, with its name.
    pub(super) start: usize,
}

impl Slot {
    pub(super) fn content(start: usize) -> Self {
        Self {
            role: NodeRole::Content,
            label: Label::None,
            start,
        }
    }

    pub(super) fn indexed(role: NodeRole, index: usize, start: usize) -> Self {
        let label = Label::Index(index as u32);
        Self { role, label, start }
    }

    /// A field whose name is written at `name`, with no escapes.
    pub(super) fn written(role: NodeRole, name: Range<usize>, start: usize) -> Self {
        let label = Label::Written(Span::new(name));
        Self { role, label, start }
    }
}

/// The nodes of `text` so far, and the container that the next one goes into.
pub(super) struct TreeBuilder<'t> {
    pub(super) text: &'t [u8],
    outline: Outline,
    pending: Vec<Pending>,
    container: u32,
    /// How deep the next node is in the whole tree.
    depth: usize,
}

impl<'t> TreeBuilder<'t> {
    pub(super) fn new(text: &'t [u8], notation: Notation, depth: usize) -> Self {
        Self {
            text,
            outline: Outline {
                notation,
                origin: None,
                nodes: Vec::new(),
                names: Vec::new(),
                lengths: Vec::new(),
                checksums: Vec::new(),
            },
            pending: Vec::new(),
            container: TOP,
            depth,
        }
    }

    pub(super) fn finish(self) -> (Outline, Vec<Pending>) {
        (self.outline, self.pending)
    }

    /// How many nodes there are.
    pub(super) fn count(&self) -> usize {
        self.outline.nodes.len()
    }

    /// A field whose name is not written as it is.
    pub(super) fn named(&mut self, role: NodeRole, name: Cow<'_, [u8]>, start: usize) -> Slot {
        let label = Label::Decoded(self.outline.names.len() as u32);
        self.outline.names.push(name.into_owned());
        Slot { role, label, start }
    }

    pub(super) fn leaf(
        &mut self,
        slot: Slot,
        kind: NodeKind,
        quoting: Quoting,
        span: Range<usize>,
    ) {
        let end = self.outline.nodes.len() as u32 + 1;
        self.outline.nodes.push(NodeData {
            kind,
            role: slot.role,
            quoting,
            problem: None,
            label: slot.label,
            field_start: slot.start as u32,
            span: Span::new(span),
            parent: self.container,
            end,
            nested: 0,
        });
    }

    /// Adds a text that is looked into if it starts as a document could.
    pub(super) fn value(
        &mut self,
        slot: Slot,
        kind: NodeKind,
        quoting: Quoting,
        span: Range<usize>,
    ) {
        let is_bytes =
            matches!(slot.label, Label::Written(name) if labels_bytes(&self.text[name.range()]));
        let may_nest = is_bytes || may_hold_document(&self.text[span.start..span.end], quoting);
        self.leaf(slot, kind, quoting, span);
        if may_nest {
            self.expect(Expected::Value);
        }
    }

    pub(super) fn free_text(&mut self, span: Range<usize>) {
        if !span.is_empty() {
            self.leaf(
                Slot::content(span.start),
                NodeKind::Text,
                Quoting::Verbatim,
                span,
            );
        }
    }

    /// Says what the last node may hold.
    pub(super) fn expect(&mut self, expected: Expected) {
        self.pending.push(Pending {
            index: self.count() - 1,
            depth: self.depth,
            expected,
        });
    }

    pub(super) fn length(&mut self, field: LengthField) {
        self.outline.lengths.push(field);
    }

    /// Notes the checksums that `head` has of `content`.
    pub(super) fn checksums(&mut self, head: &HeaderBlock<'_>, content: &Range<usize>) {
        for line in head.checksums() {
            let content = content.clone();
            self.outline.checksums.push(ChecksumLine { line, content });
        }
    }

    /// Starts a container, which gets the nodes that are added until it is closed.
    pub(super) fn open(
        &mut self,
        slot: Slot,
        kind: NodeKind,
        start: usize,
    ) -> Result<(), ParseError> {
        if self.depth >= MAX_TREE_DEPTH {
            return Err(ParseError::Limit(too_nested()));
        }
        self.leaf(slot, kind, Quoting::Verbatim, start..start);
        self.container = self.count() as u32 - 1;
        self.depth += 1;
        Ok(())
    }

    pub(super) fn close(&mut self, end: usize) {
        let count = self.count() as u32;
        let container = &mut self.outline.nodes[self.container as usize];
        container.span.end = end as u32;
        container.end = count;
        self.container = container.parent;
        self.depth -= 1;
    }

    /// Takes back all but the first `count` nodes, which must be whole.
    pub(super) fn truncate(&mut self, count: usize) {
        while self.container != TOP {
            self.close(0);
        }
        self.outline.nodes.truncate(count);
        let kept = self
            .pending
            .partition_point(|pending| pending.index < count);
        self.pending.truncate(kept);
    }
}

/// Whether the socket protocols give this name to base64 of bytes that are no text.
pub(super) fn labels_bytes(name: &[u8]) -> bool {
    matches!(name, b"base64" | b"base64_message")
}

/// Whether a value, with its escapes still in it, starts as JSON, XML, a URL or base64 could.
fn may_hold_document(raw: &[u8], quoting: Quoting) -> bool {
    match raw {
        [] => false,
        // Any escape or white space may hide a bracket.
        [
            b'{' | b'[' | b'<' | b'\\' | b'%' | b'&' | b'+' | 0xef | ..=b' ',
            ..,
        ] => true,
        // Socket.IO's packets.
        [b'0', b'{', ..] | [b'4', b'0'..=b'6', .., b']' | b'}'] => true,
        // STOMP's frames end in a NUL.
        [b'A'..=b'Z', ..] if raw.ends_with(b"\\u0000") || raw.ends_with(b"\\u0000\\n") => true,
        _ if raw.contains(&b'?') || may_be_base64(raw) => true,
        // Neither a URL nor base64 has a space.
        _ => quoting
            .escape_byte()
            .is_some_and(|byte| raw.contains(&byte) && !raw.contains(&b' ')),
    }
}
