//! From a message to its fields.

use std::collections::BTreeMap;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::encodings::{decode, header_text, to_text};
use crate::exchange::Error;
use crate::protocol::IGNORED;
use crate::syntax::head::HeaderBlock;
use crate::syntax::limits::{MAX_DOCUMENT_DEPTH, too_nested};
use crate::syntax::tree::parse::multipart;
use crate::syntax::{is_text, parameter};

pub(super) const HEADERS: &str = "headers";
pub(super) const PARTS: &str = "parts";
pub(super) const MESSAGE: &str = "message";

/// The lines of a text or a page that is shown to the reader.
pub(super) const TEXT: &str = "text";
/// Those of one that is not UTF-8, with a character for each byte.
pub(super) const LATIN1: &str = "latin1";
/// Any other text, such as an attachment. It is one string, so a document in it has fields.
pub(super) const CONTENT: &str = "content";
pub(super) const BASE64: &str = "base64";

pub(super) const ENCODING: &str = "content-transfer-encoding";

/// The headers that a client makes anew for each mail.
const FREE: [&str; 2] = ["date", "message-id"];

/// A message, or one of its parts.
pub(super) struct Part<'t> {
    pub(super) text: &'t [u8],
    pub(super) head: HeaderBlock<'t>,
}

/// What a part holds.
pub(super) enum Content {
    /// Each is a span of the part's text.
    Parts(Vec<Range<usize>>),
    Message,
    /// The key and the value of its field.
    Leaf(&'static str, Value),
}

pub(in crate::wire::smtp) fn to_json(message: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(Part::new(message).fields(0)?.to_string().into_bytes())
}

impl<'t> Part<'t> {
    pub(super) fn new(text: &'t [u8]) -> Self {
        let head = HeaderBlock::read(text, 0);
        Self { text, head }
    }

    pub(super) fn body(&self) -> &'t [u8] {
        &self.text[self.head.end..]
    }

    /// The name of each header in lower case, and its value. `None` for one that is not matched.
    pub(super) fn headers(&self) -> Vec<(String, Option<String>)> {
        let mut headers = Vec::new();
        for line in &self.head.lines {
            let name = to_text(&self.text[line.name.clone()]).to_ascii_lowercase();
            let value = header_text(&self.text[line.value.clone()]);
            let value = match &*name {
                ENCODING if decode(&value, b"").is_some() => None,
                name if FREE.contains(&name) => None,
                // It signs the date and the boundaries too.
                "dkim-signature" => Some(IGNORED.to_owned()),
                "content-type" => Some(without_boundary(&value)),
                _ => Some(value),
            };
            headers.push((name, value));
        }
        headers
    }

    pub(super) fn content(&self) -> Content {
        let content_type = header_text(self.head.text("content-type").as_bytes());
        let essence = content_type
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase();
        let boundary =
            parameter(&content_type, "boundary").filter(|_| essence.starts_with("multipart/"));
        if let Some((_, parts)) = boundary.and_then(|own| multipart::split(self.body(), own)) {
            let start = self.head.end;
            return Content::Parts(
                parts
                    .iter()
                    .map(|own| start + own.start..start + own.end)
                    .collect(),
            );
        }
        let bytes = decode(self.head.text(ENCODING).trim(), self.body());
        if essence == "message/rfc822" && bytes.as_deref() == Some(self.body()) {
            return Content::Message;
        }
        let bytes = bytes.unwrap_or(self.body().into());
        let disposition = self.head.text("content-disposition").to_ascii_lowercase();
        let is_shown = matches!(&*essence, "" | "text/plain" | "text/html")
            && !disposition.starts_with("attachment");
        let lines = || to_text(&bytes).lines().collect();
        match str::from_utf8(&bytes) {
            Ok(_) if is_shown => Content::Leaf(TEXT, lines()),
            Err(_) if is_shown && !bytes.contains(&0) => Content::Leaf(LATIN1, lines()),
            Ok(text) if is_text(&bytes) => Content::Leaf(CONTENT, text.into()),
            _ => Content::Leaf(BASE64, STANDARD.encode(&bytes).into()),
        }
    }

    fn fields(&self, depth: usize) -> Result<Value, Error> {
        if depth == MAX_DOCUMENT_DEPTH {
            return Err(too_nested());
        }
        let inner = |text| Part::new(text).fields(depth + 1);
        let (key, content) = match self.content() {
            Content::Parts(parts) => {
                let parts = parts.into_iter().map(|span| inner(&self.text[span]));
                (PARTS, parts.collect::<Result<_, _>>()?)
            }
            Content::Message => (MESSAGE, inner(self.body())?),
            Content::Leaf(key, value) => (key, value),
        };
        let mut headers = BTreeMap::<String, Vec<String>>::new();
        for (name, value) in self.headers() {
            if let Some(value) = value {
                headers.entry(name).or_default().push(value);
            }
        }
        let headers = headers
            .into_iter()
            .map(|(name, mut values)| match values.len() {
                1 => (name, Value::from(values.pop())),
                _ => (name, values.into()),
            });
        // Sorted, whether or not the user's build has serde_json keep the order of members.
        let fields = BTreeMap::from([(HEADERS, headers.collect()), (key, content)]);
        Ok(fields.into_iter().collect())
    }
}

fn without_boundary(content_type: &str) -> String {
    let is_kept =
        |own: &&str| !own.is_empty() && !own.to_ascii_lowercase().starts_with("boundary=");
    Vec::from_iter(content_type.split(';').map(str::trim).filter(is_kept)).join("; ")
}
