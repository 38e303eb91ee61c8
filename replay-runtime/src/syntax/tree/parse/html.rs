//! HTML, as a flat list of start tags and the text between them. Pages leave tags open at will, so
//! no nesting is read, and nothing is malformed.

use std::borrow::Cow;
use std::ops::Range;

use crate::syntax::search::{find, length_before, run_end, without_bom};
use crate::syntax::tree::builder::{ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::{NodeKind, NodeRole};
use crate::syntax::tree::quoting::Quoting;

/// Whether a text starts as a whole page does.
pub(super) fn is_page(text: &[u8]) -> bool {
    let text = without_bom(text).trim_ascii_start();
    starts_with(text, b"<!doctype html") || starts_with(text, b"<html")
}

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    // Where the text since the last tag with attributes starts. Other tags stay in that text.
    let mut text_start = 0;
    let mut at = 0;
    while at < text.len() {
        let start = at + length_before(&text[at..], b'<');
        at = match &text[start..] {
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                let name = start + 1..run_end(text, start + 1, is_in_name);
                let is_script = text[name.clone()].eq_ignore_ascii_case(b"script");
                if !is_script && text[name.end..].starts_with(b">") {
                    at = name.end;
                    continue;
                }
                tree.free_text(text_start..start);
                text_start = tag(tree, name)?;
                if is_script {
                    text_start = script(tree, text_start);
                }
                text_start
            }
            rest if rest.starts_with(b"<!--") => start + find(rest, b"-->").unwrap_or(rest.len()),
            _ => start + 1,
        };
    }
    if tree.count() == 0 {
        return Err(ParseError::Malformed);
    }
    tree.free_text(text_start..text.len());
    Ok(())
}

/// Adds the tag whose name is at `name`, and gives where it ends.
fn tag(tree: &mut TreeBuilder<'_>, name: Range<usize>) -> Result<usize, ParseError> {
    let text = tree.text;
    let slot = lower_case(tree, NodeRole::Element, name.clone(), name.start - 1);
    tree.open(slot, NodeKind::Tag, name.start - 1)?;
    let mut at = name.end;
    loop {
        at = run_end(text, at, |byte| byte != b'>' && !is_in_name(byte));
        if matches!(text[at..], [] | [b'>', ..]) {
            let end = text.len().min(at + 1);
            tree.close(end);
            return Ok(end);
        }
        at = attribute(tree, at);
    }
}

/// Adds the attribute that starts at `start`, if it has a value, and gives where it ends.
fn attribute(tree: &mut TreeBuilder<'_>, start: usize) -> usize {
    let text = tree.text;
    let name = start..run_end(text, start, is_in_name);
    let equals = run_end(text, name.end, |byte| byte.is_ascii_whitespace());
    if !text[equals..].starts_with(b"=") {
        return equals;
    }
    let at = run_end(text, equals + 1, |byte| byte.is_ascii_whitespace());
    let (value, end) = match &text[at..] {
        [quote @ (b'"' | b'\''), rest @ ..] => {
            let end = at + 1 + length_before(rest, *quote);
            (at + 1..end, text.len().min(end + 1))
        }
        _ => {
            let end = run_end(text, at, |byte| byte != b'>' && !byte.is_ascii_whitespace());
            (at..end, end)
        }
    };
    let slot = lower_case(tree, NodeRole::Attribute, name, start);
    tree.value(slot, NodeKind::String, Quoting::Entities, value);
    end
}

/// Adds a script's content, which is often JSON, and gives where it ends.
fn script(tree: &mut TreeBuilder<'_>, start: usize) -> usize {
    let text = tree.text;
    let length = memchr::memchr_iter(b'<', &text[start..])
        .find(|at| starts_with(&text[start + at..], b"</script"))
        .unwrap_or(text.len() - start);
    let span = start..start + length;
    tree.value(
        Slot::content(start),
        NodeKind::Text,
        Quoting::Verbatim,
        span,
    );
    start + length
}

fn lower_case(
    tree: &mut TreeBuilder<'_>,
    role: NodeRole,
    name: Range<usize>,
    start: usize,
) -> Slot {
    let name = tree.text[name].to_ascii_lowercase();
    tree.named(role, Cow::Owned(name), start)
}

fn is_in_name(byte: u8) -> bool {
    !matches!(byte, b'>' | b'/' | b'=' | ..=b' ')
}

fn starts_with(text: &[u8], lower_case: &[u8]) -> bool {
    text.get(..lower_case.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(lower_case))
}

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn a_page_has_attributes_text_and_the_json_of_its_scripts() {
        let page = r#"<html><p>Hi<INPUT hidden name=a value='b&lt;'><script>{"c":1}</script>"#;
        assert_eq!(
            leaves("text/html", page),
            [
                "$=<html><p>Hi",
                "$.input.name=a",
                "$.input.value=b<",
                "$.c=1",
                "$=</script>"
            ]
        );
    }

    #[test]
    fn a_tag_in_a_comment_is_text_and_a_tag_may_be_cut_short() {
        assert_eq!(
            leaves("text/html", "<!--<a b=1>--><i c='2"),
            ["$=<!--<a b=1>-->", "$.i.c=2"]
        );
    }
}
