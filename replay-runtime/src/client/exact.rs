//! Reading JSON so that every float comes back as it was written.
//!
//! Without its `float_roundtrip` feature, which we may not turn on for our users, serde_json can be
//! off in the last digit.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::syntax::json::{Cursor, JsonType, SyntaxError};

pub(super) fn from_slice<T: DeserializeOwned>(document: &[u8]) -> serde_json::Result<T> {
    let mut builder = ValueBuilder {
        document,
        has_floats: false,
        fits: true,
    };
    let mut cursor = Cursor::new(document);
    match builder.value(&mut cursor) {
        Ok(value) if builder.has_floats && builder.fits && cursor.at_end() => {
            serde_json::from_value(value)
        }
        _ => serde_json::from_slice(document),
    }
}

/// Builds a `Value`, with the standard library's exact parser for its floats.
struct ValueBuilder<'a> {
    document: &'a [u8],
    has_floats: bool,
    /// Whether a `Value` can hold the document: it has no room for a 128-bit integer.
    fits: bool,
}

impl ValueBuilder<'_> {
    fn value(&mut self, cursor: &mut Cursor<'_>) -> Result<Value, SyntaxError> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(match cursor.peek()? {
            JsonType::Object => {
                let mut members = Map::new();
                cursor.object(|cursor, key| {
                    members.insert(text(&key.decoded()), self.value(cursor)?);
                    Ok::<_, SyntaxError>(())
                })?;
                members.into()
            }
            JsonType::Array => {
                let mut elements = Vec::new();
                cursor.array(|cursor, _| {
                    elements.push(self.value(cursor)?);
                    Ok::<_, SyntaxError>(())
                })?;
                elements.into()
            }
            JsonType::String => text(&cursor.string()?.decoded()).into(),
            JsonType::Boolean => (self.document[cursor.value()?] == *b"true").into(),
            JsonType::Null => cursor.value().map(|_| Value::Null)?,
            JsonType::Number => self.number(&text(&self.document[cursor.value()?])),
        })
    }

    fn number(&mut self, written: &str) -> Value {
        let value = if written.contains(['.', 'e', 'E']) {
            self.has_floats = true;
            let float = written.parse::<f64>().ok();
            float.filter(|float| float.is_finite()).map(Value::from)
        } else if written.starts_with('-') {
            written.parse::<i64>().ok().map(Value::from)
        } else {
            written.parse::<u64>().ok().map(Value::from)
        };
        self.fits &= value.is_some();
        value.unwrap_or_default()
    }
}
