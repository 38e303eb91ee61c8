//! Writing a cassette. The same cassette always gives the same bytes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::limits::{MAX_FILE, file_too_large};
use crate::cassette::entry::{Entry, StoredRequest};
use crate::cassette::model::{Cassette, Format};
use crate::cassette::placement::{AnswerPart, Mark, Placement, Usage};
use crate::exchange::{Error, Headers, Request, Response};
use crate::settings::Summary;
use crate::syntax::json::{self, Cursor, JsonType, Style};

/// A larger document is stored as text: nobody reviews it, and indenting would multiply its size.
const MAX_EMBEDDED: usize = 1 << 20;

pub(in crate::cassette) fn write(cassette: &Cassette) -> Result<Vec<u8>, Error> {
    let mut writer = Writer {
        out: Vec::new(),
        depth: 0,
        is_first: true,
        format: cassette.format,
    };
    writer.object(|writer| {
        writer.key("format").raw(match cassette.format {
            Format::One => "1",
            Format::Two => "2",
        });
        if cassette.policy != Summary::default() {
            writer
                .key("policy")
                .object(|writer| writer.policy(&cassette.policy));
        }
        writer
            .key("entries")
            .list(&cassette.entries, |writer, entry| {
                if writer.out.len() <= MAX_FILE {
                    writer.object(|writer| writer.entry(entry));
                }
            });
    });
    writer.out.push(b'\n');
    if writer.out.len() > MAX_FILE {
        Err(file_too_large("the cassette"))
    } else {
        Ok(writer.out)
    }
}

struct Writer {
    out: Vec<u8>,
    depth: usize,
    /// Nothing has been written in the innermost container yet.
    is_first: bool,
    format: Format,
}

impl Writer {
    fn policy(&mut self, policy: &Summary) {
        self.texts("rules", &policy.rules);
        self.texts("public", &policy.public);
        if policy.allow_opaque {
            self.key("allow_opaque").raw("true");
        }
    }

    fn entry(&mut self, entry: &Entry) {
        self.key("match_digest").text(&entry.match_digest);
        for (key, value) in [
            ("policy_digest", &entry.policy_digest),
            ("provider_version", &entry.provider_version),
        ] {
            if let Some(value) = value {
                self.key(key).text(value);
            }
        }
        if self.format == Format::Two
            && entry.key_rules != Entry::implied_key_rules(&entry.match_digest)
        {
            self.key("key_rules").text(entry.key_rules.name());
        }
        self.placement(&entry.placement);
        match &entry.request {
            StoredRequest::Open(request) => {
                self.key("request").object(|writer| writer.request(request))
            }
            StoredRequest::Sealed {
                action,
                credentials,
            } => self.key("sealed").object(|writer| {
                writer.key("action").text(action);
                writer.texts("credential_digests", credentials);
            }),
        }
        self.key("response")
            .object(|writer| writer.response(&entry.response));
    }

    fn placement(&mut self, placement: &Placement) {
        if let Some(number) = placement.conversation {
            self.key("conversation").raw(&number.to_string());
        }
        if placement.usage != Usage::Once {
            self.key("use").text(placement.usage.name());
        }
        if !placement.order.is_empty() {
            self.key("order").list(&placement.order, Self::mark);
        }
    }

    fn mark(&mut self, mark: &Mark) {
        let part = match mark.part {
            AnswerPart::Start => "\"start\"".to_owned(),
            AnswerPart::Chunk(number) => number.to_string(),
            AnswerPart::End => "\"end\"".to_owned(),
        };
        self.raw(&format!(
            r#"{{"from": {part}, "after_calls": {}, "after_answers": {}}}"#,
            mark.later_calls, mark.earlier_answers
        ));
    }

    fn request(&mut self, request: &Request) {
        self.key("protocol").text(&request.protocol);
        self.key("action").text(&request.action);
        self.key("target").text(&request.target);
        self.headers("headers", &request.headers);
        if !request.body.is_empty() {
            self.key("body").body(&request.body);
        }
    }

    fn response(&mut self, response: &Response) {
        if let Some(status) = response.status {
            self.key("status").raw(&status.to_string());
        }
        self.headers("headers", &response.headers);
        if !response.chunks.is_empty() {
            self.key("chunks")
                .list(&response.chunks, |writer, chunk| writer.body(chunk));
        }
        self.headers("trailers", &response.trailers);
        if let Some(error) = &response.error {
            self.key("error").object(|writer| {
                writer.key("kind").text(error.kind().as_str());
                writer.key("message").text(error.message());
            });
        }
    }

    fn headers(&mut self, key: &str, headers: &Headers) {
        let value = |writer: &mut Self, (_, value): &(String, Vec<u8>)| match str::from_utf8(value)
        {
            Ok(text) => writer.text(text),
            Err(_) => writer.body(value),
        };
        if headers.is_empty() {
            return;
        }
        let mut headers = headers.clone();
        headers.sort();
        self.key(key).object(|writer| {
            for values in headers.0.chunk_by(|a, b| a.0 == b.0) {
                match values {
                    [only] => value(writer.key(&only.0), only),
                    _ => writer.key(&values[0].0).list(values, value),
                }
            }
        });
    }

    fn body(&mut self, body: &[u8]) {
        let is_text = |text: &&str| !(0..9).any(|control| text.as_bytes().contains(&control));
        self.object(
            |writer| match str::from_utf8(body).ok().map(|text| (text, embedded(body))) {
                Some((_, Some((compact, style)))) => {
                    writer.key("json");
                    json::lay_out(&compact, Style::Indent2, writer.depth, &mut writer.out);
                    if style != Style::Compact {
                        writer.key("style").text(style.name());
                    }
                    if body.ends_with(b"\n") {
                        writer.key("newline").raw("true");
                    }
                }
                Some((text, None)) if is_text(&text) => {
                    match text.split_inclusive('\n').collect::<Vec<_>>()[..] {
                        [] | [_] => writer.key("text").text(text),
                        ref lines => writer
                            .key("text")
                            .list(lines, |writer, line| writer.text(line)),
                    }
                }
                _ => writer
                    .key("base64")
                    .raw(&format!("\"{}\"", STANDARD.encode(body))),
            },
        );
    }

    fn texts(&mut self, key: &str, texts: &[String]) {
        if !texts.is_empty() {
            self.key(key).list(texts, |writer, text| writer.text(text));
        }
    }

    fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.container(*b"{}", members);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.container(*b"[]", |writer| {
            items
                .iter()
                .for_each(|item| write(writer.next_line(), item))
        });
    }

    fn container(&mut self, [opening, closing]: [u8; 2], content: impl FnOnce(&mut Self)) {
        self.out.push(opening);
        (self.depth, self.is_first) = (self.depth + 1, true);
        content(self);
        self.depth -= 1;
        if !std::mem::take(&mut self.is_first) {
            self.indent();
        }
        self.out.push(closing);
    }

    fn key(&mut self, key: &str) -> &mut Self {
        self.next_line().text(key);
        self.raw(": ");
        self
    }

    fn next_line(&mut self) -> &mut Self {
        if !std::mem::take(&mut self.is_first) {
            self.out.push(b',');
        }
        self.indent();
        self
    }

    fn indent(&mut self) {
        self.out
            .extend_from_slice(&b"\n                "[..1 + 2 * self.depth]);
    }

    fn text(&mut self, text: &str) {
        json::quote(text.as_bytes(), &mut self.out);
    }

    fn raw(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}

/// A body as compact JSON, and the style that gives its bytes back, but for a last line end.
fn embedded(body: &[u8]) -> Option<(Vec<u8>, Style)> {
    let document = body.strip_suffix(b"\n").unwrap_or(body);
    let mut cursor = Cursor::new(document);
    if document.len() > MAX_EMBEDDED
        || !matches!(cursor.peek().ok()?, JsonType::Object | JsonType::Array)
    {
        return None;
    }
    let compact = cursor.compact().ok()?;
    if compact.len() == document.len() {
        return Some((compact, Style::Compact));
    }
    let (style, mut again) = (Style::guess(document), Vec::with_capacity(document.len()));
    json::lay_out(&compact, style, 0, &mut again);
    (again == document).then_some((compact, style))
}
