//! Named secrets inside a text that has no structure we parse: URLs, XML, connection strings, JSON in a string.

use std::ops::Range;

use super::names::{Naming, judge};
use super::placeholder;
use super::values::{is_literal, looks_issued, scheme_length};
use crate::settings::selector::Selectors;
use crate::syntax::{find as find_text, run_end, run_start};

/// How far to look for the end of a CDATA section. A private key fits.
const LONGEST_DATA: usize = 8192;

pub(super) struct Found {
    pub(super) name: Range<usize>,
    pub(super) value: Range<usize>,
    pub(super) is_in_url: bool,
}

/// What the caller knows besides the usual names.
#[derive(Clone, Copy)]
pub(super) struct Hints<'a> {
    pub(super) redact: &'a Selectors,
    /// The text is a body of JSON that does not parse, so a selector's path can't be followed.
    pub(super) is_broken_json: bool,
    pub(super) takes_any_value: bool,
}

impl Hints<'_> {
    pub(super) fn judge(&self, name: &[u8]) -> Naming {
        match self.redact.reach_bodies() && self.redact.ends_in(name, !self.is_broken_json) {
            true => Naming::Secret,
            false => judge(name),
        }
    }
}

pub(super) fn find(text: &[u8], hints: Hints<'_>, found: &mut Vec<Found>) {
    let (mut at, length) = (2, text.len());
    while at < length {
        let one = match text[at] {
            b'=' | b':'
                if matches!(text[at..], [b':', b'/', b'/', ..] | [b':', b'\\', b'/', ..]) =>
            {
                user_information(text, at)
            }
            b'=' | b':' => assignment(text, at, hints),
            b'>' => element(text, at, hints),
            _ => None,
        };
        at += 1;
        if let Some(one) = one {
            at = one.value.end;
            found.push(one);
        }
    }
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-')
}

/// Where a value that starts here ends. A backslash goes on only in an escape that a value may hold.
pub(super) fn value_end(text: &[u8], mut at: usize, is_stop: impl Fn(u8) -> bool) -> usize {
    loop {
        at = run_end(text, at, |byte| {
            byte.is_ascii_graphic()
                && !matches!(byte, b'"' | b'\'' | b'<' | b'>' | b'\\')
                && !is_stop(byte)
        });
        match text[at..] {
            [b'\\', b'/', ..] if !is_stop(b'/') => at += 2,
            [b'\\', b'u', b'0', b'0', b'2', b'b' | b'B', ..]
            | [b'\\', b'u', b'0', b'0', b'3', b'd' | b'D', ..] => at += 6,
            _ => return at,
        }
    }
}

/// `scheme://user:password@host`
fn user_information(text: &[u8], colon: usize) -> Option<Found> {
    let start = run_end(text, colon + 1, |byte| byte == b'/' || byte == b'\\');
    let authority = &text[start..value_end(text, start, |byte| matches!(byte, b'/' | b'?' | b'#'))];
    let user = &authority[..authority.iter().rposition(|byte| *byte == b'@')?];
    // A container image's tag and digest.
    if authority[user.len()..].starts_with(b"@sha256:") {
        return None;
    }
    let password = user
        .iter()
        .position(|byte| *byte == b':')
        .map(|at| at + 1)
        .filter(|at| *at < user.len());
    // A user name alone is a secret only if it is a token.
    let offset =
        password.or((user.len() >= 20 && user.iter().any(u8::is_ascii_digit)).then_some(0))?;
    Some(Found {
        name: colon..colon,
        value: start + offset..start + user.len(),
        is_in_url: true,
    })
}

/// `<prefix:Name attribute="…">value</prefix:Name>`
fn element(text: &[u8], bracket: usize, hints: Hints<'_>) -> Option<Found> {
    let opening = run_start(text, bracket, |byte| byte != b'<' && byte != b'>');
    let name_end = run_end(text, opening, |byte| byte == b':' || is_name_byte(byte));
    let name = run_start(text, name_end, is_name_byte)..name_end;
    let verdict = hints.judge(&text[name.clone()]);
    if verdict == Naming::Harmless || text[bracket - 1] == b'/' {
        return None;
    }
    let (value, end) = match text[bracket + 1..].strip_prefix(b"<![CDATA[") {
        Some(data) => {
            let (start, length) = (
                text.len() - data.len(),
                find_text(&data[..data.len().min(LONGEST_DATA)], b"]]>")?,
            );
            (start..start + length, start + length + "]]>".len())
        }
        None => {
            let end = run_end(text, bracket + 1, |byte| byte != b'<' && byte != b'>');
            (bracket + 1..end, end)
        }
    };
    let content = text[value.clone()].trim_ascii();
    let is_leaf = text[..opening].ends_with(b"<")
        && matches!(text[end..], [b'<', b'/' | b'\\', ..])
        && !content.is_empty();
    (is_leaf && (verdict == Naming::Secret || looks_issued(content))).then_some(Found {
        name,
        value,
        is_in_url: false,
    })
}

/// A longer run with no quotes is no credential. The limit also keeps the search linear.
const LONGEST_BARE: usize = 4096;

/// `?name=value`, `name="value"`, `"name": "value"`, `name: value`
fn assignment(text: &[u8], sign: usize, hints: Hints<'_>) -> Option<Found> {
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
        Naming::Ambiguous
    } else {
        hints.judge(&text[name.clone()])
    };
    if verdict == Naming::Harmless {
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
        Naming::Secret if is_data => true,
        _ if is_data => looks_issued(value),
        Naming::Secret => {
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

/// What appears between quotes that open at `opening`, and where they close. In a string, each has backslashes before it.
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
