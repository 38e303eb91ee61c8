//! Finding the JSON in a body: one document, a sequence of them, or one in each server-sent event.

use std::borrow::Cow;
use std::ops::Range;

use crate::exchange::Error;
use crate::syntax::Media;
use crate::syntax::json::{Cursor, JsonType, Problem};
use crate::syntax::run_end;
use crate::syntax::too_deep;

/// A valid JSON document.
pub(super) struct Document<'a> {
    pub(super) span: Range<usize>,
    /// The bytes of `span`. Where an event's data takes several lines, their prefixes are blanked.
    pub(super) text: Cow<'a, [u8]>,
}

/// The JSON of a body, and the rest of it.
#[derive(Default)]
pub(super) struct Contents<'a> {
    pub(super) documents: Vec<Document<'a>>,
    /// The content that is not JSON. An event stream's own lines, such as `event:` and `id:`, are
    /// not content.
    pub(super) others: Vec<Range<usize>>,
}

impl<'a> Contents<'a> {
    /// Looks at the bytes more than at `media`, as servers often state no type or a wrong one.
    pub(super) fn of(body: &'a [u8], media: Media<'_>) -> Result<Self, Error> {
        let mut contents = Self::default();
        let start = if body.starts_with(b"\xef\xbb\xbf") {
            3
        } else {
            0
        };
        let looks_like_events = || {
            media == Media::Unstated
                && [&b"data:"[..], b"event:"]
                    .iter()
                    .any(|f| body.starts_with(f))
        };
        match media {
            Media::Grpc { .. } => contents.others.push(0..body.len()),
            _ if media == Media::EventStream || looks_like_events() => {
                contents.read_events(body, start)?
            }
            _ => contents.read_sequence(
                body,
                start,
                matches!(media, Media::Json | Media::Unstated),
            )?,
        }
        Ok(contents)
    }

    pub(super) fn is_all_json(&self) -> bool {
        self.others.is_empty() && !self.documents.is_empty()
    }

    fn read_sequence(
        &mut self,
        body: &'a [u8],
        mut at: usize,
        allow_scalar: bool,
    ) -> Result<(), Error> {
        loop {
            // 0x1e starts each record of `application/json-seq`.
            at = run_end(body, at, |byte| {
                matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0x1e)
            });
            if at == body.len() {
                return Ok(());
            }
            let Some(length) =
                document_length(&body[at..], allow_scalar && self.documents.is_empty())?
            else {
                self.others
                    .push(if self.documents.is_empty() { 0 } else { at }..body.len());
                return Ok(());
            };
            self.documents.push(Document {
                span: at..at + length,
                text: Cow::Borrowed(&body[at..at + length]),
            });
            at += length;
        }
    }

    fn read_events(&mut self, body: &'a [u8], mut at: usize) -> Result<(), Error> {
        let mut data_lines: Vec<Range<usize>> = Vec::new();
        while at < body.len() {
            let end = run_end(body, at, |byte| byte != b'\n' && byte != b'\r');
            let line = &body[at..end];
            if let Some(data) = line.strip_prefix(b"data:") {
                data_lines.push(end - data.trim_ascii_start().len()..end);
            } else if line.is_empty() {
                self.read_event(body, &std::mem::take(&mut data_lines))?;
            } else if ![&b":"[..], b"event:", b"id:", b"retry:"]
                .iter()
                .any(|field| line.starts_with(field))
            {
                self.others.push(at..end);
            }
            at = end
                + if body[end..].starts_with(b"\r\n") {
                    2
                } else {
                    1
                };
        }
        self.read_event(body, &data_lines)
    }

    fn read_event(&mut self, body: &'a [u8], data_lines: &[Range<usize>]) -> Result<(), Error> {
        let (Some(first), Some(last)) = (data_lines.first(), data_lines.last()) else {
            return Ok(());
        };
        let span = first.start..last.end;
        let mut text = Cow::Borrowed(&body[span.clone()]);
        for pair in data_lines.windows(2) {
            text.to_mut()[pair[0].end - span.start..pair[1].start - span.start].fill(b'\t');
        }
        match document_length(&text, false)? {
            Some(length) if text[length..].trim_ascii().is_empty() => {
                self.documents.push(Document { span, text })
            }
            _ => self.others.push(span),
        }
        Ok(())
    }
}

/// The length of the document that `text` starts with. A scalar counts only if nothing follows it.
fn document_length(text: &[u8], allow_scalar: bool) -> Result<Option<usize>, Error> {
    let mut cursor = Cursor::new(text);
    let is_container = matches!(cursor.peek(), Ok(JsonType::Object | JsonType::Array));
    if !is_container && !allow_scalar {
        return Ok(None);
    }
    match cursor.value() {
        Ok(span) => Ok((is_container || cursor.at_end()).then_some(span.end)),
        Err(error) if error.problem == Problem::TooDeep => Err(too_deep()),
        Err(_) => Ok(None),
    }
}
