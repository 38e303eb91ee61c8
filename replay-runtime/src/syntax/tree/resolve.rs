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
        if let Some(packing) = document.packing {
            let text = edit::apply(document.text.get(), edits);
            let packed = packing.pack(&text).ok_or_else(not_editable)?;
            edits = vec![Node::new(documents, host).replace(&packed).edit];
        }
        let outer = due.entry(host.document).or_default();
        outer.decoded.entry(host.index).or_default().extend(edits);
    }
    Ok(Vec::new())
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
