//! Carrying patches outward, through each document's lengths, packing and escapes.

use std::collections::BTreeMap;

use super::document::{Document, NodeId};
use super::node::{Node, Patch, PatchFrame};
use crate::exchange::{Error, ErrorKind};
use crate::syntax::edit::{self, Edit};

/// The edits that one document is due.
#[derive(Default)]
struct DocumentEdits {
    /// Of its text as it is written.
    written: Vec<Edit>,
    /// Of the decoded value of each node, by the node's index.
    decoded: BTreeMap<usize, Vec<Edit>>,
}

/// The edits of the outermost text that carry out `patches`.
pub(super) fn resolve(documents: &[Document<'_>], patches: Vec<Patch>) -> Result<Vec<Edit>, Error> {
    let is_possible = |patch: &Patch| match patch.frame {
        PatchFrame::WholeValue => Node::new(documents, patch.node).is_replaceable(),
        _ => Node::new(documents, patch.node).is_editable(),
    };
    if !patches.iter().all(is_possible) {
        return Err(not_editable());
    }
    carry_outward(documents, patches)
}

/// Like [`resolve`], for patches that are known to break nothing.
pub(super) fn carry_outward(
    documents: &[Document<'_>],
    patches: Vec<Patch>,
) -> Result<Vec<Edit>, Error> {
    let mut due = BTreeMap::<usize, DocumentEdits>::new();
    for Patch { node, edit, frame } in patches {
        let edits = due.entry(node.document).or_default();
        match frame {
            PatchFrame::WholeValue | PatchFrame::DecodedValue => {
                edits.decoded.entry(node.index).or_default().push(edit)
            }
            PatchFrame::Document => edits.written.push(edit),
        }
    }
    // A document comes after the one that holds it, so the last has nothing more to wait for.
    while let Some((index, edits)) = due.pop_last() {
        let document = &documents[index];
        let mut edits = written_edits(documents, index, edits);
        let Some(host) = document.host else {
            return Ok(edits);
        };
        if !document.pieces.is_empty() {
            for (piece, edit) in edits
                .into_iter()
                .flat_map(|edit| cut(&document.pieces, edit))
            {
                let outer = due.entry(piece.document).or_default();
                // It wins over an edit of the piece alone, which has seen only a part of the value.
                outer
                    .decoded
                    .entry(piece.index)
                    .or_default()
                    .insert(0, edit);
            }
            continue;
        }
        if let Some(packing) = document.packing {
            let (host, text) = (
                Node::new(documents, host),
                edit::apply(document.text.get(), edits),
            );
            let packed = packing
                .pack(&text, &host.value())
                .ok_or_else(not_editable)?;
            edits = vec![host.replace(&packed).edit];
        }
        let outer = due.entry(host.document).or_default();
        outer.decoded.entry(host.index).or_default().extend(edits);
    }
    Ok(Vec::new())
}

/// The edits of the pieces that an edit of their joined text covers. The first gets its new text.
fn cut(pieces: &[(NodeId, usize)], Edit { span, mut text }: Edit) -> Vec<(NodeId, Edit)> {
    let first = pieces
        .partition_point(|(_, end)| *end <= span.start)
        .min(pieces.len() - 1);
    let mut start = first.checked_sub(1).map_or(0, |before| pieces[before].1);
    let mut edits = Vec::new();
    for (piece, end) in &pieces[first..] {
        let own = span.start.max(start) - start..span.end.min(*end) - start;
        edits.push((*piece, Edit::new(own, std::mem::take(&mut text))));
        if span.end <= *end {
            break;
        }
        start = *end;
    }
    edits
}

fn written_edits(documents: &[Document<'_>], document: usize, edits: DocumentEdits) -> Vec<Edit> {
    let mut written = edits.written;
    for (index, decoded) in edits.decoded {
        let node = Node::new(documents, NodeId { document, index });
        let start = node.data.span.start as usize;
        for Edit { span, text } in node.data.quoting.lift(node.raw(), decoded) {
            let span = start + span.start..start + span.end;
            written.push(Edit { span, text });
        }
    }
    documents[document].settle(&mut written);
    written
}

fn not_editable() -> Error {
    Error::new(
        ErrorKind::Uninspectable,
        "a value must be replaced inside binary data, and that would break its framing. Take it \
         out with a `normalize` or `filter` closure.",
    )
}
