//! Named secrets inside a text that has no structure we parse: URLs, XML, connection strings, JSON in a string.

use std::ops::Range;

use super::assignment::assignment;
use super::names::{Verdict, judge};
use super::values::looks_issued;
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
    pub(super) fn judge(&self, name: &[u8]) -> Verdict {
        match self.redact.reach_bodies() && self.redact.ends_in(name, !self.is_broken_json) {
            true => Verdict::Secret,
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
    if verdict == Verdict::Harmless || text[bracket - 1] == b'/' {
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
    (is_leaf && (verdict == Verdict::Secret || looks_issued(content))).then_some(Found {
        name,
        value,
        is_in_url: false,
    })
}
