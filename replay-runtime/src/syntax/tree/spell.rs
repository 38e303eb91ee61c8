//! How each kind of node is written, once what is inside it has been.

use super::document::{NodeKind, NodeRole, Notation};
use super::node::Node;
use super::{spell_mime, spell_xml};
use crate::syntax::action::Spelling;
use crate::syntax::binary::{Dialect, Head};
use crate::syntax::edit::{self, Edit};
use crate::syntax::{form, json};

/// A child of a container, written with its name.
pub(super) struct Written<'t, 'w> {
    pub(super) node: Node<'t>,
    pub(super) text: &'w [u8],
}

/// Writes nodes in one spelling.
pub(super) struct Speller {
    spelling: Spelling,
    /// Of the multipart body that was last written, until a `content-type` has been given it.
    boundary: Option<String>,
}

impl Speller {
    pub(super) fn new(spelling: Spelling) -> Self {
        Self {
            spelling,
            boundary: None,
        }
    }

    pub(super) fn take_boundary(&mut self) -> Option<String> {
        self.boundary.take()
    }

    /// The child of `host` that is all that counts of its document, if there is one. Around it may
    /// be white space, a byte order mark, a preamble or an XML declaration.
    pub(super) fn whole_document<'t>(&self, host: Node<'t>) -> Option<Node<'t>> {
        let is_canonical = self.spelling == Spelling::Canonical;
        let mut children = host.children();
        match host.nested()?.outline.notation {
            Notation::Json if is_canonical => children.next().filter(|_| children.next().is_none()),
            Notation::Xml if is_canonical => children.find(|node| node.kind() == NodeKind::Element),
            _ => children
                .take(2)
                .find(|node| node.kind() == NodeKind::Multipart),
        }
    }

    /// Writes a field that has a value: `new`, or else its own.
    pub(super) fn value(&mut self, node: Node<'_>, new: Option<&[u8]>, out: &mut Vec<u8>) {
        let notation = node.document.outline.notation;
        if notation == Notation::Json {
            return self.json_value(node, new, out);
        }
        let own = node.value();
        let text = new.unwrap_or(&own);
        match (notation, node.data.role) {
            (Notation::Binary(dialect), _) => binary_value(dialect, node, new, out),
            (Notation::Xml, _) if self.spelling == Spelling::Canonical => {
                spell_xml::value(node, text, out)
            }
            (Notation::Xml | Notation::Html | Notation::Table, _) => spliced_value(node, new, out),
            (_, NodeRole::Parameter) => {
                form::encode(node.own_name().unwrap_or_default(), out);
                if node.kind() != NodeKind::Null || new.is_some() {
                    out.push(b'=');
                    form::encode(text, out);
                }
            }
            (_, NodeRole::Part) => spell_mime::part(node, text, self.take_boundary(), out),
            (_, NodeRole::Header) => {
                spell_mime::header(node.own_name().unwrap_or_default(), text, out)
            }
            _ => out.extend_from_slice(text),
        }
    }

    pub(super) fn container(
        &mut self,
        node: Node<'_>,
        mut children: Vec<Written<'_, '_>>,
        removed: &[Node<'_>],
        out: &mut Vec<u8>,
    ) {
        let is_canonical = self.spelling == Spelling::Canonical;
        let kind = node.kind();
        if is_canonical
            && matches!(
                kind,
                NodeKind::Object | NodeKind::Form | NodeKind::Multipart
            )
        {
            children.sort_by_key(|child| (child.node.field_number(), child.node.own_name()));
        }
        match (node.document.outline.notation, kind) {
            (Notation::Json, _) => {
                let (opening, closing) = if kind == NodeKind::Object {
                    (b'{', b'}')
                } else {
                    (b'[', b']')
                };
                self.json_key(node, out);
                out.push(opening);
                join(&children, b",", out);
                out.push(closing);
            }
            (Notation::Binary(dialect), _) => {
                let count = Some(children.len());
                let head = if kind == NodeKind::Object {
                    Head::Map(count)
                } else {
                    Head::Array(count)
                };
                out.extend_from_slice(node.lead());
                out.extend(dialect.write(head));
                join(&children, b"", out);
            }
            (Notation::Xml, _) if is_canonical => {
                let children = children.iter().map(|child| (child.node, child.text));
                spell_xml::element(node, children, out);
            }
            (Notation::Xml | Notation::Html | Notation::Table, _) => {
                spliced_container(node, &children, removed, out)
            }
            (_, NodeKind::Form) => join(&children, b"&", out),
            (_, NodeKind::Multipart) => {
                let parts: Vec<&[u8]> = children.iter().map(|child| child.text).collect();
                self.boundary = Some(spell_mime::multipart(&parts, out));
            }
            (_, NodeKind::Message) => {
                let field = |name: &[u8]| {
                    let child = children
                        .iter()
                        .find(|child| child.node.own_name() == Some(name));
                    child.map_or(&b""[..], |child| child.text)
                };
                let fields = [field(b"url"), field(b"headers"), field(b"body")];
                spell_mime::message(node, fields, self.take_boundary(), self.spelling, out);
            }
            _ => join(&children, b"", out),
        }
    }

    fn json_key(&self, node: Node<'_>, out: &mut Vec<u8>) {
        match node.own_name() {
            Some(name) => match node.field_number() {
                Some(number) => out.extend(format!("\"{number}\"").bytes()),
                None => json::quote(name, out),
            },
            None => return,
        }
        out.push(b':');
    }

    fn json_value(&self, node: Node<'_>, new: Option<&[u8]>, out: &mut Vec<u8>) {
        self.json_key(node, out);
        let raw = node.raw();
        match new {
            Some(text) => json::quote(text, out),
            None if node.kind() != NodeKind::String => out.extend_from_slice(raw),
            None if self.spelling == Spelling::Canonical && raw.contains(&b'\\') => {
                json::quote(&node.value(), out)
            }
            None => {
                out.push(b'"');
                out.extend_from_slice(raw);
                out.push(b'"');
            }
        }
    }
}

fn join(children: &[Written<'_, '_>], separator: &[u8], out: &mut Vec<u8>) {
    let Some((first, others)) = children.split_first() else {
        return;
    };
    out.extend_from_slice(first.text);
    for child in others {
        out.extend_from_slice(separator);
        out.extend_from_slice(child.text);
    }
}

fn binary_value(dialect: Dialect, node: Node<'_>, new: Option<&[u8]>, out: &mut Vec<u8>) {
    let text = node.document.text.get();
    let Some(new) = new else {
        return out.extend_from_slice(&text[node.extent()]);
    };
    match node.length_field() {
        Some(length) => {
            out.extend_from_slice(&text[node.extent().start..length.field.start]);
            out.extend(length.style.write(new.len()));
            out.extend_from_slice(new);
        }
        _ => {
            out.extend_from_slice(node.lead());
            out.extend(dialect.string(new));
        }
    }
}

/// Writes a field of markup as it was, apart from its value.
fn spliced_value(node: Node<'_>, new: Option<&[u8]>, out: &mut Vec<u8>) {
    let text = node.document.text.get();
    let extent = node.extent();
    let Some(new) = new else {
        return out.extend_from_slice(&text[extent]);
    };
    out.extend_from_slice(node.lead());
    out.extend(node.data.quoting.encode(new));
    out.extend_from_slice(&text[node.data.span.range().end..extent.end]);
}

/// Writes an element or a tag as it was, apart from its children.
fn spliced_container(
    node: Node<'_>,
    children: &[Written<'_, '_>],
    removed: &[Node<'_>],
    out: &mut Vec<u8>,
) {
    let start = node.extent().start;
    let edit = |child: Node<'_>, text: &[u8]| {
        let extent = child.extent();
        Edit::new(extent.start - start..extent.end - start, text)
    };
    let kept = children.iter().map(|child| edit(child.node, child.text));
    let edits = kept.chain(removed.iter().map(|child| edit(*child, b"")));
    out.extend(edit::apply(node.raw(), edits.collect()));
}
