//! CBOR and MessagePack, which have the shapes of JSON.

use std::borrow::Cow;
use std::ops::Range;

use crate::syntax::binary::{Dialect, Head};
use crate::syntax::coding::Coding;
use crate::syntax::search::is_text;
use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::framing::{LengthField, LengthStyle};
use crate::syntax::tree::quoting::Quoting;

/// One item, or a sequence of them.
pub(super) fn parse(tree: &mut TreeBuilder<'_>, dialect: Dialect) -> Result<(), ParseError> {
    let mut parser = BinaryParser {
        tree,
        dialect,
        at: 0,
    };
    while parser.at < parser.tree.text.len() {
        parser.item(Slot::content(parser.at))?;
    }
    Ok(())
}

/// A position in the text, which moves on as items are added.
struct BinaryParser<'p, 't> {
    tree: &'p mut TreeBuilder<'t>,
    dialect: Dialect,
    at: usize,
}

impl BinaryParser<'_, '_> {
    /// The next head that is not a tag, and where it is written.
    fn head(&mut self) -> Result<(Head, Range<usize>), ParseError> {
        loop {
            let start = self.at;
            let read = self.dialect.read(&self.tree.text[start..]);
            let (head, length) = read.ok_or(ParseError::Malformed)?;
            self.at += length;
            if head != Head::Tag {
                return Ok((head, start..self.at));
            }
        }
    }

    fn content(&mut self, length: usize) -> Result<Range<usize>, ParseError> {
        if length > self.tree.text.len() - self.at {
            return Err(ParseError::Malformed);
        }
        self.at += length;
        Ok(self.at - length..self.at)
    }

    fn item(&mut self, slot: Slot) -> Result<(), ParseError> {
        let (head, span) = self.head()?;
        let scalar = Quoting::BinaryNumber(self.dialect);
        match head {
            Head::Integer(_) | Head::Float(_) => {
                self.tree.leaf(slot, NodeKind::Number, scalar, span)
            }
            Head::Boolean(_) => self.tree.leaf(slot, NodeKind::Boolean, scalar, span),
            Head::Null => self.tree.leaf(slot, NodeKind::Null, scalar, span),
            Head::Text(length) => {
                self.string(slot, LengthStyle::TextHead(self.dialect), span, length)?
            }
            Head::Bytes(length) => {
                self.string(slot, LengthStyle::BytesHead(self.dialect), span, length)?
            }
            Head::Extension(length) => {
                let content = self.content(length)?;
                self.tree
                    .leaf(slot, NodeKind::Bytes, Quoting::Verbatim, content);
            }
            Head::Array(count) => self.container(slot, NodeKind::Array, span.start, count)?,
            Head::Map(count) => self.container(slot, NodeKind::Object, span.start, count)?,
            Head::Tag | Head::Break => return Err(ParseError::Malformed),
        }
        Ok(())
    }

    fn string(
        &mut self,
        slot: Slot,
        style: LengthStyle,
        field: Range<usize>,
        length: usize,
    ) -> Result<(), ParseError> {
        let content = self.content(length)?;
        if is_text(&self.tree.text[content.clone()]) {
            self.tree
                .value(slot, NodeKind::String, Quoting::Verbatim, content.clone());
        } else {
            self.tree
                .leaf(slot, NodeKind::Bytes, Quoting::Verbatim, content.clone());
            if Coding::sniff(&self.tree.text[content.clone()]).is_some() {
                self.tree.expect(Expected::Bytes);
            }
        }
        self.tree.length(LengthField {
            style,
            field,
            content,
        });
        Ok(())
    }

    /// With no `count`, the container ends at a break.
    fn container(
        &mut self,
        slot: Slot,
        kind: NodeKind,
        start: usize,
        count: Option<usize>,
    ) -> Result<(), ParseError> {
        self.tree.open(slot, kind, start)?;
        for index in 0..count.unwrap_or(usize::MAX) {
            if count.is_none()
                && let Some((Head::Break, length)) = self.dialect.read(&self.tree.text[self.at..])
            {
                self.at += length;
                break;
            }
            let slot = match kind {
                NodeKind::Array => Slot::indexed(NodeRole::Item, index, self.at),
                _ => self.key()?,
            };
            self.item(slot)?;
        }
        self.tree.close(self.at);
        Ok(())
    }

    fn key(&mut self) -> Result<Slot, ParseError> {
        let start = self.at;
        match self.head()?.0 {
            Head::Text(length) | Head::Bytes(length) => Ok(Slot::written(
                NodeRole::Member,
                self.content(length)?,
                start,
            )),
            Head::Integer(number) => {
                let name = Cow::Owned(number.to_string().into_bytes());
                Ok(self.tree.named(NodeRole::Member, name, start))
            }
            _ => Err(ParseError::Malformed),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn tags_are_passed_and_a_number_may_be_a_key() {
        assert_eq!(
            leaves("application/cbor", b"\xbf\x07\x9f\xc1\x02\xff\xff"),
            ["$.7[0]=2"]
        );
    }

    #[test]
    fn a_count_that_the_body_cannot_hold_is_not_believed() {
        assert_eq!(
            leaves("application/msgpack", b"\xdd\xff\xff\xff\xff\x01").len(),
            1
        );
    }
}
