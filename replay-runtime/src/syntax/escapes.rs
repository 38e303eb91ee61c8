//! Reading a text with its escapes undone, while knowing where each byte came from.

use std::borrow::Cow;
use std::ops::Range;

use super::search::{length_before, run_end, run_start};
use super::{batches, json};

/// A way of writing bytes that hides them from a plain search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escape {
    Json,
    /// Only the escapes that JSON's canonical form writes otherwise, such as `\/` and `\u003d`.
    JsonSpelling,
    Html,
    Percent,
    /// The line breaks of wrapped base64 or hex.
    LineBreak,
    /// The zero bytes of UTF-16.
    Zero,
    /// `[104,105]`, as serde writes bytes.
    Decimal,
}

/// Escapes as they nest in practice: JSON in a JSON string, a URL in HTML or in a URL, JSON in
/// a form field.
pub(crate) const NESTED: [Escape; 6] = [
    Escape::Json,
    Escape::Json,
    Escape::Html,
    Escape::Percent,
    Escape::Percent,
    Escape::Json,
];

/// Those, and then a list of bytes. What appears in one can be found, but not replaced.
pub(crate) const READABLE: [Escape; 7] = [
    NESTED[0],
    NESTED[1],
    NESTED[2],
    NESTED[3],
    NESTED[4],
    NESTED[5],
    Escape::Decimal,
];

/// Where one escape ends, before and after it is undone. Bodies are far smaller than 4 GiB.
struct Mark {
    in_view: u32,
    in_source: u32,
}

/// Leads from a view back to the original text, through each kind of escape that was undone.
#[derive(Default)]
pub(crate) struct Trail {
    steps: Vec<Vec<Mark>>,
    /// Where in the text the view starts.
    start: usize,
}

impl Trail {
    pub(crate) fn back(&self, span: Range<usize>) -> Range<usize> {
        let span = self.steps.iter().rev().fold(span, |span, marks| {
            source_offset(span.start, marks)..source_offset(span.end, marks)
        });
        self.start + span.start..self.start + span.end
    }
}

fn source_offset(offset: usize, marks: &[Mark]) -> usize {
    let passed = marks.partition_point(|mark| mark.in_view as usize <= offset);
    match marks[..passed].last() {
        Some(mark) => mark.in_source as usize + (offset - mark.in_view as usize),
        None => offset,
    }
}

/// Calls `look` with `text`, and again after each of `escapes` that changes it.
pub(crate) fn views(text: &[u8], escapes: &[Escape], look: &mut dyn FnMut(&[u8], &Trail)) {
    look(text, &Trail::default());
    if !may_hold_escapes(text) {
        return;
    }
    if batches::is_short(text) {
        return unescaped_views(text, 0, escapes, look);
    }
    // Each view is a copy, and its trail may be as large again.
    for window in batches::windows(text) {
        unescaped_views(&text[window.clone()], window.start, escapes, look);
    }
}

/// `text` is a part of the original one, from `start` on.
fn unescaped_views(
    text: &[u8],
    start: usize,
    escapes: &[Escape],
    look: &mut dyn FnMut(&[u8], &Trail),
) {
    let mut trail = Trail {
        steps: Vec::new(),
        start,
    };
    let mut view: Option<Vec<u8>> = None;
    // An escape that was not in this view need not be sought again until the view changes.
    let mut absent = None;
    for escape in escapes {
        if absent == Some(*escape) {
            continue;
        }
        let Some((next, marks)) = escape.undo(view.as_deref().unwrap_or(text)) else {
            absent = Some(*escape);
            continue;
        };
        trail.steps.push(marks);
        look(view.insert(next), &trail);
        absent = None;
    }
}

/// Calls `look` once, with one kind of escape undone.
pub(crate) fn undone(text: &[u8], escape: Escape, look: &mut dyn FnMut(&[u8], &Trail)) {
    match escape.undo(text) {
        Some((view, marks)) => look(
            &view,
            &Trail {
                steps: vec![marks],
                start: 0,
            },
        ),
        None => look(text, &Trail::default()),
    }
}

/// A text with one kind of escape undone.
pub(crate) fn decode(text: &[u8], escape: Escape) -> Cow<'_, [u8]> {
    escape
        .undo(text)
        .map_or(Cow::Borrowed(text), |(view, _)| Cow::Owned(view))
}

/// Whether a text has an `&` that starts no entity.
pub(crate) fn has_stray_ampersand(text: &[u8]) -> bool {
    let is_stray = |at: usize| Escape::Html.read(&text[at..], &mut Vec::new()).is_none();
    text.contains(&b'&') && memchr::memchr_iter(b'&', text).any(is_stray)
}

/// Whether a text starts as UTF-16 does.
pub(crate) fn is_utf16(text: &[u8]) -> bool {
    matches!(
        text,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, ..]
    )
}

/// A speed-up: most short texts have no escapes, which one pass shows sooner than a search for
/// each.
fn may_hold_escapes(text: &[u8]) -> bool {
    const SHORT: usize = 128;
    let is_plain = |byte| !matches!(byte, b'\\' | b'%' | b'&' | b'[' | ..b' ');
    text.len() > SHORT || run_end(text, 0, is_plain) < text.len()
}

impl Escape {
    fn undo(self, text: &[u8]) -> Option<(Vec<u8>, Vec<Mark>)> {
        let trigger = match self {
            Self::Json | Self::JsonSpelling => b'\\',
            Self::Html => b'&',
            Self::Percent => b'%',
            Self::LineBreak => b'\n',
            Self::Zero => 0,
            Self::Decimal => b',',
        };
        let is_present = if self == Self::Decimal {
            has_number_list(text)
        } else {
            text.contains(&trigger)
        };
        if !is_present {
            return None;
        }
        let mut out = Vec::with_capacity(text.len());
        let mut marks = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let start = match self {
                Self::Decimal => run_end(text, at, |byte| byte != trigger && byte != b'['),
                _ => at + length_before(&text[at..], trigger),
            };
            out.extend_from_slice(&text[at..start]);
            let Some(rest) = self.read(&text[start..], &mut out) else {
                out.extend(text.get(start));
                at = start + 1;
                continue;
            };
            at = text.len() - rest.len();
            marks.push(Mark {
                in_view: out.len() as u32,
                in_source: at as u32,
            });
        }
        (!marks.is_empty()).then_some((out, marks))
    }

    /// If `text` starts with this escape, writes what it means and returns what follows.
    fn read<'a>(self, text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
        match (self, text) {
            (Self::Json, _) => json::escape_at(text, out),
            (Self::JsonSpelling, [_, b'/' | b'u', ..]) => {
                let mut plain = Vec::new();
                let rest = json::escape_at(text, &mut plain)?;
                let mut quoted = Vec::new();
                json::quote(&plain, &mut quoted);
                out.extend_from_slice(&quoted[1..quoted.len() - 1]);
                Some(rest)
            }
            (Self::JsonSpelling, [backslash, next, rest @ ..]) => {
                out.extend_from_slice(&[*backslash, *next]);
                Some(rest)
            }
            (Self::Percent, [_, high, low, rest @ ..]) => {
                let high = char::from(*high).to_digit(16)?;
                let low = char::from(*low).to_digit(16)?;
                out.push((high * 16 + low) as u8);
                Some(rest)
            }
            (Self::Html, [_, rest @ ..]) => {
                let length = rest.iter().take(10).position(|byte| *byte == b';')?;
                let character = entity(str::from_utf8(&rest[..length]).ok()?)?;
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                Some(&rest[length + 1..])
            }
            (Self::LineBreak, [_, rest @ ..]) => {
                out.pop_if(|last| *last == b'\r');
                Some(rest)
            }
            (Self::Zero, [_, rest @ ..]) => Some(rest),
            (Self::Decimal, [_, rest @ ..]) => {
                let rest = rest.trim_ascii_start();
                let (digits, rest) = rest.split_at(run_end(rest, 0, |byte| byte.is_ascii_digit()));
                out.push(str::from_utf8(digits).ok()?.parse().ok()?);
                Some(rest)
            }
            _ => None,
        }
    }
}

/// Whether the text has a list of whole numbers that is long enough to spell a secret. Such a list
/// must cover one of every `SHORTEST` bytes, so only those are looked at.
fn has_number_list(text: &[u8]) -> bool {
    const SHORTEST: usize = 24;
    let is_listed = |byte| matches!(byte, b'0'..=b'9' | b',' | b' ');
    let mut at = SHORTEST - 1;
    while at < text.len() {
        let end = run_end(text, at, is_listed);
        if end > at {
            let start = run_start(text, at, is_listed);
            if end - start >= SHORTEST && text[..start].ends_with(b"[") {
                return true;
            }
        }
        at = end + SHORTEST;
    }
    false
}

fn entity(name: &str) -> Option<char> {
    match (name, name.strip_prefix("#x").or(name.strip_prefix("#X"))) {
        ("amp", _) => Some('&'),
        ("lt", _) => Some('<'),
        ("gt", _) => Some('>'),
        ("quot", _) => Some('"'),
        ("apos", _) => Some('\''),
        (_, Some(hex)) => char::from_u32(u32::from_str_radix(hex, 16).ok()?),
        (_, None) => char::from_u32(name.strip_prefix('#')?.parse().ok()?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::search::find;

    /// How `needle` is written in `text`, in the first view that shows it.
    fn written(text: &str, needle: &str) -> Option<String> {
        let mut span = None;
        views(text.as_bytes(), &READABLE, &mut |view, trail| {
            if let Some(start) = find(view, needle.as_bytes()) {
                span.get_or_insert(trail.back(start..start + needle.len()));
            }
        });
        Some(text[span?].to_owned())
    }

    #[test]
    fn a_span_in_a_view_leads_back_to_how_it_was_written() {
        for spelling in [
            "a/b",
            r"a\/b",
            r"a\\u002fb",
            "a&#x2F;b",
            "a%252Fb",
            "%61%5C%2Fb",
        ] {
            let text = format!(r"\n%20 {spelling} &amp;");
            assert_eq!(written(&text, "a/b").as_deref(), Some(spelling));
        }
    }

    #[test]
    fn a_list_of_bytes_is_read_as_text() {
        assert!(written("[104, 101, 108, 108, 111, 33, 33]", "hello").is_some());
    }

    #[test]
    fn what_only_looks_like_an_escape_is_left() {
        assert_eq!(
            written(r"%zz &x; \q %41", r"%zz &x; \q A").unwrap(),
            r"%zz &x; \q %41"
        );
    }
}
