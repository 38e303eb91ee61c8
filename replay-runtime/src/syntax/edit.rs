//! Replacing spans of a text and leaving every other byte alone.

use std::ops::Range;

use bytes::Bytes;

use super::search::find;

/// A span of a text, and what takes its place.
#[derive(Clone)]
pub(crate) struct Edit {
    pub(crate) span: Range<usize>,
    pub(crate) text: Vec<u8>,
}

impl Edit {
    pub(crate) fn new(span: Range<usize>, text: impl AsRef<[u8]>) -> Self {
        Self {
            span,
            text: text.as_ref().to_vec(),
        }
    }
}

pub(crate) fn apply(text: &[u8], edits: Vec<Edit>) -> Vec<u8> {
    apply_moving(text, edits, &mut [])
}

/// Edits `joined`, the concatenation of `chunks`. A replacement goes to the chunk where its span
/// began.
pub(crate) fn apply_to_chunks(chunks: &[Bytes], joined: &[u8], edits: Vec<Edit>) -> Vec<Bytes> {
    let mut ends = Vec::with_capacity(chunks.len());
    let mut end = 0;
    for chunk in chunks {
        end += chunk.len();
        ends.push(end);
    }
    let edited = Bytes::from(apply_moving(joined, edits, &mut ends));
    let mut pieces = Vec::with_capacity(chunks.len());
    let mut start = 0;
    for end in ends {
        pieces.push(edited.slice(start..end));
        start = end;
    }
    pieces
}

/// Of edits that overlap, the first and longest wins. `marks` are ascending offsets that move with
/// the text.
fn apply_moving(text: &[u8], mut edits: Vec<Edit>, marks: &mut [usize]) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
    edits.push(Edit::new(text.len()..text.len(), ""));
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    let mut marks = marks.iter_mut().peekable();
    for edit in edits {
        if edit.span.start < copied {
            continue;
        }
        while let Some(mark) = marks.next_if(|mark| **mark <= edit.span.start) {
            *mark = out.len() + mark.saturating_sub(copied);
        }
        out.extend_from_slice(&text[copied..edit.span.start]);
        out.extend_from_slice(&edit.text);
        copied = edit.span.end;
    }
    out
}

pub(crate) fn replace_all(text: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let starts = memchr::memmem::find_iter(text, from);
    apply(
        text,
        starts
            .map(|start| Edit::new(start..start + from.len(), to))
            .collect(),
    )
}

/// An edit for each place where `from` appears and no host name or port goes on.
pub(crate) fn replace_address(text: &[u8], from: &[u8], to: &[u8], edits: &mut Vec<Edit>) {
    let mut at = 0;
    while let Some(offset) = find(&text[at..], from) {
        let start = at + offset;
        at = start + from.len();
        let goes_on = match text[at..] {
            [b'.' | b'-', next, ..] => {
                next.is_ascii_alphanumeric() && !from.last().is_some_and(u8::is_ascii_digit)
            }
            [b':', next, ..] => next.is_ascii_digit(),
            [next, ..] => next.is_ascii_alphanumeric(),
            [] => false,
        };
        if !goes_on {
            edits.push(Edit::new(start..at, to));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_overlapping_edits_the_first_and_longest_wins() {
        let edits = vec![
            Edit::new(2..5, "z"),
            Edit::new(1..2, "y"),
            Edit::new(1..3, "X"),
        ];
        assert_eq!(apply(b"abcdef", edits), b"aXdef");
    }

    #[test]
    fn a_replacement_goes_to_the_chunk_where_it_began() {
        let chunks = ["ab", "cd", "ef"].map(Bytes::from);
        let edited = apply_to_chunks(&chunks, b"abcdef", vec![Edit::new(1..5, "XY")]);
        assert_eq!(edited, ["aXY", "", "f"]);
    }

    #[test]
    fn an_address_is_not_replaced_inside_a_longer_one() {
        let text = b"a.test/ a.test.org a.test:80 a.tests a.test.";
        let mut edits = Vec::new();
        replace_address(text, b"a.test", b"B", &mut edits);
        assert_eq!(apply(text, edits), b"B/ a.test.org a.test:80 a.tests B.");
    }
}
