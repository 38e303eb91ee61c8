//! Writing a tree again, with some of its fields left out or replaced, or in one canonical form.

use std::ops::Range;

use super::document::{NodeKind, Notation};
use super::node::Node;
use super::packing::Packing;
use super::spell::{Speller, Written};
use crate::syntax::action::{FieldAction, Spelling};
use crate::syntax::edit::{self, Edit};
use crate::syntax::path::PathStep;

/// Says what becomes of the node at a path. The top of a nested document is asked about too, with
/// the path of the value that holds it.
pub(crate) type Judge<'j, 't> = &'j mut dyn FnMut(&[PathStep<'t>], Node<'t>) -> FieldAction;

/// A text that was written again.
pub(crate) struct Reshaped {
    /// Nothing if it has no fields, or if it is spelled as written and none was changed.
    pub(crate) text: Option<Vec<u8>>,
    /// Whether some of it is in no field, and was passed on as it is.
    pub(crate) has_unparsed: bool,
    /// The new boundary of a multipart body.
    pub(crate) boundary: Option<String>,
}

pub(crate) fn reshape<'t>(root: Node<'t>, spelling: Spelling, judge: Judge<'_, 't>) -> Reshaped {
    let mut reshaper = TreeReshaper {
        judge,
        speller: Speller::new(spelling),
        is_exact: spelling == Spelling::AsWritten,
        path: Vec::new(),
        counts: Counts::default(),
        has_unparsed: false,
    };
    Reshaped {
        text: reshaper.content(root),
        has_unparsed: reshaper.has_unparsed,
        boundary: reshaper.speller.take_boundary(),
    }
}

/// How many nodes have met each end so far. Comparing two shows what happened inside a node.
#[derive(Clone, Copy, Default)]
struct Counts {
    kept: usize,
    changed: usize,
    unparsed: usize,
}

/// The state of one walk over a tree.
struct TreeReshaper<'j, 't> {
    judge: Judge<'j, 't>,
    speller: Speller,
    /// Whether a document in which nothing is changed stays byte for byte.
    is_exact: bool,
    path: Vec<PathStep<'t>>,
    counts: Counts,
    has_unparsed: bool,
}

impl<'t> TreeReshaper<'_, 't> {
    /// Writes a node with its name, and tells whether it stays.
    fn field(&mut self, node: Node<'t>, out: &mut Vec<u8>) -> bool {
        let depth = self.path.len();
        if let Some(step) = node.path_step() {
            self.path.push(step);
        }
        let start = out.len();
        let before = self.counts;
        let action = (self.judge)(&self.path, node);
        match action {
            FieldAction::Remove => {}
            FieldAction::KeepAsWritten => {
                out.extend_from_slice(&node.document.text.get()[node.extent()])
            }
            FieldAction::Replace(text) => self.speller.value(node, Some(text.as_bytes()), out),
            _ if node.kind().is_container() => self.container(node, action, out),
            _ if node.data.nested == 0 => self.speller.value(node, None, out),
            _ => {
                let content = self.content(node);
                self.speller.value(node, content.as_deref(), out);
            }
        }
        self.path.truncate(depth);

        let stays = match action {
            FieldAction::Remove => false,
            // It stays or goes with its element.
            FieldAction::KeepIfNeeded if node.is_namespace() => true,
            // Free text beside what is needed can't be taken out of a value.
            FieldAction::KeepIfNeeded => {
                self.counts.kept > before.kept && self.counts.unparsed == before.unparsed
            }
            _ => true,
        };
        if !stays {
            out.truncate(start);
            self.counts = before;
        }
        match action {
            FieldAction::Keep | FieldAction::KeepAsWritten => self.counts.kept += 1,
            FieldAction::KeepIfNeeded if stays => {}
            _ => self.counts.changed += 1,
        }
        stays
    }

    fn container(&mut self, node: Node<'t>, action: FieldAction, out: &mut Vec<u8>) {
        let start = out.len();
        let mut spans: Vec<(Node<'t>, Option<Range<usize>>)> = Vec::new();
        for child in node.fields() {
            let child_start = out.len() - start;
            let stays = self.field(child, out);
            spans.push((child, stays.then_some(child_start..out.len() - start)));
        }
        let text = out.split_off(start);
        let mut children = Vec::with_capacity(spans.len());
        let mut removed = Vec::new();
        for (node, span) in spans {
            match span {
                Some(span) => children.push(Written {
                    node,
                    text: &text[span],
                }),
                None => removed.push(node),
            }
        }
        if let FieldAction::Sort(key) = action {
            children.sort_by_cached_key(|child| (key(child.text), child.text));
        }
        self.speller.container(node, children, &removed, out);
    }

    /// The new value of a node that holds a document, unless it stays as it is.
    fn content(&mut self, host: Node<'t>) -> Option<Vec<u8>> {
        let Some(document) = host.nested() else {
            self.note_unparsed(host);
            return None;
        };
        let was_exact = self.is_exact;
        // A file counts byte for byte, and so does a page, whose white space may show.
        // So does what is signed, or is bytes to its service.
        self.is_exact |= matches!(document.outline.notation, Notation::Html | Notation::Table)
            || matches!(document.packing, Some(Packing::Hex | Packing::EventFrame))
            || host.is_file();
        let changed = self.counts.changed;
        let mut edits = self.top_level_edits(host);
        let is_unchanged = self.is_exact && self.counts.changed == changed;
        self.is_exact = was_exact;
        if is_unchanged || edits.is_empty() {
            self.speller.take_boundary();
            return None;
        }
        document.settle(&mut edits);
        let text = edit::apply(document.text.get(), edits);
        match document.packing {
            Some(packing) => packing.pack(&text, &host.value()),
            None => Some(text),
        }
    }

    fn top_level_edits(&mut self, host: Node<'t>) -> Vec<Edit> {
        let whole = self.speller.whole_document(host);
        let mut edits = Vec::new();
        for node in host.children() {
            let is_free = matches!(
                node.kind(),
                NodeKind::Text | NodeKind::Bytes | NodeKind::Opaque
            );
            match node.document.outline.notation {
                _ if whole.is_some_and(|whole| whole != node) => {}
                Notation::Xml if is_free => {}
                Notation::Other | Notation::Html | Notation::Json if is_free => {
                    if let Some(text) = self.content(node) {
                        let text = node.data.quoting.encode(&text);
                        edits.push(Edit {
                            span: node.data.span.range(),
                            text,
                        });
                    }
                }
                notation => {
                    let mut text = Vec::new();
                    if !self.field(node, &mut text) && notation == Notation::Json {
                        text = b"null".to_vec();
                    }
                    let span = match whole {
                        Some(_) => 0..node.document.text.get().len(),
                        None => node.extent(),
                    };
                    edits.push(Edit { span, text });
                }
            }
        }
        edits
    }

    fn note_unparsed(&mut self, leaf: Node<'t>) {
        // Several model APIs end their event streams with this word.
        if !matches!(leaf.raw().trim_ascii(), b"" | b"[DONE]") {
            self.counts.unparsed += 1;
            self.has_unparsed |= self.path.is_empty();
        }
    }
}
