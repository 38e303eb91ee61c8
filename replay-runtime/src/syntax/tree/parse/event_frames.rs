//! AWS's event stream. A frame has its length, that of its headers and a checksum of the two. Then
//! come the headers, the payload, and a checksum of it all.

use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::NodeKind;
use crate::syntax::tree::quoting::Quoting;

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    let mut at = 0;
    while let Some(frame) = number(text, at).and_then(|length| text[at..].get(..length))
        && payload(frame).is_some()
    {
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

pub(in crate::syntax::tree) fn payload(frame: &[u8]) -> Option<&[u8]> {
    frame.get(PRELUDE.checked_add(number(frame, 4)?)?..frame.len().checked_sub(CHECKSUM)?)
}

pub(in crate::syntax::tree) fn with_payload(frame: &[u8], payload: &[u8]) -> Option<Vec<u8>> {
    let headers = frame.get(PRELUDE..)?.get(..number(frame, 4)?)?;
    let length = u32::try_from(PRELUDE + headers.len() + payload.len() + CHECKSUM).ok()?;
    let mut out = Vec::new();
    for part in [[&length.to_be_bytes(), &frame[4..8]], [headers, payload]] {
        out.extend(part.concat());
        let mut checksum = flate2::Crc::new();
        checksum.update(&out);
        out.extend(checksum.sum().to_be_bytes());
    }
    Some(out)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
