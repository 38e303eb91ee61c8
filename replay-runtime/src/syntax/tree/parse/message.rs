//! An HTTP request or response inside a body, as the parts of a batch are. Its fields are `url`,
//! `headers` and `body`.

use std::borrow::Cow;
use std::ops::Range;

use crate::syntax::head::HeaderBlock;
use crate::syntax::search::{length_before, run_end};
use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::framing::{LengthField, LengthStyle};
use crate::syntax::tree::quoting::Quoting;

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    let start = text.len() - text.trim_ascii_start().len();
    let line_end = start + length_before(&text[start..], b'\n');
    tree.open(Slot::content(start), NodeKind::Message, start)?;
    if !text[start..].starts_with(b"HTTP/") {
        let target = target(&text[..line_end], start).ok_or(ParseError::Malformed)?;
        let slot = member(tree, b"url", target.start);
        tree.leaf(slot, NodeKind::String, Quoting::Verbatim, target);
        tree.expect(Expected::Value);
    }

    let head_start = text.len().min(line_end + 1);
    let head = HeaderBlock::read(text, head_start);
    let slot = member(tree, b"headers", head_start);
    tree.open(slot, NodeKind::Object, head_start)?;
    for line in &head.lines {
        let name = Cow::Owned(text[line.name.clone()].to_ascii_lowercase());
        let slot = tree.named(NodeRole::Header, name, line.name.start);
        tree.value(
            slot,
            NodeKind::String,
            Quoting::Verbatim,
            line.value.clone(),
        );
    }
    tree.close(head.end);

    let mut body = head.end..text.len();
    // Line breaks often follow the stated length, before the next part.
    if let Some(line) = head.line("content-length")
        && let Ok(length) = head.text("content-length").parse::<usize>()
        && text[body.start..]
            .get(length..)
            .is_some_and(|rest| rest.trim_ascii().is_empty())
    {
        body.end = body.start + length;
        tree.length(LengthField {
            style: LengthStyle::Decimal,
            field: line.value.clone(),
            content: body.clone(),
        });
    }
    let slot = member(tree, b"body", body.start);
    tree.checksums(&head, &body);
    if is_chunked(&head, &text[body.clone()]) {
        // An edit would make the size of its chunk wrong.
        tree.leaf(slot, NodeKind::Bytes, Quoting::Verbatim, body);
    } else {
        tree.leaf(slot, NodeKind::Text, Quoting::Verbatim, body);
        tree.expect(Expected::Body(head.text("content-type").into_owned()));
    }
    tree.close(text.len());
    Ok(())
}

/// Some services copy `transfer-encoding` into a batch, and leave the body plain.
fn is_chunked(head: &HeaderBlock<'_>, body: &[u8]) -> bool {
    let size_end = run_end(body, 0, |byte| byte.is_ascii_hexdigit());
    head.line("transfer-encoding").is_some()
        && size_end > 0
        && matches!(body[size_end..], [b'\r' | b'\n' | b';', ..])
}

fn member(tree: &mut TreeBuilder<'_>, name: &[u8], start: usize) -> Slot {
    tree.named(NodeRole::Member, Cow::Borrowed(name), start)
}

/// The target of the request line that starts at `start`. Batches may leave out the version, and
/// may have spaces in the target.
fn target(line: &[u8], start: usize) -> Option<Range<usize>> {
    let method_end = run_end(line, start, |byte| byte.is_ascii_uppercase());
    let rest = line[method_end..].strip_prefix(b" ")?.trim_ascii_end();
    let length = match rest.iter().rposition(|byte| *byte == b' ') {
        Some(space) if rest[space..].starts_with(b" HTTP/") => space,
        _ => rest.len(),
    };
    (method_end > start).then_some(method_end + 1..method_end + 1 + length)
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn a_target_may_have_spaces_and_no_version() {
        assert_eq!(
            leaves("application/http", "GET /a b\n"),
            ["$.url=/a b", "$.body="]
        );
    }

    #[test]
    fn line_breaks_after_the_stated_length_are_not_the_body() {
        let body = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi\r\n";
        assert_eq!(
            leaves("application/http", body),
            ["$.headers.content-length=2", "$.body=hi"]
        );
    }
}
