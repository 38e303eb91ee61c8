//! Lengths and checksums that a document states, which must follow an edit of their content.

use std::ops::Range;

use crate::syntax::binary::{Dialect, Head};
use crate::syntax::edit::Edit;

/// How a length is written.
#[derive(Clone, Copy)]
pub(super) enum LengthStyle {
    /// As in `Content-Length`.
    Decimal,
    /// Four bytes, as in a gRPC or Connect envelope.
    BigEndian,
    TextHead(Dialect),
    BytesHead(Dialect),
}

/// A stated length, and the content that it is the length of.
pub(super) struct LengthField {
    pub(super) style: LengthStyle,
    pub(super) field: Range<usize>,
    pub(super) content: Range<usize>,
}

impl LengthField {
    /// The edit that makes this true after `edits`, which are in order and don't overlap.
    pub(super) fn repair(&self, edits: &[Edit]) -> Option<Edit> {
        let first = edits.partition_point(|edit| edit.span.end <= self.field.start);
        let mut length = self.content.len();
        for edit in &edits[first..] {
            if edit.span.start < self.field.end {
                // The field itself is being written.
                return None;
            }
            if edit.span.end > self.content.end {
                break;
            }
            if edit.span.start >= self.content.start {
                length = length + edit.text.len() - edit.span.len();
            }
        }
        (length != self.content.len()).then(|| Edit {
            span: self.field.clone(),
            text: self.style.write(length),
        })
    }
}

impl LengthStyle {
    pub(super) fn write(self, length: usize) -> Vec<u8> {
        match self {
            Self::Decimal => length.to_string().into_bytes(),
            Self::BigEndian => (length as u32).to_be_bytes().to_vec(),
            Self::TextHead(dialect) => dialect.write(Head::Text(length)),
            Self::BytesHead(dialect) => dialect.write(Head::Bytes(length)),
        }
    }
}

/// A header line with a checksum, and the content that it was taken of.
pub(super) struct ChecksumLine {
    pub(super) line: Range<usize>,
    pub(super) content: Range<usize>,
}

impl ChecksumLine {
    /// The edit that removes it, if one of `edits` is in its content and none is in the line. They
    /// are in order and don't overlap.
    pub(super) fn repair(&self, edits: &[Edit]) -> Option<Edit> {
        let is_edited = |span: &Range<usize>| {
            let next = edits.partition_point(|edit| edit.span.end <= span.start);
            edits
                .get(next)
                .is_some_and(|edit| edit.span.start < span.end)
        };
        (is_edited(&self.content) && !is_edited(&self.line))
            .then(|| Edit::new(self.line.clone(), ""))
    }
}
