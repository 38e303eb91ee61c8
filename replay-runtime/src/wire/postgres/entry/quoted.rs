//! The values that an error quotes, each with its column, so that a password is known for one.
//!
//! `Key (api_key)=(x) already exists.` is `["Key (api_key)=(", {"api_key": "x"}, ") already exists."]`.

use std::ops::Range;

use super::copy::CopyLayout;
use crate::protocol::telling::ends_in_secret;
use crate::syntax::json::quote;
use crate::wire::json::{self, ObjectWriter};
use crate::wire::postgres::messages::Diagnostic;

const SEPARATOR: &str = ", ";
/// What follows a value that the server has cut short.
const CUT: &str = "...";
/// A row's value is cut after this many bytes, or up to three fewer where a character ends.
const LONGEST: usize = 64;

/// Where a value is in a text, and its column.
type Named<'n> = (Range<usize>, &'n str);

/// What is known of the values that an error may quote.
#[derive(Default)]
pub(crate) struct Quotable {
    /// The columns of the table that it names.
    pub(crate) columns: Vec<String>,
    /// The names and values that the statement has sent.
    pub(crate) sent: Vec<(String, String)>,
}

/// Whether an error is of a kind whose detail lists a whole row.
pub(crate) fn shows_row(error: &Diagnostic) -> bool {
    matches!(error.get(b'C'), Some("23502" | "23514" | "44000")) && error.get(b'D').is_some()
}

impl Quotable {
    /// The values in an error's detail. No word is looked at, since the server may translate them.
    pub(super) fn in_detail<'n>(&'n self, text: &'n str, is_row: bool) -> Vec<Named<'n>> {
        let Some((open, end)) = text
            .find('(')
            .zip(text.rfind(')'))
            .filter(|(open, end)| open < end)
        else {
            return Vec::new();
        };
        let close = open + item_end(&text[open..], |rest| rest.starts_with(['=', ' ']));
        let sign = ["=(", " = ("]
            .into_iter()
            .find(|sign| text[close..].starts_with(sign));
        let Some(start) = sign
            .map(|sign| close + sign.len())
            .filter(|start| *start <= end)
        else {
            let columns: Vec<_> = self.columns.iter().map(String::as_str).collect();
            return if is_row {
                self.list(text, open + 1..end, &columns)
            } else {
                Vec::new()
            };
        };
        let names = &text[open + 1..close];
        let names = names.strip_suffix(')').unwrap_or(names);
        let spans = Self::default().split(names, 0..names.len());
        let names: Vec<_> = spans
            .into_iter()
            .map(|span| names[span].trim_matches('"'))
            .collect();
        // An exclusion constraint also shows the key that was there.
        let heading = &text[open..start];
        let Some(second) = text[start..end].find(heading).map(|at| start + at) else {
            return self.list(text, start..end, &names);
        };
        let first_end = text[start..second]
            .rfind(')')
            .map_or(second, |at| start + at);
        let mut both = self.list(text, start..first_end, &names);
        both.extend(self.list(text, second + heading.len()..end, &names));
        both
    }

    fn list<'n>(&'n self, text: &str, span: Range<usize>, names: &[&'n str]) -> Vec<Named<'n>> {
        let values = if names.len() == 1 {
            vec![span]
        } else {
            self.split(text, span)
        };
        if values.len() == names.len() {
            return values.into_iter().zip(names.iter().copied()).collect();
        }
        // Some value has a comma, so each may belong to one of several columns.
        let extra = values.len().saturating_sub(names.len());
        let name = |(index, span): (usize, Range<usize>)| {
            let value = &text[span.clone()];
            let sent = self
                .sent
                .iter()
                .find(|(_, own)| shown_length(value, own) == Some(value.len()));
            let is_mixed = value.contains(char::is_alphabetic)
                && value.contains(char::is_numeric)
                && !value.contains([' ', '@']);
            let possible = names
                .iter()
                .take(index + 1)
                .skip(index.saturating_sub(extra));
            let guess = || {
                possible
                    .copied()
                    .find(|name| is_mixed && ends_in_secret(name))
            };
            Some((span, sent.map(|(name, _)| name.as_str()).or_else(guess)?))
        };
        values.into_iter().enumerate().filter_map(name).collect()
    }

    /// The server quotes nothing, so a comma is data only in brackets or in a value that was sent.
    fn split(&self, text: &str, Range { mut start, end }: Range<usize>) -> Vec<Range<usize>> {
        let mut values = Vec::new();
        loop {
            let rest = &text[start..end];
            let sent = self
                .sent
                .iter()
                .filter_map(|(_, own)| shown_length(rest, own))
                .max();
            let length = sent.unwrap_or_else(|| item_end(rest, |rest| rest.starts_with(SEPARATOR)));
            values.push(start..start + length);
            if length == rest.len() {
                return values;
            }
            start += length + SEPARATOR.len();
        }
    }
}

/// How much of the start of a list is `value`, whole or cut short.
fn shown_length(list: &str, value: &str) -> Option<usize> {
    let after = list.strip_prefix(value).or_else(|| {
        let kept = (LONGEST - 3..=LONGEST)
            .rev()
            .find_map(|length| value.get(..length))?;
        list.strip_prefix(kept)?.strip_prefix(CUT)
    })?;
    (after.is_empty() || after.starts_with(SEPARATOR)).then_some(list.len() - after.len())
}

/// The first offset outside brackets at which `is_end` holds for the rest. A cut closes them all.
fn item_end(text: &str, is_end: impl Fn(&str) -> bool) -> usize {
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        if (depth == 0 || is_cut(&text[..at])) && is_end(&text[at..]) {
            return at;
        }
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    text.len()
}

fn is_cut(value: &str) -> bool {
    value
        .strip_suffix(CUT)
        .is_some_and(|kept| (LONGEST - 3..=LONGEST).contains(&kept.len()))
}

/// The values in `COPY users, line 1: "…"`, or in `COPY users, line 1, column name: "…"`.
pub(super) fn in_copy_context<'n>(text: &'n str, layout: &'n CopyLayout) -> Vec<Named<'n>> {
    let Some((before, value)) = text
        .rfind("COPY ")
        .and_then(|at| text[at..].split_once(": \""))
    else {
        return Vec::new();
    };
    let mut start = text.len() - value.len();
    let value = value.strip_suffix('"').unwrap_or(value);
    if let Some(column) = before
        .splitn(3, SEPARATOR)
        .nth(2)
        .and_then(|own| own.split_once(' '))
    {
        return vec![(start..start + value.len(), column.1)];
    }
    let mut named = Vec::new();
    for (field, column) in layout.fields(value).into_iter().zip(&layout.columns) {
        named.push((start..start + field.len(), column.name.as_str()));
        start += field.len();
        start += text[start..].chars().next().map_or(0, char::len_utf8);
    }
    named
}

/// Writes a text as its pieces, or as one string if it quotes no value.
pub(super) fn write_json(text: &str, values: &[Named<'_>], out: &mut Vec<u8>) {
    if values.is_empty() {
        return quote(text.as_bytes(), out);
    }
    let mut end = 0;
    out.push(b'[');
    for (span, name) in values {
        let mut value = &text[span.clone()];
        // With the dots, the start of a secret would pass for one that has been masked.
        if ends_in_secret(name) {
            value = value.strip_suffix(CUT).unwrap_or(value);
        }
        quote(&text.as_bytes()[end..span.start], out);
        out.push(b',');
        ObjectWriter::new(out).text(name, value);
        out.push(b',');
        end = span.start + value.len();
    }
    quote(&text.as_bytes()[end..], out);
    out.push(b']');
}

pub(super) fn decode(json: &[u8]) -> Option<String> {
    let piece = |json: &[u8]| match json::members(json) {
        Some(members) => members.iter().map(|(_, value)| json::text(value)).collect(),
        None => json::text(json),
    };
    json::items(json)
        .unwrap_or_else(|| vec![json])
        .into_iter()
        .map(piece)
        .collect()
}
