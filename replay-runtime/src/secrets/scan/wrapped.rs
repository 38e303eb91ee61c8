//! Text inside base64, such as a file from a repository or a cluster's secret.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::syntax::{run_end, run_start};

/// How many characters tell text from an image, a hash or a word.
const SAMPLE: usize = 16;

fn is_base64(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'+' | b'/')
}

/// If the word at `run` ends in base64 of a text: its span, further lines included, and the text.
pub(crate) fn decode(text: &[u8], run: Range<usize>) -> Option<(Range<usize>, Vec<u8>)> {
    let mut end = run_start(text, run.end, |byte| byte == b'=');
    let start = run_start(text, end, is_base64);
    if end - start <= SAMPLE || !starts_with_text(&text[start..start + SAMPLE]) {
        return None;
    }
    let mut digits = text[start..end].to_vec();
    while let [b'\n', next @ ..] | [b'\r', b'\n', next @ ..] = &text[end..] {
        let line = &next[..run_end(next, 0, is_base64)];
        digits.extend_from_slice(line);
        end = text.len() - next.len() + line.len();
    }
    // Zero bits fill the last group, so that neither padding nor a cut matters.
    digits.resize(digits.len().next_multiple_of(4), b'A');
    Some((start..end, STANDARD_NO_PAD.decode(digits).ok()?))
}

fn starts_with_text(sample: &[u8]) -> bool {
    // No other character can start an ASCII byte.
    let can_be_ascii = |digit: u8| matches!(digit, b'C'..=b'Z' | b'a'..=b'f');
    can_be_ascii(sample[0])
        && can_be_ascii(sample[4])
        && can_be_ascii(sample[8])
        && STANDARD_NO_PAD.decode(sample).is_ok_and(|bytes| {
            bytes
                .iter()
                .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        })
}
