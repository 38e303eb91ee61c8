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
        let line_break = if text[end..].starts_with(b"\r\n") {
            2
        } else {
            1
        };
        at = end + line_break;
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

#[cfg(test)]
mod tests {
    use crate::syntax::tree::tests::leaves;

    #[test]
    fn the_data_lines_of_one_event_are_one_document() {
        let body = ": hi\rid: 1\ndata: {\"a\":\r\ndata: 1}\r\n\r\ndata: [DONE]";
        assert_eq!(leaves("text/event-stream", body), ["$.a=1", "$=[DONE]"]);
    }

    #[test]
    fn an_error_under_the_type_of_a_stream_is_json() {
        assert_eq!(leaves("text/event-stream", r#"{"error":1}"#), ["$.error=1"]);
    }
}
