//! Writing one body, in the first form that gives its bytes back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::side_file::MAX_INLINE_BODY;
use crate::syntax::Media;
use crate::syntax::is_text;
use crate::syntax::json::writer::JsonWriter;
use crate::syntax::json::{self, Cursor, JsonType, Style};
use crate::syntax::protobuf::{Names, to_json, wire};

/// How a body is spread over lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// A line for each value.
    Indented,
    /// Short objects and lists share a line.
    Dense,
    /// For an event, a message or a row.
    OneLine,
}

/// A JSON object or list, and what it takes to give its bytes back.
struct Document {
    compact: Vec<u8>,
    style: Style,
}

/// A server-sent event whose data is JSON.
struct Event<'a> {
    name: Option<&'a str>,
    data: Document,
}

/// Protobuf is written as its fields, if `media` says that the body is that.
pub(super) fn write_body(writer: &mut JsonWriter, body: &[u8], media: Media<'_>, layout: Layout) {
    if let Some((key, compact)) = as_fields(body, media) {
        let document = Document {
            compact,
            style: Style::Compact,
        };
        return writer.inline_object(|writer| document.write(writer, key, layout));
    }
    match layout {
        Layout::Indented => writer.object(|writer| write_members(writer, body, layout)),
        _ => writer.inline_object(|writer| write_members(writer, body, layout)),
    }
}

/// Gives the key too.
fn as_fields(body: &[u8], media: Media<'_>) -> Option<(&'static str, Vec<u8>)> {
    let names = match media {
        _ if body.len() > MAX_INLINE_BODY => return None,
        Media::Protobuf if !is_text(body) => {
            return Some(("protobuf", to_json(body, &Names::default())?));
        }
        Media::Grpc { names } => Names::parse(names),
        Media::Connect { is_json: false } => Names::default(),
        _ => return None,
    };
    let messages = wire::out_of_envelopes(body)?.into_iter();
    let messages = Option::<Vec<_>>::from_iter(messages.map(|own| to_json(own, &names)))?;
    let json = match &messages[..] {
        [only] => only.clone(),
        _ => [&b"["[..], &messages.join(&b','), b"]"].concat(),
    };
    Some(("grpc", json))
}

fn write_members(writer: &mut JsonWriter, body: &[u8], layout: Layout) {
    let Some(text) = as_text(body) else {
        return write_base64(writer.key("base64"), body);
    };
    let without_line_end = text.strip_suffix('\n');
    if let Some(document) = Document::of(without_line_end.unwrap_or(text)) {
        document.write(writer, "json", layout);
        if without_line_end.is_some() {
            writer.key("newline").literal(true);
        }
    } else if layout != Layout::Indented
        && let Some(event) = Event::of(text)
    {
        if let Some(name) = event.name {
            writer.key("event").text(name);
        }
        event.data.write(writer, "data", layout);
    } else {
        write_text(writer.key("text"), text, layout);
    }
}

/// A STOMP frame ends in a NUL, and is text all the same.
fn as_text(body: &[u8]) -> Option<&str> {
    let is_frame = body.first().is_some_and(u8::is_ascii_uppercase) && body.contains(&b'\n');
    let text = body
        .strip_suffix(b"\0")
        .filter(|_| is_frame)
        .unwrap_or(body);
    str::from_utf8(body).ok().filter(|_| is_text(text))
}

fn write_base64(writer: &mut JsonWriter, body: &[u8]) {
    writer.out.push(b'"');
    writer
        .out
        .extend_from_slice(STANDARD.encode(body).as_bytes());
    writer.out.push(b'"');
}

fn write_text(writer: &mut JsonWriter, text: &str, layout: Layout) {
    let lines = || text.split_inclusive('\n');
    let may_split = match layout {
        Layout::Indented => true,
        // Indenting could multiply the size of a text that nobody reviews.
        Layout::Dense => text.len() <= MAX_INLINE_BODY,
        Layout::OneLine => false,
    };
    if may_split && lines().nth(1).is_some() {
        writer.list(lines(), JsonWriter::text);
    } else {
        writer.text(text);
    }
}

impl Document {
    /// Gives nothing for a text that no style gives back, or that is too large to review.
    fn of(text: &str) -> Option<Self> {
        let text = text.as_bytes();
        let mut cursor = Cursor::new(text);
        let is_container = matches!(cursor.peek().ok()?, JsonType::Object | JsonType::Array);
        if !is_container || text.len() > MAX_INLINE_BODY {
            return None;
        }
        let compact = cursor.compact().ok()?;
        if compact.len() == text.len() {
            let style = Style::Compact;
            return Some(Self { compact, style });
        }
        let style = Style::guess(text);
        let mut again = Vec::with_capacity(text.len());
        json::lay_out(&compact, style, 0, &mut again);
        (again == text).then_some(Self { compact, style })
    }

    fn write(&self, writer: &mut JsonWriter, key: &str, layout: Layout) {
        let depth = writer.depth();
        let out = &mut writer.key(key).out;
        match layout {
            Layout::Indented => json::lay_out(&self.compact, Style::Indent2, depth, out),
            Layout::Dense => json::lay_out_densely(&self.compact, depth, out),
            Layout::OneLine => json::lay_out(&self.compact, Style::Spaced, depth, out),
        }
        if self.style != Style::Compact {
            writer.key("style").text(self.style.name());
        }
    }
}

impl<'a> Event<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let mut rest = text.strip_suffix("\n\n")?;
        let mut name = None;
        if let Some(named) = rest.strip_prefix("event: ") {
            let (first_line, others) = named.split_once('\n')?;
            name = Some(first_line);
            rest = others;
        }
        let data = Document::of(rest.strip_prefix("data: ")?)?;
        Some(Self { name, data })
    }
}
