//! Reading a text with its escapes undone, while knowing where each byte came from.

use std::io::BufRead;
use std::ops::Range;

use super::{json, run_end, run_start};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escape {
    Json,
    /// Only those of JSON's escapes that its canonical form writes otherwise, such as `\/` and `\u003d`.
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

/// Escapes as they nest in practice: JSON in a JSON string, a URL in HTML or in a URL, JSON in a form field.
pub(crate) const NESTED: [Escape; 6] = [
    Escape::Json,
    Escape::Json,
    Escape::Html,
    Escape::Percent,
    Escape::Percent,
    Escape::Json,
];

/// Those, and then a list of bytes. What stands in one can be found, but not replaced.
pub(crate) const READABLE: [Escape; 7] = [
    NESTED[0],
    NESTED[1],
    NESTED[2],
    NESTED[3],
    NESTED[4],
    NESTED[5],
    Escape::Decimal,
];

/// For each escape, where it ends in the view and in the text below.
type Marks = Vec<(u32, u32)>;

/// Leads from a view back to the original text.
pub(crate) struct Trail(Vec<Marks>);

impl Trail {
    pub(crate) fn back(&self, span: Range<usize>) -> Range<usize> {
        let below =
            |at: usize, marks: &Marks| match marks.partition_point(|mark| mark.0 as usize <= at) {
                0 => at,
                after => marks[after - 1].1 as usize + (at - marks[after - 1].0 as usize),
            };
        self.0.iter().rev().fold(span, |span, marks| {
            below(span.start, marks)..below(span.end, marks)
        })
    }
}

/// Calls `look` with `text`, and again after each of `escapes` that changes it.
pub(crate) fn views(text: &[u8], escapes: &[Escape], look: &mut dyn FnMut(&[u8], &Trail)) {
    let (mut trail, mut view) = (Trail(Vec::new()), None::<Vec<u8>>);
    look(text, &trail);
    if !may_hold_escapes(text) {
        return;
    }
    let (mut rest, mut idle) = (escapes, None);
    while let [escape, others @ ..] = rest {
        rest = others;
        if idle == Some(*escape) {
            continue;
        }
        let Some((next, marks)) = escape.undo(view.as_deref().unwrap_or(text)) else {
            idle = Some(*escape);
            continue;
        };
        trail.0.push(marks);
        look(view.insert(next), &trail);
        idle = None;
    }
}

/// Calls `look` once, with one kind of escape undone.
pub(crate) fn undone(text: &[u8], escape: Escape, look: &mut dyn FnMut(&[u8], &Trail)) {
    match escape.undo(text) {
        Some((view, marks)) => look(&view, &Trail(vec![marks])),
        None => look(text, &Trail(Vec::new())),
    }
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

/// Most short texts hold none, which one pass shows sooner than a search for each.
fn may_hold_escapes(mut text: &[u8]) -> bool {
    if text.len() > 128 {
        return true;
    }
    while let [b']'..=u8::MAX | b'\''..=b'Z' | b' '..=b'$', rest @ ..] = text {
        text = rest;
    }
    !text.is_empty()
}

impl Escape {
    fn undo(self, text: &[u8]) -> Option<(Vec<u8>, Marks)> {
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
        let (mut out, mut marks, mut at) = (Vec::with_capacity(text.len()), Marks::new(), 0);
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
            // Bodies are far smaller than 4 GiB.
            marks.push((out.len() as u32, at as u32));
        }
        (!marks.is_empty()).then_some((out, marks))
    }

    /// If `text` starts with this escape, writes what it stands for and returns what follows.
    fn read<'a>(self, text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
        match (self, text) {
            (Self::Json, _) => json::escape_at(text, out),
            (Self::JsonSpelling, [_, b'/' | b'u', ..]) => {
                let (mut plain, mut quoted) = (Vec::new(), Vec::new());
                let rest = json::escape_at(text, &mut plain)?;
                json::quote(&plain, &mut quoted);
                out.extend_from_slice(&quoted[1..quoted.len() - 1]);
                Some(rest)
            }
            (Self::JsonSpelling, [backslash, next, rest @ ..]) => {
                out.extend_from_slice(&[*backslash, *next]);
                Some(rest)
            }
            (Self::Percent, [_, high, low, rest @ ..]) => {
                out.push(
                    (char::from(*high).to_digit(16)? * 16 + char::from(*low).to_digit(16)?) as u8,
                );
                Some(rest)
            }
            (Self::Html, [_, rest @ ..]) => {
                let (name, rest) =
                    rest.split_at(rest.iter().take(10).position(|byte| *byte == b';')?);
                out.extend_from_slice(
                    entity(str::from_utf8(name).ok()?)?
                        .encode_utf8(&mut [0; 4])
                        .as_bytes(),
                );
                Some(&rest[1..])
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

/// How many bytes come before the first `stop`. The standard library's search is optimised in every build.
fn length_before(text: &[u8], stop: u8) -> usize {
    let passed = (&*text).skip_until(stop).unwrap_or(0);
    passed - usize::from(passed > 0 && text[passed - 1] == stop)
}

/// Whether a list of several whole numbers stands in the text. Most of it need not be looked at.
fn has_number_list(text: &[u8]) -> bool {
    const SHORTEST: usize = 24;
    let (is_listed, mut at) = (
        |byte| matches!(byte, b'0'..=b'9' | b',' | b' '),
        SHORTEST - 1,
    );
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
