//! JSON: one document, or a sequence of them.

use std::ops::Range;

use crate::syntax::json::{Cursor, JsonType, Problem, SyntaxError};
use crate::syntax::limits::too_deep;
use crate::syntax::search::{is_text, run_end, without_bom};
use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::packing::{self, SHORTEST};
use crate::syntax::tree::quoting::Quoting;

/// Whether a body that is only a string, a number or a literal counts as JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalars {
    Allowed,
    Refused,
}

impl From<SyntaxError> for ParseError {
    fn from(error: SyntaxError) -> Self {
        match error.problem {
            Problem::TooDeep => Self::Limit(too_deep()),
            Problem::Expected(_) => Self::Malformed,
        }
    }
}

/// A text that is one object or array, or several, and nothing else.
pub(super) fn parse_whole(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    match documents(tree, Scalars::Refused)? {
        end if end == tree.text.len() => Ok(()),
        _ => Err(ParseError::Malformed),
    }
}

/// As many documents as a text starts with. What follows them is free text.
pub(super) fn parse_sequence(
    tree: &mut TreeBuilder<'_>,
    scalars: Scalars,
) -> Result<(), ParseError> {
    let end = documents(tree, scalars)?;
    tree.free_text(end..tree.text.len());
    Ok(())
}

/// The document that is all of `span`.
pub(super) fn one_document(
    tree: &mut TreeBuilder<'_>,
    span: Range<usize>,
) -> Result<(), ParseError> {
    let text = tree.text;
    let mut cursor = Cursor::starting_at(&text[..span.end], span.start);
    value(tree, &mut cursor, Slot::content(span.start))?;
    cursor.at_end().then_some(()).ok_or(ParseError::Malformed)
}

/// Adds the documents at the start of the text, of which there must be one. Gives where they end.
fn documents(tree: &mut TreeBuilder<'_>, scalars: Scalars) -> Result<usize, ParseError> {
    let text = tree.text;
    let mut at = text.len() - without_bom(text).len();
    loop {
        // 0x1e starts each record of `application/json-seq`.
        at = run_end(text, at, |byte| {
            matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0x1e)
        });
        let count = tree.count();
        let is_container = matches!(text[at..], [b'{' | b'[', ..]);
        let mut cursor = Cursor::starting_at(text, at);
        let result = if is_container || (count == 0 && scalars == Scalars::Allowed) {
            value(tree, &mut cursor, Slot::content(at))
        } else {
            Err(ParseError::Malformed)
        };
        match result {
            Ok(()) if is_container || cursor.at_end() => at = cursor.position(),
            Err(ParseError::Limit(error)) => return Err(ParseError::Limit(error)),
            _ if count == 0 => return Err(ParseError::Malformed),
            _ => {
                tree.truncate(count);
                return Ok(at);
            }
        }
    }
}

fn value(
    tree: &mut TreeBuilder<'_>,
    cursor: &mut Cursor<'_>,
    slot: Slot,
) -> Result<(), ParseError> {
    match cursor.peek()? {
        JsonType::String => {
            let start = cursor.position() + 1;
            let length = cursor.string()?.raw.len();
            tree.value(
                slot,
                NodeKind::String,
                Quoting::JsonString,
                start..start + length,
            );
        }
        JsonType::Number => tree.leaf(slot, NodeKind::Number, Quoting::JsonNumber, cursor.value()?),
        JsonType::Boolean => tree.leaf(
            slot,
            NodeKind::Boolean,
            Quoting::JsonNumber,
            cursor.value()?,
        ),
        JsonType::Null => tree.leaf(slot, NodeKind::Null, Quoting::JsonNumber, cursor.value()?),
        JsonType::Object => object(tree, cursor, slot)?,
        JsonType::Array => array(tree, cursor, slot)?,
    }
    Ok(())
}

fn object(
    tree: &mut TreeBuilder<'_>,
    cursor: &mut Cursor<'_>,
    slot: Slot,
) -> Result<(), ParseError> {
    tree.open(slot, NodeKind::Object, cursor.position())?;
    cursor.object(|cursor, key| {
        let slot = if key.has_escapes {
            tree.named(NodeRole::Member, key.decoded(), key.start - 1)
        } else {
            Slot::written(
                NodeRole::Member,
                key.start..key.start + key.raw.len(),
                key.start - 1,
            )
        };
        value(tree, cursor, slot)
    })?;
    tree.close(cursor.position());
    Ok(())
}

fn array(
    tree: &mut TreeBuilder<'_>,
    cursor: &mut Cursor<'_>,
    slot: Slot,
) -> Result<(), ParseError> {
    let start = cursor.position();
    tree.open(slot, NodeKind::Array, start)?;
    let count = tree.count();
    cursor.array(|cursor, index| {
        let slot = Slot::indexed(NodeRole::Item, index, cursor.position());
        value(tree, cursor, slot)
    })?;
    let span = start..cursor.position();
    if tree.count() - count >= SHORTEST
        && packing::from_byte_list(&tree.text[span.clone()]).is_some_and(|(text, _)| is_text(&text))
    {
        // The numbers stay, for selectors and diffs. This last child is the text that they spell.
        tree.leaf(
            Slot::content(start),
            NodeKind::Text,
            Quoting::Verbatim,
            span.clone(),
        );
        tree.expect(Expected::ByteList);
    }
    tree.close(span.end);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn a_sequence_is_read_up_to_its_first_broken_document() {
        assert_eq!(leaves("", "[1]\n[2]\n[3,"), ["$[0]=1", "$[0]=2", "$=[3,"]);
    }

    #[test]
    fn a_string_is_a_document_only_if_all_of_it_is() {
        assert_eq!(
            leaves("", r#"["[1]","[1] apples"]"#),
            ["$[0][0]=1", "$[1]=[1] apples"]
        );
    }
}
