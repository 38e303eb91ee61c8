//! How one value is written in its document.

use std::borrow::Cow;

use crate::syntax::binary::{Dialect, Head};
use crate::syntax::edit::{self, Edit};
use crate::syntax::escapes::{self, Escape};
use crate::syntax::json::{self, Cursor, JsonType};
use crate::syntax::{events, form};

/// The escapes of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Verbatim,
    JsonString,
    /// A number, `true`, `false` or `null`.
    JsonNumber,
    Percent,
    /// XML's and HTML's.
    Entities,
    Cdata,
    /// CSV's, in which a quote is written twice.
    Doubled,
    /// The `data:` lines of one server-sent event.
    EventData,
    BinaryNumber(Dialect),
}

impl Quoting {
    pub(super) fn decode(self, raw: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::JsonString if raw.contains(&b'\\') => Cow::Owned(json::unescape(raw)),
            Self::Doubled if raw.contains(&b'"') => edit::replace_all(raw, b"\"\"", b"\"").into(),
            Self::Percent => form::decode(raw),
            Self::Entities => escapes::decode(raw, Escape::Html),
            Self::EventData => events::blank_line_starts(raw),
            Self::BinaryNumber(dialect) => Cow::Owned(dialect.scalar_text(raw).into_bytes()),
            _ => Cow::Borrowed(raw),
        }
    }

    /// The byte that starts each escape.
    pub(super) fn escape_byte(self) -> Option<u8> {
        match self {
            Self::JsonString => Some(b'\\'),
            Self::Percent => Some(b'%'),
            Self::Entities => Some(b'&'),
            _ => None,
        }
    }

    /// Writes a value, without the quotes around it.
    pub(super) fn encode(self, text: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len());
        match self {
            Self::Verbatim => out.extend_from_slice(text),
            Self::JsonString => json::escape(text, &mut out),
            Self::JsonNumber if is_json_number(text) => out.extend_from_slice(text),
            Self::JsonNumber => json::quote(text, &mut out),
            Self::Percent => form::encode(text, &mut out),
            Self::Entities => escape_markup(text, b"&<>\"'", &mut out),
            Self::Doubled => out = edit::replace_all(text, b"\"", b"\"\""),
            Self::Cdata => out = edit::replace_all(text, b"]]>", b"]]]]><![CDATA[>"),
            Self::EventData => out = edit::replace_all(text, b"\n", b"\ndata: "),
            Self::BinaryNumber(dialect) => {
                out = match str::from_utf8(text).map(str::parse) {
                    Ok(Ok(number)) => dialect.write(Head::Integer(number)),
                    _ => dialect.string(text),
                }
            }
        }
        out
    }

    /// Turns edits of the decoded value into edits of `raw`.
    pub(super) fn lift(self, raw: &[u8], mut edits: Vec<Edit>) -> Vec<Edit> {
        let escape = match self {
            Self::JsonString => Some(Escape::Json),
            Self::Percent => Some(Escape::Percent),
            Self::Entities => Some(Escape::Html),
            Self::Verbatim | Self::Cdata | Self::EventData => None,
            Self::JsonNumber | Self::BinaryNumber(_) | Self::Doubled => {
                let whole = edit::apply(&self.decode(raw), edits);
                return vec![Edit::new(0..raw.len(), self.encode(&whole))];
            }
        };
        if let Some(escape) = escape {
            escapes::undone(raw, escape, &mut |_, trail| {
                for edit in &mut edits {
                    edit.span = trail.back(edit.span.clone());
                }
            });
        }
        for edit in &mut edits {
            edit.text = self.encode(&edit.text);
        }
        edits
    }
}

/// Writes `text` with an entity for each of the `special` bytes.
pub(super) fn escape_markup(text: &[u8], special: &[u8], out: &mut Vec<u8>) {
    for byte in text {
        match byte {
            _ if !special.contains(byte) => out.push(*byte),
            b'&' => out.extend_from_slice(b"&amp;"),
            b'<' => out.extend_from_slice(b"&lt;"),
            b'>' => out.extend_from_slice(b"&gt;"),
            b'"' => out.extend_from_slice(b"&quot;"),
            _ => out.extend_from_slice(format!("&#{byte};").as_bytes()),
        }
    }
}

fn is_json_number(text: &[u8]) -> bool {
    let mut cursor = Cursor::new(text);
    matches!(cursor.peek(), Ok(JsonType::Number)) && cursor.value().is_ok() && cursor.at_end()
}
