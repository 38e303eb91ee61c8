//! A body as a person wants to read it.

use std::str::Chars;

use replay_runtime::Headers;
use serde::de::IgnoredAny;

use crate::stored_body;

const PREVIEW_BYTES: usize = 32;
/// Indentation stops growing here, or deep nesting would make the output quadratic.
const DEEPEST_INDENT: usize = 32;

/// Undoes content codings and character sets, and indents JSON. Of other bytes it gives the first
/// few.
pub(crate) fn body(headers: &Headers, stored: &[u8]) -> String {
    let decoded = stored_body::decompress(headers, stored).ok().flatten();
    let bytes = decoded.as_deref().unwrap_or(stored);
    match (stored_body::as_text(bytes), stored_body::charset(headers)) {
        (Some(text), _) if serde_json::from_str::<IgnoredAny>(text).is_ok() => indented(text),
        (Some(text), _) => text.replace("\r\n", "\n"),
        (None, Some(charset)) => charset.decode(bytes).0.replace("\r\n", "\n"),
        (None, None) => preview(bytes),
    }
}

fn preview(bytes: &[u8]) -> String {
    let mut shown = hex::encode(&bytes[..bytes.len().min(PREVIEW_BYTES)]);
    if bytes.len() > PREVIEW_BYTES {
        shown.push('…');
    }
    format!("({} binary bytes: {shown})", bytes.len())
}

/// Works on the text of valid JSON, since a parsed value would round numbers and reorder keys.
fn indented(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    let mut depth = 0;
    let mut previous = ' ';
    let mut characters = json.chars();
    while let Some(character) = characters.next() {
        if character.is_ascii_whitespace() {
            continue;
        }
        let follows_opening = matches!(previous, '{' | '[');
        let closes = matches!(character, '}' | ']');
        depth += usize::from(follows_opening);
        depth -= usize::from(closes);
        // An empty object or list stays on its line.
        if follows_opening != closes || previous == ',' {
            shown.push('\n');
            shown.push_str(&"  ".repeat(depth.min(DEEPEST_INDENT)));
        } else if previous == ':' {
            shown.push(' ');
        }
        shown.push(character);
        if character == '"' {
            copy_rest_of_string(&mut characters, &mut shown);
        }
        previous = character;
    }
    shown
}

fn copy_rest_of_string(characters: &mut Chars<'_>, shown: &mut String) {
    while let Some(character) = characters.next() {
        shown.push(character);
        match character {
            '\\' => shown.extend(characters.next()),
            '"' => return,
            _ => {}
        }
    }
}
