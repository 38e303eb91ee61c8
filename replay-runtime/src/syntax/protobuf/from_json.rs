//! Reading a message from its JSON.

use std::collections::BTreeMap;

use super::names::{FieldName, Names};
use super::split_key;
use super::wire::{self, Value};
use crate::syntax::json::{Cursor, JsonType, SyntaxError};

/// A text that is not the JSON of a message.
struct Malformed;

impl From<SyntaxError> for Malformed {
    fn from(_: SyntaxError) -> Self {
        Self
    }
}

/// Any field may have been given another value, of any type.
pub(crate) fn from_json(text: &[u8]) -> Option<Vec<u8>> {
    from_json_with_names(text).map(|(bytes, _)| bytes)
}

/// Gives the names that its keys have too.
pub(crate) fn from_json_with_names(text: &[u8]) -> Option<(Vec<u8>, Names)> {
    let mut reader = Reader {
        text,
        names: Names::default(),
    };
    reader.names.types.push(BTreeMap::new());
    // What is left of a message that has lost all its fields.
    if text == b"null" {
        return Some((Vec::new(), reader.names));
    }
    match reader.object(&mut Cursor::new(text), Some(0)).ok()? {
        Object::Message(bytes) => Some((bytes, reader.names)),
        Object::Fixed(_) => None,
    }
}

/// The bytes that `\x` and hexadecimal digits stand for.
pub(super) fn hex_of(text: &[u8]) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix(b"\\x")?).ok()
}

/// What a JSON object stands for.
enum Object {
    Message(Vec<u8>),
    Fixed(Value<'static>),
}

/// A text, and the names that it has shown so far.
struct Reader<'t> {
    text: &'t [u8],
    names: Names,
}

impl Reader<'_> {
    /// `position` is that of its type, if the way to it has names.
    fn object(
        &mut self,
        cursor: &mut Cursor<'_>,
        position: Option<usize>,
    ) -> Result<Object, Malformed> {
        let mut object = Object::Message(Vec::new());
        cursor.object(|cursor, key| {
            let Object::Message(bytes) = &mut object else {
                return Err(Malformed);
            };
            let key = key.decoded();
            let Some((number, name)) = split_key(&key) else {
                let value = fixed(&key, &self.text[cursor.value()?]).filter(|_| bytes.is_empty());
                object = Object::Fixed(value.ok_or(Malformed)?);
                return Ok(());
            };
            let is_repeated = matches!(cursor.peek()?, JsonType::Array);
            let named = position.filter(|_| !name.is_empty());
            if let Some(position) = named {
                self.names.types[position]
                    .entry(number)
                    .or_insert_with(|| FieldName {
                        name: String::from_utf8_lossy(name).into_owned(),
                        is_repeated,
                        message: None,
                    });
            }
            match is_repeated {
                true => cursor.array(|cursor, _| self.value(cursor, number, named, bytes)),
                false => self.value(cursor, number, named, bytes),
            }
        })?;
        Ok(object)
    }

    /// `named` is the position of the type in which the field has a name.
    fn value(
        &mut self,
        cursor: &mut Cursor<'_>,
        number: u64,
        named: Option<usize>,
        out: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        match cursor.peek()? {
            JsonType::String => {
                let text = cursor.string()?.decoded();
                wire::write(
                    number,
                    Value::Delimited(&hex_of(&text).unwrap_or(text.into())),
                    out,
                );
            }
            JsonType::Number => {
                let digits = str::from_utf8(&self.text[cursor.value()?]).map_err(|_| Malformed)?;
                let value = digits
                    .parse()
                    .or_else(|_| digits.parse().map(i64::cast_unsigned));
                wire::write(number, Value::Varint(value.map_err(|_| Malformed)?), out);
            }
            JsonType::Object => {
                let position = named.and_then(|outer| self.type_of(outer, number));
                match self.object(cursor, position)? {
                    Object::Message(bytes) => wire::write(number, Value::Delimited(&bytes), out),
                    Object::Fixed(value) => wire::write(number, value, out),
                }
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    fn type_of(&mut self, outer: usize, number: u64) -> Option<usize> {
        let types = &mut self.names.types;
        let new = types.len();
        let position = *types[outer].get_mut(&number)?.message.get_or_insert(new);
        types.extend((position == new).then(BTreeMap::new));
        Some(position)
    }
}

/// A value that has been replaced by a text is zero.
fn fixed(kind: &[u8], written: &[u8]) -> Option<Value<'static>> {
    let digits = str::from_utf8(written).ok()?;
    let digits = if digits.starts_with('"') { "0" } else { digits };
    Some(match kind {
        b"double" => Value::Fixed64(digits.parse::<f64>().ok()?.to_bits()),
        b"float" => Value::Fixed32(digits.parse::<f32>().ok()?.to_bits()),
        b"fixed64" => Value::Fixed64(digits.parse().ok()?),
        b"fixed32" => Value::Fixed32(digits.parse().ok()?),
        _ => return None,
    })
}
