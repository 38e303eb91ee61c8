//! The messages of gRPC, gRPC-Web and Connect: each has a byte of flags, and four of length.

use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::NodeKind;
use crate::syntax::tree::framing::{LengthField, LengthStyle};
use crate::syntax::tree::quoting::Quoting;

const PREFIX: usize = 5;

const COMPRESSED: u8 = 0x01;
/// Connect's last message, which is JSON whatever the others are.
const END_OF_STREAM: u8 = 0x02;
/// gRPC-Web's last message, which is header lines.
const TRAILERS: u8 = 0x80;

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    let mut at = 0;
    while let [flags, a, b, c, d, rest @ ..] = &text[at..] {
        let length = u32::from_be_bytes([*a, *b, *c, *d]) as usize;
        if flags & !(COMPRESSED | END_OF_STREAM | TRAILERS) != 0 || length > rest.len() {
            break;
        }
        let content = at + PREFIX..at + PREFIX + length;
        tree.leaf(
            Slot::content(at),
            NodeKind::Text,
            Quoting::Verbatim,
            content.clone(),
        );
        if flags & COMPRESSED != 0 && length > 0 {
            tree.expect(Expected::CompressedMessage);
        } else if flags & TRAILERS == 0 {
            tree.expect(Expected::Message);
        }
        tree.length(LengthField {
            style: LengthStyle::BigEndian,
            field: at + 1..content.start,
            content: content.clone(),
        });
        at = content.end;
    }
    match text[at..] {
        [] => {}
        // A compressed message that was cut short.
        [COMPRESSED, _, _, _, _, _, ..] => {
            let content = at + PREFIX..text.len();
            tree.leaf(
                Slot::content(at),
                NodeKind::Bytes,
                Quoting::Verbatim,
                content,
            );
            tree.expect(Expected::CompressedMessage);
        }
        _ if at == 0 => return Err(ParseError::Malformed),
        _ => tree.leaf(
            Slot::content(at),
            NodeKind::Bytes,
            Quoting::Verbatim,
            at..text.len(),
        ),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn what_follows_the_last_whole_message_is_one_value() {
        let body = b"\0\0\0\0\x03[1]\0\0\0\0\x09[2";
        assert_eq!(
            leaves("application/connect+json", body),
            ["$[0]=1", r"$=\x00\x00\x00\x00\t[2"]
        );
    }
}
