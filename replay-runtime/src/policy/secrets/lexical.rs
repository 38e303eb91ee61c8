//! Named secrets inside a text that has no structure we parse: URLs, XML, connection strings, JSON in a string.

use std::ops::Range;

use super::names::{Verdict, judge};
use super::placeholder;
use super::values::looks_issued;
use crate::body::{run_end, run_start};

pub(super) struct Found {
    pub(super) name: Range<usize>,
    pub(super) value: Range<usize>,
    pub(super) is_in_url: bool,
}

pub(super) fn find(text: &[u8], found: &mut Vec<Found>) {
    let (mut at, length) = (2, text.len());
    while at < length {
        let one = match text[at] {
            b'=' | b':' if matches!(text[at..], [b':', b'/', b'/', ..] | [b':', b'\\', b'/', ..]) => {
                user_information(text, at)
            }
            b'=' | b':' => assignment(text, at),
            b'>' => element(text, at),
            _ => None,
        };
        at += 1;
        if let Some(one) = one {
            at = one.value.end;
            found.push(one);
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-')
}

/// Where a value that starts here ends. A backslash goes on only in an escape that a value may hold.
fn value_end(text: &[u8], mut at: usize, is_stop: impl Fn(u8) -> bool) -> usize {
    loop {
        at = run_end(text, at, |byte| {
            byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\'' | b'<' | b'>' | b'\\') && !is_stop(byte)
        });
        match text[at..] {
            [b'\\', b'/', ..] if !is_stop(b'/') => at += 2,
            [b'\\', b'u', b'0', b'0', b'2', b'b' | b'B', ..] | [b'\\', b'u', b'0', b'0', b'3', b'd' | b'D', ..] => {
                at += 6
            }
            _ => return at,
        }
    }
}

/// `scheme://user:password@host`
fn user_information(text: &[u8], colon: usize) -> Option<Found> {
    let start = run_end(text, colon + 1, |byte| byte == b'/' || byte == b'\\');
    let authority = &text[start..value_end(text, start, |byte| matches!(byte, b'/' | b'?' | b'#'))];
    let user = &authority[..authority.iter().rposition(|byte| *byte == b'@')?];
    let password = user.iter().position(|byte| *byte == b':').map(|at| at + 1).filter(|at| *at < user.len());
    // A user name alone is a secret only if it is a token.
    let offset = password.or((user.len() >= 20 && user.iter().any(u8::is_ascii_digit)).then_some(0))?;
    Some(Found { name: colon..colon, value: start + offset..start + user.len(), is_in_url: true })
}

/// `?name=value`, `name="value"`, `"name": "value"`, `name: value`
fn assignment(text: &[u8], sign: usize) -> Option<Found> {
    let is_quoting = |byte: u8| matches!(byte, b'"' | b'\'' | b'\\' | b' ');
    let name_end = run_start(text, sign, is_quoting);
    let mut name = run_start(text, name_end, is_name_byte)..name_end;
    let mut is_in_url = matches!(text[..name.start], [.., b'?' | b'&' | b'#'] | [.., b'&', b'a', b'm', b'p', b';']);
    match (&text[..name.start], &text[name.clone()]) {
        ([.., b'\\'], [b'u', b'0', b'0', b'2', b'6', ..]) => (name.start, is_in_url) = (name.start + 5, true),
        ([.., b'\\'], [b'n' | b'r' | b't', ..]) => name.start += 1,
        _ => {}
    }
    let is_bare = text[sign] == b'=' && name.end == sign;
    let is_in_url = is_bare && (is_in_url || name.start == 0);
    let verdict =
        if is_in_url && text[name.clone()] == *b"sig" { Verdict::Ambiguous } else { judge(&text[name.clone()]) };
    if verdict == Verdict::Harmless {
        return None;
    }
    let mut start = if is_in_url && name.start > 0 { sign + 1 } else { run_end(text, sign + 1, is_quoting) };
    let is_quoted = text[sign..start].iter().any(|byte| matches!(byte, b'"' | b'\''));
    start += [&b"Bearer "[..], b"Basic "]
        .iter()
        .find(|scheme| text[start..].starts_with(scheme))
        .map_or(0, |scheme| scheme.len());
    let end = value_end(text, start, |byte| {
        !is_quoted && matches!(byte, b'&' | b';' | b',' | b'#' | b'(' | b')' | b'{' | b'}' | b'[' | b']' | b'`')
    });
    // A sentence may end with the value.
    let end = if is_quoted { end } else { run_start(text, end, |byte| matches!(byte, b'.' | b':')).max(start) };
    let value = &text[start..end];
    let is_data = is_in_url || (is_quoted && name.end < sign && text[name.end] != b' ');
    // Prose and source code assign words and expressions to these names too.
    let is_literal = value.iter().any(u8::is_ascii_digit) && looks_issued(value) && text.get(end) != Some(&b'(');
    let is_secret = match verdict {
        Verdict::Secret if is_data => text.get(end) != Some(&b' ') || is_in_url || is_literal,
        _ if is_data => looks_issued(value),
        Verdict::Secret => is_literal || (is_bare && text[..name.start].ends_with(b";")),
        _ => is_literal && value.len() >= 20,
    };
    (!value.is_empty() && (is_secret || placeholder::is_plain(value))).then_some(Found {
        name,
        value: start..end,
        is_in_url,
    })
}

/// `<prefix:Name attribute="…">value</prefix:Name>`
fn element(text: &[u8], bracket: usize) -> Option<Found> {
    let opening = run_start(text, bracket, |byte| byte != b'<' && byte != b'>');
    let name_end = run_end(text, opening, |byte| byte == b':' || is_name_byte(byte));
    let name = run_start(text, name_end, is_name_byte)..name_end;
    let verdict = judge(&text[name.clone()]);
    if verdict == Verdict::Harmless || text[bracket - 1] == b'/' {
        return None;
    }
    let value = bracket + 1..run_end(text, bracket + 1, |byte| byte != b'<' && byte != b'>');
    let content = text[value.clone()].trim_ascii();
    let is_leaf =
        text[..opening].ends_with(b"<") && matches!(text[value.end..], [b'<', b'/' | b'\\', ..]) && !content.is_empty();
    (is_leaf && (verdict == Verdict::Secret || looks_issued(content))).then_some(Found {
        name,
        value,
        is_in_url: false,
    })
}
