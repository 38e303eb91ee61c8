//! Multipart bodies, as RFC 2046 has them, and with the bare line feeds that servers accept.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;

use crate::syntax::head::HeaderBlock;
use crate::syntax::media::parameter;
use crate::syntax::search::{run_end, without_bom};
use crate::syntax::tree::builder::{Expected, ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::framing::{LengthField, LengthStyle};
use crate::syntax::tree::quoting::Quoting;

/// A line that separates parts.
struct Delimiter {
    /// With the line break before it, and the one that ends it.
    span: Range<usize>,
    is_last: bool,
}

pub(super) fn parse(tree: &mut TreeBuilder<'_>, boundary: &str) -> Result<(), ParseError> {
    let text = tree.text;
    let (whole, parts) = split(text, boundary).ok_or(ParseError::Malformed)?;
    tree.free_text(0..whole.start);
    tree.open(Slot::content(whole.start), NodeKind::Multipart, whole.start)?;
    for (index, span) in parts.into_iter().enumerate() {
        part(tree, span, index);
    }
    tree.close(whole.end);
    tree.free_text(whole.end..text.len());
    Ok(())
}

/// The span from the first delimiter to the last, and that of each part with its headers.
pub(crate) fn split(text: &[u8], boundary: &str) -> Option<(Range<usize>, Vec<Range<usize>>)> {
    let dashed = format!("--{boundary}");
    let mut delimiters = memmem::find_iter(text, &dashed)
        .filter_map(|start| Delimiter::at(text, start..start + dashed.len()));
    let mut last = delimiters.next()?;
    let (start, mut parts) = (last.span.start, Vec::new());
    while !last.is_last {
        // A body that was cut short ends inside its last part.
        let next = delimiters.next().unwrap_or(Delimiter {
            span: text.len()..text.len(),
            is_last: true,
        });
        parts.push(last.span.end..next.span.start.max(last.span.end));
        last = next;
    }
    Some((start..last.span.end, parts))
}

impl Delimiter {
    /// The delimiter whose dashes and boundary are at `span`, if that is a line of its own.
    fn at(text: &[u8], span: Range<usize>) -> Option<Self> {
        let start = match &text[..span.start] {
            [before @ .., b'\r', b'\n'] | [before @ .., b'\n'] => before.len(),
            before if before.len() < 8 && without_bom(before).trim_ascii().is_empty() => span.start,
            _ => return None,
        };
        let is_last = text[span.end..].starts_with(b"--");
        let end = span.end + if is_last { 2 } else { 0 };
        let end = run_end(text, end, |byte| byte == b' ' || byte == b'\t');
        let end = match text[end..] {
            [b'\r', b'\n', ..] => end + 2,
            [b'\n', ..] => end + 1,
            [] => end,
            _ => return None,
        };
        Some(Self {
            span: start..end,
            is_last,
        })
    }
}

fn part(tree: &mut TreeBuilder<'_>, span: Range<usize>, index: usize) {
    let head = HeaderBlock::read(&tree.text[..span.end], span.start);
    let content = head.end..span.end;
    let disposition = head.text("content-disposition");
    let slot = match parameter(&disposition, "name") {
        Some(name) => tree.named(NodeRole::Part, Cow::Borrowed(name.as_bytes()), span.start),
        None => Slot::indexed(NodeRole::Part, index, span.start),
    };
    let is_field = parameter(&disposition, "name").is_some();
    let kind = if is_field {
        NodeKind::String
    } else {
        NodeKind::Text
    };
    tree.leaf(slot, kind, Quoting::Verbatim, content.clone());
    let content_type = head.text("content-type").into_owned();
    if head
        .text("content-transfer-encoding")
        .eq_ignore_ascii_case("base64")
    {
        tree.expect(Expected::Base64Body(content_type));
    } else {
        tree.expect(Expected::Body(content_type));
    }
    tree.checksums(&head, &content);
    if let Some(line) = head.line("content-length") {
        tree.length(LengthField {
            style: LengthStyle::Decimal,
            field: line.value.clone(),
            content,
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    const BATCH: &str = "multipart/mixed; boundary=B";

    #[test]
    fn a_boundary_counts_only_as_a_line_of_its_own() {
        let body = "hello\n--B \ncontent-disposition: form-data;\n name=a\n\n--Bx --B\n--B--\nbye";
        assert_eq!(leaves(BATCH, body), ["$=hello", "$.a=--Bx --B", "$=bye"]);
    }

    #[test]
    fn a_body_that_was_cut_short_ends_inside_its_last_part() {
        assert_eq!(
            leaves(BATCH, "--B\r\n\r\none\r\n--B\r\n\r\ntw"),
            ["$[0]=one", "$[1]=tw"]
        );
    }

    #[test]
    fn a_part_in_base64_is_read_through_it() {
        let body = "--B\r\nContent-Transfer-Encoding: BASE64\r\n\r\neyJhIjoxfQ==\r\n--B--";
        assert_eq!(leaves(BATCH, body), ["$[0].a=1"]);
    }
}
