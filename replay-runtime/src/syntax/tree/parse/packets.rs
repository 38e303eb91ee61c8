//! The messages of protocols that are spoken over a WebSocket.

use super::json;
use crate::syntax::head::HeaderBlock;
use crate::syntax::search::{is_text, run_end};
use crate::syntax::tree::builder::{ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::NodeKind;
use crate::syntax::tree::framing::{LengthField, LengthStyle};
use crate::syntax::tree::quoting::Quoting;

/// Stands between the packets of a long poll.
const SEPARATOR: u8 = 0x1e;

/// Socket.IO: a type, a namespace and an id, and then JSON, as in `42/chat,7["say",{}]`.
pub(super) fn socket_io(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    let mut at = 0;
    let mut has_json = false;
    for packet in text.split(|byte| *byte == SEPARATOR) {
        let end = at + packet.len();
        let is_count = |byte: u8| byte.is_ascii_digit() || byte == b'-';
        let mut start = run_end(packet, 0, is_count);
        if packet.get(start) == Some(&b'/') {
            start = (run_end(packet, start, |byte| byte != b',') + 1).min(packet.len());
            start = run_end(packet, start, is_count);
        }
        tree.free_text(at..at + start);
        match (packet, &packet[start..]) {
            ([b'0'..=b'6', ..], []) => {}
            ([b'0', b'{', ..] | [b'4', b'0'..=b'6', ..], [b'[' | b'{', ..]) => {
                json::one_document(tree, at + start..end)?;
                has_json = true;
            }
            _ => return Err(ParseError::Malformed),
        }
        at = end + 1;
    }
    if has_json {
        Ok(())
    } else {
        Err(ParseError::Malformed)
    }
}

/// STOMP: a command, header lines, a body and a NUL.
pub(super) fn stomp(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let frame = tree.text.trim_ascii_end().strip_suffix(b"\0");
    let frame = frame
        .filter(|frame| is_text(frame))
        .ok_or(ParseError::Malformed)?;
    let command = run_end(frame, 0, |byte| byte.is_ascii_uppercase());
    let line_end = frame[command..].iter().position(|byte| *byte != b'\r');
    let headers = line_end.filter(|end| command > 0 && frame[command + end] == b'\n');
    let head = HeaderBlock::read(frame, command + headers.ok_or(ParseError::Malformed)? + 1);
    let body = head.end..frame.len();
    tree.free_text(0..body.start);
    tree.value(
        Slot::content(body.start),
        NodeKind::Text,
        Quoting::Verbatim,
        body.clone(),
    );
    if let Some(field) = head.line("content-length").map(|line| line.value.clone()) {
        let style = LengthStyle::Decimal;
        tree.length(LengthField {
            style,
            field,
            content: body,
        });
    }
    Ok(())
}
