//! The header lines of a multipart body's part, or of an HTTP message inside a body.

use std::borrow::Cow;
use std::ops::Range;

use super::search::{length_before, run_end};

/// Where one header is written. A folded value takes several lines.
pub(super) struct HeaderLine {
    pub(super) name: Range<usize>,
    pub(super) value: Range<usize>,
}

/// A run of header lines in a text.
pub(super) struct HeaderBlock<'t> {
    text: &'t [u8],
    pub(super) lines: Vec<HeaderLine>,
    /// Where the content starts: after the blank line, or at the first line that is no header.
    pub(super) end: usize,
}

impl<'t> HeaderBlock<'t> {
    pub(super) fn read(text: &'t [u8], start: usize) -> Self {
        let mut lines: Vec<HeaderLine> = Vec::new();
        let mut at = start;
        while at < text.len() {
            let line = &text[at..at + length_before(&text[at..], b'\n')];
            let next = text.len().min(at + line.len() + 1);
            let line_end = at + line.trim_ascii_end().len();
            let name_end = run_end(text, at, is_in_name);
            match (line, lines.last_mut()) {
                ([] | [b'\r'], _) => {
                    at = next;
                    break;
                }
                ([b' ' | b'\t', ..], Some(folded)) => folded.value.end = line_end,
                _ if name_end > at && text[name_end..].starts_with(b":") => {
                    let value = text[name_end + 1..line_end].trim_ascii_start();
                    lines.push(HeaderLine {
                        name: at..name_end,
                        value: line_end - value.len()..line_end,
                    });
                }
                _ => break,
            }
            at = next;
        }
        Self {
            text,
            lines,
            end: at,
        }
    }

    pub(super) fn line(&self, name: &str) -> Option<&HeaderLine> {
        let mut lines = self.lines.iter();
        lines.find(|line| self.text[line.name.clone()].eq_ignore_ascii_case(name.as_bytes()))
    }

    /// The value of a header, or `""`.
    pub(super) fn text(&self, name: &str) -> Cow<'t, str> {
        let value = self.line(name).map_or(0..0, |line| line.value.clone());
        String::from_utf8_lossy(&self.text[value])
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)
}
