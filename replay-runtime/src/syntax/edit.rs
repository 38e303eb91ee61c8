//! Replacing spans of a text and leaving every other byte alone.

use std::ops::Range;

use bytes::Bytes;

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

/// Edits `joined`, the concatenation of `chunks`. A replacement goes to the chunk where its span began.
pub(crate) fn apply_to_chunks(chunks: &[Bytes], joined: &[u8], edits: Vec<Edit>) -> Vec<Bytes> {
    let mut end = 0;
    let mut ends: Vec<usize> = chunks
        .iter()
        .map(|chunk| (end += chunk.len(), end).1)
        .collect();
    let mut rest = Bytes::from(apply_moving(joined, edits, &mut ends));
    let mut taken = 0;
    ends.into_iter()
        .map(|end| rest.split_to(end - std::mem::replace(&mut taken, end)))
        .collect()
}

/// Of edits that overlap, the first and longest wins. `marks` are ascending offsets that move with the text.
fn apply_moving(text: &[u8], mut edits: Vec<Edit>, marks: &mut [usize]) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.span.start, std::cmp::Reverse(edit.span.end)));
    edits.push(Edit::new(text.len()..text.len(), ""));
    let (mut out, mut copied, mut marks) = (
        Vec::with_capacity(text.len()),
        0,
        marks.iter_mut().peekable(),
    );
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

/// An edit for each place where `from` stands and no host name or port goes on.
pub(crate) fn replace_address(text: &[u8], from: &[u8], to: &[u8], edits: &mut Vec<Edit>) {
    let mut at = 0;
    while let Some(offset) = super::find(&text[at..], from) {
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
