//! Names with values in a text that has no structure we parse: prose, source code, settings, URLs.
//!
//! This file says where they are and how they are written. Its callers judge them. Format 1 is one
//! of those, so what it finds today it must always find.

use std::borrow::Cow;
use std::ops::Range;

use super::spans::{
    bare_end, ends_line, quoted, scheme_length, setting_end, starts_line, value_end,
};
use crate::syntax::{find, form, json, run_end, run_start};

/// How far to look for the end of a CDATA section. A private key fits.
const LONGEST_DATA: usize = 8192;

/// How a value is given to its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// `?name=value`
    Parameter,
    /// `scheme://user:value@host`
    UserInformation,
    /// `<name>value</name>`
    Element,
    /// `"name": "value"`, an attribute in XML, or an argument in GraphQL or of a command.
    Quoted,
    /// `name = "value"`, on a line of its own.
    QuotedLine,
    /// `name: value`, on a line of its own.
    Line,
    /// `host=db;name=value`
    ConnectionString,
    /// A few words after its name, where it stands out.
    Nearby,
    /// Anything else, as in a sentence or an expression.
    Prose,
}

/// A name and its value.
pub(crate) struct Assignment<'t> {
    pub(crate) name: &'t [u8],
    pub(crate) value: Range<usize>,
    pub(crate) notation: Notation,
    /// A parenthesis follows the value, as it does a function's name.
    pub(crate) is_call: bool,
}

impl<'t> Assignment<'t> {
    pub(super) fn new(name: &'t [u8], value: Range<usize>, notation: Notation) -> Self {
        Self {
            name,
            value,
            notation,
            is_call: false,
        }
    }

    pub(crate) fn is_in_url(&self) -> bool {
        [Notation::Parameter, Notation::UserInformation].contains(&self.notation)
    }

    /// Undoes the escapes of this notation in `written`, which is the value in `text`.
    pub(crate) fn decode<'w>(&self, text: &[u8], written: &'w [u8]) -> Cow<'w, [u8]> {
        if self.is_in_url() {
            form::decode(written)
        } else if text[..self.value.start].ends_with(b"\"") {
            Cow::Owned(json::unescape(written))
        } else {
            Cow::Borrowed(written)
        }
    }
}

/// Offers each assignment to a wanted name. If `take` takes it, it returns where the value ends.
pub(crate) fn scan<'t>(
    text: &'t [u8],
    is_wanted: &dyn Fn(&[u8]) -> bool,
    take: &mut dyn FnMut(Assignment<'t>) -> Option<usize>,
) {
    let length = text.len();
    let mut at = 2;
    while at < length {
        let found = match text[at] {
            b':' if matches!(text[at + 1..], [b'/' | b'\\', b'/', ..]) => {
                user_information(text, at)
            }
            b'=' | b':' => after_sign(text, at, is_wanted),
            b'>' => element(text, at, is_wanted),
            _ => {
                at += 1;
                continue;
            }
        };
        at = found.and_then(&mut *take).unwrap_or(at + 1);
    }
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-')
}

fn user_information(text: &[u8], colon: usize) -> Option<Assignment<'_>> {
    let start = run_end(text, colon + 1, |byte| byte == b'/' || byte == b'\\');
    let end = value_end(text, start, |byte| matches!(byte, b'/' | b'?' | b'#'));
    let authority = &text[start..end];
    let user = &authority[..authority.iter().rposition(|byte| *byte == b'@')?];
    // A container image's tag and digest.
    if authority[user.len()..].starts_with(b"@sha256:") {
        return None;
    }
    let offset = match user.iter().position(|byte| *byte == b':') {
        Some(colon) if colon + 1 < user.len() => colon + 1,
        // A user name alone counts only if it is a token.
        _ if user.len() >= 20 && user.iter().any(u8::is_ascii_digit) => 0,
        _ => return None,
    };
    let value = start + offset..start + user.len();
    Some(Assignment::new(
        b"password",
        value,
        Notation::UserInformation,
    ))
}

fn element<'t>(
    text: &'t [u8],
    bracket: usize,
    is_wanted: &dyn Fn(&[u8]) -> bool,
) -> Option<Assignment<'t>> {
    let opening = run_start(text, bracket, |byte| byte != b'<' && byte != b'>');
    let name_end = run_end(text, opening, |byte| byte == b':' || is_name_byte(byte));
    let name = &text[run_start(text, name_end, is_name_byte)..name_end];
    if !is_wanted(name) || text[bracket - 1] == b'/' {
        return None;
    }
    let (value, end) = match text[bracket + 1..].strip_prefix(b"<![CDATA[") {
        Some(data) => {
            let start = text.len() - data.len();
            let end = start + find(&data[..data.len().min(LONGEST_DATA)], b"]]>")?;
            (start..end, end + "]]>".len())
        }
        None => {
            let end = run_end(text, bracket + 1, |byte| byte != b'<' && byte != b'>');
            (bracket + 1..end, end)
        }
    };
    let is_leaf = text[..opening].ends_with(b"<")
        && matches!(text[end..], [b'<', b'/' | b'\\', ..])
        && !text[value.clone()].trim_ascii().is_empty();
    is_leaf.then_some(Assignment::new(name, value, Notation::Element))
}

fn after_sign<'t>(
    text: &'t [u8],
    sign: usize,
    is_wanted: &dyn Fn(&[u8]) -> bool,
) -> Option<Assignment<'t>> {
    let span = name_before(text, sign);
    let name = &text[span.clone()];
    if !is_wanted(name) {
        return None;
    }
    let before = &text[..span.start];
    let is_bare = text[sign] == b'=' && span.end == sign;
    let is_parameter = is_bare && ends_in_separator(before);
    let is_own_line = !is_parameter && starts_line(text, span.start);
    let opening = run_end(text, sign + 1, |byte| byte == b' ' && !is_parameter);
    let quotation = (!is_parameter).then(|| quoted(text, opening)).flatten();
    let is_quoted = quotation.is_some();
    let (mut value, after) = quotation.unwrap_or_else(|| {
        let start = opening + scheme_length(name, &text[opening..]);
        let line_end = is_own_line.then(|| setting_end(text, start)).flatten();
        let end = line_end.unwrap_or_else(|| bare_end(text, start));
        (start..end, end)
    });
    value.start += scheme_length(name, &text[value.clone()]);

    let is_member = span.end < sign && text[span.end] != b' ';
    let is_line = is_own_line && ends_line(text, after);
    let is_in_list = before.ends_with(b";") || before.ends_with(b"; ");
    let notation = match (is_quoted, is_line) {
        _ if is_parameter || (is_bare && before.is_empty()) => Notation::Parameter,
        (true, _) if is_member || takes_arguments(text, sign, opening) => Notation::Quoted,
        (true, true) => Notation::QuotedLine,
        (false, true) => Notation::Line,
        _ if is_bare && is_in_list => Notation::ConnectionString,
        _ => Notation::Prose,
    };
    (!value.is_empty()).then_some(Assignment {
        name,
        value,
        notation,
        is_call: text.get(after) == Some(&b'('),
    })
}

/// The name that ends before a sign, without the tail of an escape such as `\n` that precedes it.
fn name_before(text: &[u8], sign: usize) -> Range<usize> {
    let is_gap = |byte| matches!(byte, b'"' | b'\'' | b'\\' | b' ');
    let end = run_start(text, sign, is_gap);
    let start = run_start(text, end, is_name_byte);
    if start == 0 || text[start - 1] != b'\\' {
        return start..end;
    }
    match &text[start..end] {
        name if name.starts_with(b"u0026") => start + "u0026".len()..end,
        [b'n' | b'r' | b't', ..] => start + 1..end,
        _ => start..end,
    }
}

/// Whether a parameter of a URL may follow this text.
fn ends_in_separator(text: &[u8]) -> bool {
    let separators = ["?", "&", "#", "&amp;", "\\u0026"];
    separators.iter().any(|own| text.ends_with(own.as_bytes()))
}

/// Whether this is an attribute in XML or an argument in GraphQL.
fn takes_arguments(text: &[u8], sign: usize, opening: usize) -> bool {
    let mut head = &text[..text.len().min(64)];
    while let [b'\\', b'n' | b'r' | b't', rest @ ..] | [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] =
        head
    {
        head = rest;
    }
    let operation = head
        .strip_prefix(b"mutation")
        .or(head.strip_prefix(b"query"));
    match text[sign] {
        b'=' => head.starts_with(b"<") && opening == sign + 1,
        _ => matches!(operation, Some([b' ' | b'{' | b'(', ..])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<(&str, Notation)> {
        let mut found = Vec::new();
        scan(text.as_bytes(), &|name| name == b"pin", &mut |one| {
            found.push((&text[one.value.clone()], one.notation));
            Some(one.value.end)
        });
        found
    }

    #[test]
    fn each_notation_gives_its_value() {
        for (text, notation) in [
            ("/a?b=1&amp;pin=1a&c=2", Notation::Parameter),
            ("see db://ada:1a@host/a", Notation::UserInformation),
            ("<a><x:pin b='c'><![CDATA[1a]]></x:pin>", Notation::Element),
            (r#"got {\"pin\": \"1a\"}"#, Notation::Quoted),
            ("mutation { a(pin: \"1a\") }", Notation::Quoted),
            ("[db]\npin = '1a'\n", Notation::QuotedLine),
            ("db:\r\n  - pin: Bearer 1a\r\n", Notation::Line),
            ("host=db; pin=1a; a=b", Notation::ConnectionString),
            ("Your pin: 1a. Keep it.", Notation::Prose),
        ] {
            assert_eq!(found(text), [("1a", notation)], "{text}");
        }
    }

    #[test]
    fn an_empty_value_or_another_name_gives_nothing() {
        for text in [
            "?pin=&a=1",
            "spin=1a",
            "<pin/>1a</a>",
            "db://ada@host",
            "pin:",
        ] {
            assert_eq!(found(text), [], "{text}");
        }
    }
}
