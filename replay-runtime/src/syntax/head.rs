//! The header lines of a multipart body's part, or of an HTTP message inside a body.

use std::borrow::Cow;
use std::ops::Range;

use super::search::{length_before, run_end};

/// Where one header is written. A folded value takes several lines.
pub(crate) struct HeaderLine {
    pub(crate) name: Range<usize>,
    pub(crate) value: Range<usize>,
    /// Where the next line starts.
    pub(crate) end: usize,
}

/// A run of header lines in a text.
pub(crate) struct HeaderBlock<'t> {
    text: &'t [u8],
    pub(crate) lines: Vec<HeaderLine>,
    /// Where the content starts: after the blank line, or at the first line that is no header.
    pub(crate) end: usize,
}

impl<'t> HeaderBlock<'t> {
    pub(crate) fn read(text: &'t [u8], start: usize) -> Self {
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
                ([b' ' | b'\t', ..], Some(folded)) => {
                    folded.value.end = line_end.max(folded.value.end);
                    folded.end = next;
                }
                _ if name_end > at && text[name_end..].starts_with(b":") => {
                    let value = text[name_end + 1..line_end].trim_ascii_start();
                    lines.push(HeaderLine {
                        name: at..name_end,
                        value: line_end - value.len()..line_end,
                        end: next,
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

    pub(crate) fn line(&self, name: &str) -> Option<&HeaderLine> {
        let mut lines = self.lines.iter();
        lines.find(|line| self.text[line.name.clone()].eq_ignore_ascii_case(name.as_bytes()))
    }

    /// The whole lines that hold a checksum of the content.
    pub(crate) fn checksums(&self) -> impl Iterator<Item = Range<usize>> {
        let name = |line: &HeaderLine| {
            String::from_utf8_lossy(&self.text[line.name.clone()]).to_ascii_lowercase()
        };
        let checksums = self
            .lines
            .iter()
            .filter(move |line| is_checksum(&name(line)));
        checksums.map(|line| line.name.start..line.end)
    }

    /// The value of a header, or `""`.
    pub(crate) fn text(&self, name: &str) -> Cow<'t, str> {
        let value = self.line(name).map_or(0..0, |line| line.value.clone());
        String::from_utf8_lossy(&self.text[value])
    }
}

/// Whether a header, named in lower case, holds only for the exact bytes of its body.
pub fn is_checksum(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "content-digest",
        "content-md5",
        "digest",
        "docker-content-digest",
        "repr-digest",
        "x-amz-content-sha256",
        "x-amz-crc32",
        "x-goog-hash",
        "x-ms-blob-content-md5",
        "x-ms-content-crc64",
    ];
    NAMES.contains(&name) || name.starts_with("x-amz-checksum-") || name.starts_with("x-checksum")
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folded_value_takes_all_of_its_lines() {
        let text = b"A: one\r\n two\r\nContent-MD5:x\n\nbody";
        let head = HeaderBlock::read(text, 0);
        assert_eq!(head.text("a"), "one\r\n two");
        assert_eq!(&text[head.checksums().next().unwrap()], b"Content-MD5:x\n");
        assert_eq!(&text[head.end..], b"body");
    }

    #[test]
    fn content_may_follow_with_no_blank_line() {
        let text = b"a: 1\n{\"b\": 2}";
        let head = HeaderBlock::read(text, 0);
        assert_eq!(head.lines.len(), 1);
        assert_eq!(&text[head.end..], b"{\"b\": 2}");
    }
}
