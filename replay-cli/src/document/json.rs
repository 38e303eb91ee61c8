//! JSON to a tree.

use bytes::Bytes;
use replay_runtime::__cli::{Cursor, JsonType, RawString, SyntaxError};

use super::node::{Node, NodeValue, Remark};
use crate::limits::{DEPTH_LIMIT, too_deep};

/// Why a text gives no tree.
enum Flaw {
    Syntax(SyntaxError),
    TooDeep,
}

impl From<SyntaxError> for Flaw {
    fn from(error: SyntaxError) -> Self {
        Self::Syntax(error)
    }
}

pub(super) fn parse(text: &str) -> Result<Node, Remark> {
    let text = text.trim_ascii_end().as_bytes();
    let mut cursor = Cursor::new(text);
    let error = match node(&mut cursor, text, 0) {
        Ok(root) if cursor.at_end() => return Ok(root),
        Ok(_) => cursor.expected("the end of the file"),
        Err(Flaw::Syntax(error)) => error,
        Err(Flaw::TooDeep) => return Err(Remark::new(cursor.line(), too_deep())),
    };
    if error.at == text.len() {
        return Err(Remark::new(cursor.line(), "the JSON is cut short"));
    }
    let line_start = memchr::memrchr(b'\n', &text[..error.at]).map_or(0, |end| end + 1);
    let column = error.at - line_start + 1;
    let message = format!("bad JSON: {error} at column {column}");
    Err(Remark::new(cursor.line(), message))
}

fn node(cursor: &mut Cursor<'_>, text: &[u8], depth: usize) -> Result<Node, Flaw> {
    let json_type = cursor.peek()?;
    let line = cursor.line();
    let value = match json_type {
        JsonType::Object | JsonType::Array if depth == DEPTH_LIMIT => return Err(Flaw::TooDeep),
        JsonType::Object => {
            let mut pairs = Vec::new();
            cursor.object(|cursor, key| {
                let key = Node {
                    line: cursor.line(),
                    value: string(key),
                };
                node(cursor, text, depth + 1).map(|value| pairs.push((key, value)))
            })?;
            NodeValue::Map(pairs.into())
        }
        JsonType::Array => {
            let mut items = Vec::new();
            cursor.array(|cursor, _| node(cursor, text, depth + 1).map(|item| items.push(item)))?;
            NodeValue::List(items.into())
        }
        JsonType::String => string(cursor.string()?),
        JsonType::Null => cursor.value().map(|_| NodeValue::Null)?,
        _ => NodeValue::Bare(Bytes::copy_from_slice(&text[cursor.value()?])),
    };
    Ok(Node { line, value })
}

/// Browsers write half a surrogate pair where they cut a body short. It decodes to three bytes that
/// start with 0xED, and becomes one replacement character.
fn string(raw: RawString<'_>) -> NodeValue {
    let mut text = String::new();
    for chunk in raw.decoded().utf8_chunks() {
        text += chunk.valid();
        if chunk.invalid().starts_with(&[0xed]) {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    NodeValue::Text(text.into())
}
