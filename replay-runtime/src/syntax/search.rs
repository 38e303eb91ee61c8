//! Searching in bytes. The loops are plain, since tests run unoptimised, where each iterator
//! adapter is a call for every byte.

use std::io::BufRead;

/// Below this length, setting up `memmem` costs more than the search.
const LONG_TEXT: usize = 4096;

/// The first place where `needle` appears in `text`.
pub(crate) fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    if text.len() > LONG_TEXT {
        return find_in_long_text(text, needle);
    }
    let first = *needle.first()?;
    let mut at = 0;
    while at + needle.len() <= text.len() {
        at += length_before(&text[at..], first);
        if text[at..].starts_with(needle) {
            return Some(at);
        }
        at += 1;
    }
    None
}

/// Skips from one first byte of `needle` to the next while those are rare. Unoptimised, `memmem`
/// took a third of the time of recording a large download.
fn find_in_long_text(text: &[u8], needle: &[u8]) -> Option<usize> {
    const RARE: usize = 64;
    let first = *needle.first()?;
    let mut at = 0;
    let mut tries = 0;
    while at < text.len() && tries * RARE <= at + LONG_TEXT {
        at += length_before(&text[at..], first);
        if text[at..].starts_with(needle) {
            return Some(at);
        }
        at += 1;
        tries += 1;
    }
    Some(at + memchr::memmem::find(text.get(at..)?, needle)?)
}

/// How many bytes come before the first `stop`. `BufRead` has the standard library's search, which
/// is optimised in every build.
pub(crate) fn length_before(text: &[u8], stop: u8) -> usize {
    let passed = (&*text).skip_until(stop).unwrap_or(0);
    passed - usize::from(passed > 0 && text[passed - 1] == stop)
}

/// Where the run of bytes that pass `test`, from `start` on, ends.
pub(crate) fn run_end(text: &[u8], start: usize, test: impl Fn(u8) -> bool) -> usize {
    let length = text.len();
    let mut at = start;
    while at < length && test(text[at]) {
        at += 1;
    }
    at
}

/// Where the run of bytes that pass `test`, up to `end`, starts.
pub(crate) fn run_start(text: &[u8], end: usize, test: impl Fn(u8) -> bool) -> usize {
    let mut at = end;
    while at > 0 && test(text[at - 1]) {
        at -= 1;
    }
    at
}

/// How many bytes `a` and `b` share at their start.
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let length = a.len().min(b.len());
    let mut at = 0;
    while at < length && a[at] == b[at] {
        at += 1;
    }
    at
}

/// Whether bytes are UTF-8, with none of the control characters that no text uses.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok() && !(0..b'\t').any(|control| bytes.contains(&control))
}

pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    match text {
        [0xef, 0xbb, 0xbf, rest @ ..] => rest,
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_texts_are_searched_alike() {
        for padding in [0, 3, LONG_TEXT - 4, LONG_TEXT, 2 * LONG_TEXT] {
            let text = format!("{}aab-ab", "a".repeat(padding));
            assert_eq!(find(text.as_bytes(), b"ab"), Some(padding + 1));
            assert_eq!(find(text.as_bytes(), b"abc"), None);
            assert_eq!(find(text.as_bytes(), b"-a"), Some(padding + 3));
            assert_eq!(find(text.as_bytes(), b"b!"), None);
        }
    }

    #[test]
    fn a_run_stops_at_either_end_of_the_text() {
        let is_digit = |byte: u8| byte.is_ascii_digit();
        assert_eq!(run_end(b"12a34", 0, is_digit), 2);
        assert_eq!(run_end(b"12a34", 3, is_digit), 5);
        assert_eq!(run_start(b"12a34", 5, is_digit), 3);
        assert_eq!(run_start(b"12a34", 2, is_digit), 0);
    }
}
