//! A body as a person wants to read it.

use std::fmt::Write;

use encoding_rs::Encoding;
use replay_runtime::Headers;
use serde::de::IgnoredAny;

use crate::coding;

const PREVIEW_BYTES: usize = 32;
/// Indentation stops growing here, or deep nesting would make the output quadratic.
const DEEPEST_INDENT: usize = 32;

/// Undoes content codings and character sets, and indents JSON. Of other bytes it gives the first few.
pub(crate) fn body(headers: &Headers, stored: &[u8]) -> String {
    let decoded = coding::decode(&coding::declared(headers), stored)
        .ok()
        .flatten();
    let bytes = decoded.as_deref().unwrap_or(stored);
    match (coding::as_text(bytes), charset(headers)) {
        (Some(text), _) if serde_json::from_str::<IgnoredAny>(text).is_ok() => indented(text),
        (Some(text), _) => text.replace("\r\n", "\n"),
        (None, Some(charset)) => charset.decode(bytes).0.replace("\r\n", "\n"),
        (None, None) => {
            let ellipsis = if bytes.len() > PREVIEW_BYTES {
                "…"
            } else {
                ""
            };
            format!(
                "({} binary bytes: {}{ellipsis})",
                bytes.len(),
                hex::encode(&bytes[..bytes.len().min(PREVIEW_BYTES)])
            )
        }
    }
}

/// The character set that `Content-Type` names, unless it is UTF-8.
pub(crate) fn charset(headers: &Headers) -> Option<&'static Encoding> {
    let media_type = String::from_utf8_lossy(headers.get("content-type")?).to_ascii_lowercase();
    let label = media_type
        .split(';')
        .find_map(|parameter| parameter.trim().strip_prefix("charset="))?;
    Encoding::for_label(label.trim_matches('"').as_bytes())
        .filter(|charset| *charset != encoding_rs::UTF_8)
}

/// Works on the text of valid JSON, since a parsed value would round numbers and reorder keys.
fn indented(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    let (mut depth, mut in_string, mut escaped, mut previous) = (0, false, false, ' ');
    for character in json.chars() {
        if in_string {
            (in_string, escaped) = (escaped || character != '"', !escaped && character == '\\');
        } else if character.is_ascii_whitespace() {
            continue;
        } else {
            let (opened, closes) = (
                matches!(previous, '{' | '['),
                matches!(character, '}' | ']'),
            );
            depth = depth + usize::from(opened) - usize::from(closes);
            if opened != closes || previous == ',' {
                let _ = write!(shown, "\n{:1$}", "", 2 * depth.min(DEEPEST_INDENT));
            } else if previous == ':' {
                shown.push(' ');
            }
            (in_string, previous) = (character == '"', character);
        }
        shown.push(character);
    }
    shown
}
