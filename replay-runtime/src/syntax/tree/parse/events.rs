//! Server-sent events. The data of each is a value. Lines such as `event:` and `id:` are not.

use std::ops::Range;

use crate::syntax::search::without_bom;
use crate::syntax::tree::builder::{ParseError, Slot, TreeBuilder};
use crate::syntax::tree::document::NodeKind;
use crate::syntax::tree::quoting::Quoting;

const OWN_FIELDS: [&[u8]; 4] = [b":", b"event:", b"id:", b"retry:"];

pub(super) fn parse(tree: &mut TreeBuilder<'_>) -> Result<(), ParseError> {
    let text = tree.text;
    let mut at = text.len() - without_bom(text).len();
    // From the start of the first line of this event's data to the end of the last.
    let mut data: Option<Range<usize>> = None;
    let mut is_stream = false;
    while at < text.len() {
        let end =
            memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
        let line = &text[at..end];
        if let Some(content) = line.strip_prefix(b"data:") {
            let start = end - content.trim_ascii_start().len();
            data.get_or_insert(start..end).end = end;
            is_stream = true;
        } else if OWN_FIELDS.iter().any(|field| line.starts_with(field)) {
            is_stream = true;
        } else {
            add_data(tree, data.take());
            tree.free_text(at..end);
        }
        at = end
            + if text[end..].starts_with(b"\r\n") {
                2
            } else {
                1
            };
    }
    add_data(tree, data);
    // A service may answer with a JSON error under the stream's type.
    if is_stream {
        Ok(())
    } else {
        Err(ParseError::Malformed)
    }
}

fn add_data(tree: &mut TreeBuilder<'_>, data: Option<Range<usize>>) {
    if let Some(span) = data {
        tree.value(
            Slot::content(span.start),
            NodeKind::Text,
            Quoting::EventData,
            span,
        );
    }
}
