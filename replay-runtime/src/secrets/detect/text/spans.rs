//! Where a value starts and ends in free text. Format 1's keys depend on these answers.

use std::ops::Range;

use crate::syntax::{run_end, run_start};

/// A longer run with no quotes is no credential. The limit also keeps the search linear.
const LONGEST_BARE: usize = 4096;

/// Whether a name ends with this, in any letter case.
pub(crate) fn ends_with(name: &[u8], ending: &str) -> bool {
    name.len() >= ending.len()
        && name[name.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
}

/// How much of the start of a credential only says what kind it is.
pub(crate) fn scheme_length(name: &[u8], value: &[u8]) -> usize {
    let schemes = ["Bearer ", "Basic ", "Token ", "Bot "];
    let start = |scheme: &str| value.get(..scheme.len()).unwrap_or_default();
    let present = schemes.iter().find(|own| ends_with(start(own), own));
    let fits = |own: &&&str| **own == "Bearer " || ends_with(name, "authorization");
    present.filter(fits).map_or(0, |scheme| scheme.len())
}

/// The span of the credentials in an `Authorization` header, after a scheme of any name.
pub(crate) fn after_scheme(header: &[u8]) -> Range<usize> {
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    let end = run_end(header, 0, is_name);
    if end <= 20 && header.get(end) == Some(&b' ') {
        run_end(header, end, |byte| byte == b' ')..header.len()
    } else {
        0..header.len()
    }
}

/// Where a value that starts here ends. Only an escape that a value may hold is passed over.
pub(crate) fn value_end(text: &[u8], mut at: usize, is_stop: impl Fn(u8) -> bool) -> usize {
    loop {
        at = run_end(text, at, |byte| {
            byte.is_ascii_graphic()
                && !matches!(byte, b'"' | b'\'' | b'<' | b'>' | b'\\')
                && !is_stop(byte)
        });
        match text[at..] {
            [b'\\', b'/', ..] if !is_stop(b'/') => at += 2,
            _ if is_escaped_sign(&text[at..]) => at += 6,
            _ => return at,
        }
    }
}

/// Whether a text starts with the `+` or the `=` of base64, as some JSON writers escape them.
fn is_escaped_sign(text: &[u8]) -> bool {
    let code = text.strip_prefix(b"\\u00").and_then(|rest| rest.get(..2));
    matches!(code, Some(b"2b" | b"2B" | b"3d" | b"3D"))
}

/// What is between the quotes that open at `opening`, and where they close. Inside a string, each
/// quote has backslashes before it.
pub(crate) fn quoted(text: &[u8], opening: usize) -> Option<(Range<usize>, usize)> {
    let first_quote = run_end(text, opening, |byte| byte == b'\\');
    let quote = *text
        .get(first_quote)
        .filter(|byte| matches!(byte, b'"' | b'\''))?;
    let escapes = first_quote - opening;
    let start = first_quote + 1;
    let mut at = start;
    loop {
        at = run_end(text, at, |byte| byte != quote && byte != b'\n');
        let backslashes = at - run_start(text, at, |byte| byte == b'\\');
        if text.get(at) != Some(&quote) || backslashes < escapes {
            // The text was cut short, or this quote closed something else.
            let end = value_end(text, start, |_| false);
            return Some((start..if end == text.len() { end } else { start }, end));
        }
        if backslashes % (2 * escapes + 2) == escapes {
            return Some((start..at - escapes, at + 1));
        }
        at += 1;
    }
}

/// The end of a value with no quotes.
pub(crate) fn bare_end(text: &[u8], start: usize) -> usize {
    let window = &text[..text.len().min(start + LONGEST_BARE)];
    let end = value_end(window, start, |byte| b"&;,#(){}[]`".contains(&byte));
    // A sentence may end with the value.
    run_start(text, end, |byte| matches!(byte, b'.' | b':')).max(start)
}

/// The end of a value that takes the rest of its line, as in YAML, and is no expression.
pub(crate) fn setting_end(text: &[u8], start: usize) -> Option<usize> {
    let end = run_end(text, start, |byte| {
        byte.is_ascii_graphic() && !matches!(byte, b'(' | b'[' | b'=' | b'"')
    });
    let is_code = matches!(text[start..end], [] | [.., b',' | b';' | b'.' | b':']);
    (!is_code && ends_line(text, end)).then_some(end)
}

pub(crate) fn starts_line(text: &[u8], name: usize) -> bool {
    let indent = run_start(text, name, |byte| matches!(byte, b' ' | b'\t' | b'-'));
    matches!(text[..indent], [] | [.., b'\n']) || text[..indent].ends_with(b"export")
}

/// The end of the text counts only if the text has several lines.
pub(crate) fn ends_line(text: &[u8], at: usize) -> bool {
    match text[at..] {
        [] => text[at.saturating_sub(LONGEST_BARE)..].contains(&b'\n'),
        [next, ..] => matches!(next, b'\r' | b'\n'),
    }
}

/// The segments of a target before its query. One that ends in `.json` also counts without that.
pub(crate) fn path_segments(path: &[u8]) -> Vec<Range<usize>> {
    let mut segments = Vec::new();
    let mut start = 0;
    while start < path.len() {
        let end = run_end(path, start, |byte| !matches!(byte, b'/' | b'?' | b' '));
        segments.push(start..end);
        if path[start..end].ends_with(b".json") {
            segments.push(start..end - ".json".len());
        }
        start = end + 1;
    }
    segments
}
