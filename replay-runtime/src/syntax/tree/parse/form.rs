//! Forms, and the query of a URL.

use std::borrow::Cow;
use std::ops::Range;

use crate::syntax::form;
use crate::syntax::tree::builder::{ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::quoting::Quoting;
use crate::syntax::url::query_in_value;

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    parameters(tree, 0..tree.text.len())
}

/// A value that is one URL with parameters, and nothing else.
pub(super) fn parse_url(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let query = query_in_value(tree.text).ok_or(ParseError::Malformed)?;
    around_query(tree, query)
}

pub(super) fn around_query(
    tree: &mut TreeBuilder<'_>,
    query: Range<usize>,
) -> Result<(), ParseError> {
    tree.free_text(0..query.start);
    if !query.is_empty() {
        parameters(tree, query.clone())?;
    }
    tree.free_text(query.end..tree.text.len());
    Ok(())
}

/// Free text with named values in it. Each is a form of one parameter, written as it is.
pub(super) fn around_values(
    tree: &mut TreeBuilder<'_>,
    values: &[(&str, Range<usize>)],
) -> Result<(), ParseError> {
    let mut end = 0;
    for (name, span) in values {
        tree.free_text(end..span.start);
        tree.open(Slot::content(span.start), NodeKind::Form, span.start)?;
        let slot = tree.named(NodeRole::Parameter, name.as_bytes().into(), span.start);
        tree.value(slot, NodeKind::String, Quoting::Verbatim, span.clone());
        end = span.end;
        tree.close(end);
    }
    tree.free_text(end..tree.text.len());
    Ok(())
}

fn parameters(tree: &mut TreeBuilder<'_>, span: Range<usize>) -> Result<(), ParseError> {
    tree.open(Slot::content(span.start), NodeKind::Form, span.start)?;
    let mut start = span.start;
    for pair in form::pairs(&tree.text[span.clone()]) {
        let mut end = start + pair.raw_name.len();
        let slot = match pair.name() {
            Cow::Borrowed(_) => Slot::written(NodeRole::Parameter, start..end, start),
            decoded => tree.named(NodeRole::Parameter, decoded, start),
        };
        match pair.value {
            Some(value) => {
                end = span.start + value.end;
                tree.value(
                    slot,
                    NodeKind::String,
                    Quoting::Percent,
                    span.start + value.start..end,
                );
            }
            None => tree.leaf(slot, NodeKind::Null, Quoting::Percent, end..end),
        }
        start = end + 1;
    }
    tree.close(span.end);
    Ok(())
}
