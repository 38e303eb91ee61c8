//! XML's canonical form: attributes in order, no comments, no layout, and one way to escape.

use super::document::{NodeKind, NodeRole};
use super::node::Node;
use super::quoting::{Quoting, escape_markup};
use crate::syntax::edit::replace_all;
use crate::syntax::escapes::has_stray_ampersand;
use crate::syntax::search::run_end;

/// Writes an attribute, a text, or an element that has only `text` in it.
pub(super) fn value(node: Node<'_>, text: &[u8], out: &mut Vec<u8>) {
    // A client that forgets to escape must not match one that does.
    let is_broken = node.data.quoting == Quoting::Entities
        && has_stray_ampersand(node.raw())
        && *node.value() == *text;
    match (node.kind(), node.data.role) {
        (_, NodeRole::Attribute) if is_broken => {
            out.push(b' ');
            out.extend_from_slice(&node.document.text.get()[node.extent()]);
        }
        _ if is_broken => out.extend_from_slice(node.raw()),
        (NodeKind::Text, _) => {}
        (NodeKind::Element, _) => {
            let name = qualified_name(&node.raw()[1..]);
            out.extend([b"<", name, b">"].concat());
            content(text, out);
            out.extend([b"</", name, b">"].concat());
        }
        (_, NodeRole::Attribute) => {
            out.extend([b" ", qualified_name(node.lead()), b"=\""].concat());
            escape_markup(text, b"&<\"\t\n\r", out);
            out.push(b'"');
        }
        // A parser reports a written line end as a line feed.
        _ if node.raw().contains(&b'\r') => content(&replace_all(text, b"\r\n", b"\n"), out),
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

fn content(text: &[u8], out: &mut Vec<u8>) {
    // White space alone would be taken for layout when this is read again.
    let special: &[u8] = if text.trim_ascii().is_empty() {
        b" \t\n\r"
    } else {
        b"&<>\r"
    };
    escape_markup(text, special, out);
}

/// The name, with its prefix, that `text` starts with.
fn qualified_name(text: &[u8]) -> &[u8] {
    &text[..run_end(text, 0, |byte| {
        !matches!(byte, b'=' | b'/' | b'>' | ..=b' ')
    })]
}
