//! XML's canonical form: attributes in order, no comments, no layout, and one way to escape.

use super::document::{NodeKind, NodeRole};
use super::node::Node;
use super::quoting::escape_markup;
use crate::syntax::search::run_end;

/// Writes an attribute, a text, or an element that has only `text` in it.
pub(super) fn value(node: Node<'_>, text: &[u8], out: &mut Vec<u8>) {
    match (node.kind(), node.data.role) {
        (NodeKind::Text, _) => {}
        (NodeKind::Element, _) => {
            let name = qualified_name(&node.raw()[1..]);
            out.extend([b"<", name, b">"].concat());
            content(text, out);
            out.extend([b"</", name, b">"].concat());
        }
        (_, NodeRole::Attribute) => {
            out.extend([b" ", qualified_name(node.lead()), b"=\""].concat());
            escape_markup(text, b"&<\"", out);
            out.push(b'"');
        }
        _ => content(text, out),
    }
}

pub(super) fn element<'t, 'w>(
    node: Node<'_>,
    children: impl Iterator<Item = (Node<'t>, &'w [u8])>,
    out: &mut Vec<u8>,
) {
    let mut attributes = Vec::new();
    let mut inside = Vec::new();
    let mut follows_text = false;
    for (child, text) in children.filter(|(_, text)| !text.is_empty()) {
        if child.data.role == NodeRole::Attribute {
            attributes.push(text);
            continue;
        }
        let is_text = child.kind() == NodeKind::String;
        // Two texts that were read apart must be read apart again.
        if is_text && follows_text {
            inside.extend_from_slice(b"<!---->");
        }
        follows_text = is_text;
        inside.extend_from_slice(text);
    }
    attributes.sort_unstable();
    let name = qualified_name(&node.raw()[1..]);
    out.extend([b"<", name, &attributes.concat(), b">"].concat());
    out.extend(inside);
    out.extend([b"</", name, b">"].concat());
}

/// Writes a text with its line ends as a parser reports them.
fn content(text: &[u8], out: &mut Vec<u8>) {
    let text: Vec<u8> = text.iter().copied().filter(|byte| *byte != b'\r').collect();
    // White space alone would be taken for layout when this is read again.
    let special: &[u8] = if text.trim_ascii().is_empty() {
        b" \t\n"
    } else {
        b"&<>"
    };
    escape_markup(&text, special, out);
}

/// The name, with its prefix, that `text` starts with.
fn qualified_name(text: &[u8]) -> &[u8] {
    &text[..run_end(text, 0, |byte| {
        !matches!(byte, b'=' | b'/' | b'>' | ..=b' ')
    })]
}
