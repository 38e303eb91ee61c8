//! A value assigned to a secret's name in free text. Data is told from prose and source code by what stands around it.

use std::ops::Range;

use super::lexical::{Found, Hints, is_name_byte, value_end};
use super::names::Verdict;
use super::placeholder;
use super::values::{is_literal, looks_issued, scheme_length};
use crate::syntax::{run_end, run_start};

/// A longer run with no quotes is no credential. The limit also keeps the search linear.
const LONGEST_BARE: usize = 4096;

/// `?name=value`, `name="value"`, `"name": "value"`, `name: value`
pub(super) fn assignment(text: &[u8], sign: usize, hints: Hints<'_>) -> Option<Found> {
    let name_end = run_start(text, sign, |byte| {
        matches!(byte, b'"' | b'\'' | b'\\' | b' ')
    });
    let mut name = run_start(text, name_end, is_name_byte)..name_end;
    let mut is_in_url = matches!(
        text[..name.start],
        [.., b'?' | b'&' | b'#'] | [.., b'&', b'a', b'm', b'p', b';']
    );
    match (&text[..name.start], &text[name.clone()]) {
        ([.., b'\\'], [b'u', b'0', b'0', b'2', b'6', ..]) => {
            (name.start, is_in_url) = (name.start + 5, true)
        }
        ([.., b'\\'], [b'n' | b'r' | b't', ..]) => name.start += 1,
        _ => {}
    }
    let is_bare = text[sign] == b'=' && name.end == sign;
    let is_in_url = is_bare && (is_in_url || name.start == 0);
    let verdict = if is_in_url && text[name.clone()] == *b"sig" {
        Verdict::Ambiguous
    } else {
        hints.judge(&text[name.clone()])
    };
    if verdict == Verdict::Harmless {
        return None;
    }
    let is_parameter = is_in_url && name.start > 0;
    let opening = if is_parameter {
        sign + 1
    } else {
        run_end(text, sign + 1, |byte| byte == b' ')
    };
    let quoted = if is_parameter {
        None
    } else {
        quoted(text, opening)
    };
    let is_quoted = quoted.is_some();
    let is_own_line = !is_parameter && starts_line(text, name.start);
    let (mut span, after) = quoted.unwrap_or_else(|| {
        let start = opening + scheme_length(&text[name.clone()], &text[opening..]);
        let end = is_own_line
            .then(|| setting_end(text, start))
            .flatten()
            .unwrap_or_else(|| bare_end(text, start));
        (start..end, end)
    });
    span.start += scheme_length(&text[name.clone()], &text[span.clone()]);
    let value = &text[span.clone()];

    let is_setting = is_own_line && ends_line(text, after);
    let is_member = name.end < sign && text[name.end] != b' ';
    let is_data = is_in_url
        || (is_quoted && (is_member || is_setting || takes_arguments(text, sign, opening)));
    // Prose and source code assign words and expressions to these names too.
    let is_literal = is_literal(value) && text.get(after) != Some(&b'(');
    let is_secret = match verdict {
        _ if hints.takes_any_value => true,
        Verdict::Secret if is_data => true,
        _ if is_data => looks_issued(value),
        Verdict::Secret => {
            let is_phrase =
                || looks_issued(value) && !value.iter().any(|byte| b"._([{$<".contains(byte));
            is_literal
                || (is_setting && is_phrase())
                || (is_bare && matches!(text[..name.start], [.., b';'] | [.., b';', b' ']))
        }
        _ => is_literal && value.len() >= 20,
    };
    (!value.is_empty() && (is_secret || placeholder::is_plain(value))).then_some(Found {
        name,
        value: span,
        is_in_url,
    })
}

/// What stands between quotes that open at `opening`, and where they close. In a string, each has backslashes before it.
fn quoted(text: &[u8], opening: usize) -> Option<(Range<usize>, usize)> {
    let start = run_end(text, opening, |byte| byte == b'\\') + 1;
    let (quote, escapes) = (
        *text
            .get(start - 1)
            .filter(|byte| matches!(byte, b'"' | b'\''))?,
        start - 1 - opening,
    );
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

fn bare_end(text: &[u8], start: usize) -> usize {
    let end = value_end(
        &text[..text.len().min(start + LONGEST_BARE)],
        start,
        |byte| b"&;,#(){}[]`".contains(&byte),
    );
    // A sentence may end with the value.
    run_start(text, end, |byte| matches!(byte, b'.' | b':')).max(start)
}

/// The end of a value that takes the rest of its line, as in YAML or a `.env` file, and is no expression.
fn setting_end(text: &[u8], start: usize) -> Option<usize> {
    let end = run_end(text, start, |byte| {
        byte.is_ascii_graphic() && !matches!(byte, b'(' | b'[' | b'=' | b'"')
    });
    let is_code = matches!(text[start..end], [] | [.., b',' | b';' | b'.' | b':']);
    (!is_code && ends_line(text, end)).then_some(end)
}

fn starts_line(text: &[u8], name: usize) -> bool {
    let indent = run_start(text, name, |byte| matches!(byte, b' ' | b'\t' | b'-'));
    matches!(text[..indent], [] | [.., b'\n']) || text[..indent].ends_with(b"export")
}

/// Only a real line end counts, so that source code inside a JSON string is left alone.
fn ends_line(text: &[u8], at: usize) -> bool {
    match text[at..] {
        [] => text[at.saturating_sub(LONGEST_BARE)..].contains(&b'\n'),
        [next, ..] => matches!(next, b'\r' | b'\n'),
    }
}

/// Whether this is an attribute in XML or an argument in GraphQL.
fn takes_arguments(text: &[u8], sign: usize, opening: usize) -> bool {
    let mut head = &text[..text.len().min(64)];
    while let [b'\\', b'n' | b'r' | b't', rest @ ..] | [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] =
        head
    {
        head = rest;
    }
    match text[sign] {
        b'=' => head.starts_with(b"<") && opening == sign + 1,
        _ => matches!(
            head.strip_prefix(b"mutation")
                .or(head.strip_prefix(b"query")),
            Some([b' ' | b'{' | b'(', ..])
        ),
    }
}
