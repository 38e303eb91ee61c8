//! Reading JSON so that every float comes back as it was written.
//!
//! Without its `float_roundtrip` feature, which we may not turn on for our users, serde_json can be off in the last digit.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::syntax::json::{Cursor, JsonType, SyntaxError};

pub(super) fn from_slice<T: DeserializeOwned>(document: &[u8]) -> serde_json::Result<T> {
    let (mut reader, mut cursor) = (
        Reader {
            document,
            has_floats: false,
            fits: true,
        },
        Cursor::new(document),
    );
    match reader.value(&mut cursor) {
        Ok(value) if reader.has_floats && reader.fits && cursor.at_end() => {
            serde_json::from_value(value)
        }
        _ => serde_json::from_slice(document),
    }
}

struct Reader<'a> {
    document: &'a [u8],
    has_floats: bool,
    /// Whether a `Value` can hold the document: it has no room for a 128-bit integer.
    fits: bool,
}

impl Reader<'_> {
    fn value(&mut self, cursor: &mut Cursor<'_>) -> Result<Value, SyntaxError> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (mut members, mut elements) = (Map::new(), Vec::new());
        Ok(match cursor.peek()? {
            JsonType::Object => {
                cursor.object(|cursor, key| {
                    self.value(cursor)
                        .map(|value| drop(members.insert(text(&key.decoded()), value)))
                })?;
                members.into()
            }
            JsonType::Array => {
                cursor.array(|cursor, _| self.value(cursor).map(|value| elements.push(value)))?;
                elements.into()
            }
            JsonType::String => text(&cursor.string()?.decoded()).into(),
            JsonType::Boolean => (self.document[cursor.value()?] == *b"true").into(),
            JsonType::Null => cursor.value().map(|_| Value::Null)?,
            JsonType::Number => self.number(&text(&self.document[cursor.value()?])),
        })
    }

    fn number(&mut self, written: &str) -> Value {
        let is_float = written.contains(['.', 'e', 'E']);
        let value = match is_float {
            true => written
                .parse::<f64>()
                .ok()
                .filter(|float| float.is_finite())
                .map(Value::from),
            false => written
                .parse::<u64>()
                .map(Value::from)
                .or(written.parse::<i64>().map(Value::from))
                .ok(),
        };
        self.has_floats |= is_float;
        self.fits &= value.is_some();
        value.unwrap_or_default()
    }
}
