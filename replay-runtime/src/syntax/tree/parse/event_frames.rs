//! The frames of AWS's event stream. Each holds one event.

use crate::syntax::event_frames;
use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::NodeKind;
use crate::syntax::tree::quoting::Quoting;

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    let mut at = 0;
    while let Some(frame) = event_frames::first(&text[at..]) {
        tree.leaf(
            Slot::content(at),
            NodeKind::Bytes,
            Quoting::Verbatim,
            at..at + frame.len(),
        );
        tree.expect(Expected::EventFrame);
        at += frame.len();
    }
    if at == 0 {
        return Err(ParseError::Malformed);
    }
    if at < text.len() {
        tree.leaf(
            Slot::content(at),
            NodeKind::Bytes,
            Quoting::Verbatim,
            at..text.len(),
        );
    }
    Ok(())
}
