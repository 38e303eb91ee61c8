//! Cutting a long text into batches, so that what is made from each need not be in memory at once.

use std::iter;
use std::ops::Range;

use super::search::{find, length_before};

/// A batch ends at the first fitting place after this many bytes.
const BATCH: usize = 1 << 18;
/// How much of the text before it a window repeats. Nothing that is sought spans more.
const OVERLAP: usize = 1 << 15;

/// The parts of a sequence of JSON objects, whose tree of fields would take many times its size.
/// Any other text is one part.
pub(crate) fn of_documents(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let may_be_sequence = text.starts_with(b"{");
    cut(text, move |rest| {
        // No document holds these bytes, since a string has no line end.
        let boundary = may_be_sequence.then(|| find(rest, b"}\n{")).flatten()?;
        Some(boundary + "}\n".len())
    })
}

/// Runs of whole lines that cover a text, and overlap.
pub(super) fn windows(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let after_line = |rest: &[u8]| rest.len().min(length_before(rest, b'\n') + 1);
    cut(text, move |rest| Some(after_line(rest))).map(move |batch| {
        let start = match batch.start.checked_sub(OVERLAP) {
            Some(earliest) => earliest + after_line(&text[earliest..]),
            None => 0,
        };
        start..batch.end
    })
}

/// `next_end` gives how far into the rest of the text a batch may end. There is always one batch.
fn cut(
    text: &[u8],
    next_end: impl Fn(&[u8]) -> Option<usize>,
) -> impl Iterator<Item = Range<usize>> {
    let batch_from = move |start: usize| {
        let rest = text.get(start + BATCH..);
        let length = rest.and_then(&next_end).map(|more| BATCH + more);
        start..length.map_or(text.len(), |length| start + length)
    };
    iter::successors(Some(batch_from(0)), move |last| {
        (last.end < text.len()).then(|| batch_from(last.end))
    })
}

/// Whether a text is too short to be cut.
pub(crate) fn is_short(text: &[u8]) -> bool {
    text.len() <= BATCH
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_whole_documents_and_windows_are_whole_lines_that_overlap() {
        let text = "{\"a\":\n[{},\n{}]}\n".repeat(BATCH / 5);
        let batches: Vec<_> = of_documents(text.as_bytes()).collect();
        assert!(batches.len() > 2);
        assert!(
            batches
                .iter()
                .all(|batch| text[batch.clone()].starts_with("{\"a"))
        );
        assert!(batches.into_iter().flatten().eq(0..text.len()));

        let windows: Vec<_> = windows(text.as_bytes()).collect();
        assert_eq!(windows.last().unwrap().end, text.len());
        for pair in windows.windows(2) {
            assert!(text[..pair[0].end].ends_with('\n') && text[..pair[1].start].ends_with('\n'));
            assert!(pair[1].start + OVERLAP / 2 < pair[0].end);
        }
    }
}
