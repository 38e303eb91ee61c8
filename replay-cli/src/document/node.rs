//! The tree, and typed access to it. Errors name the line and never the value, which may be a
//! secret.

use std::fmt::Display;
use std::path::Path;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use bytes::Bytes;
use replay_runtime::__cli::JsonWriter;
use serde::de::IgnoredAny;

/// A value, and the line on which it starts.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) line: usize,
    pub(crate) value: NodeValue,
}

/// What a node holds. It is cheap to clone, since a YAML alias is a clone.
#[derive(Clone, Debug)]
pub(crate) enum NodeValue {
    Null,
    /// An unquoted scalar: a number, a boolean, or in YAML any word.
    Bare(Bytes),
    Text(Bytes),
    Binary(Bytes),
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

impl Node {
    pub(crate) fn remark(&self, message: impl Display) -> Remark {
        Remark::new(self.line, message)
    }

    /// The value of a key, unless it is missing or null.
    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        let NodeValue::Map(pairs) = &self.value else {
            return None;
        };
        let (_, value) = pairs
            .iter()
            .rfind(|(name, _)| name.scalar().is_some_and(|name| name == key.as_bytes()))?;
        (!matches!(value.value, NodeValue::Null)).then_some(value)
    }

    pub(crate) fn require(&self, key: &str) -> Result<&Node, Remark> {
        self.get(key)
            .ok_or_else(|| self.remark(format!("`{key}` is missing here")))
    }

    /// The text of a key, if it has any.
    pub(crate) fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text().ok().filter(|text| !text.is_empty())
    }

    pub(crate) fn scalar(&self) -> Option<&Bytes> {
        match &self.value {
            NodeValue::Bare(bytes) | NodeValue::Text(bytes) | NodeValue::Binary(bytes) => {
                Some(bytes)
            }
            _ => None,
        }
    }

    pub(crate) fn bytes(&self) -> Result<Bytes, Remark> {
        self.scalar()
            .cloned()
            .ok_or_else(|| self.remark("expected a string here"))
    }

    /// The bytes of a key; none if the key is missing.
    pub(crate) fn bytes_of(&self, key: &str) -> Result<Bytes, Remark> {
        self.get(key).map_or(Ok(Bytes::new()), Node::bytes)
    }

    pub(crate) fn text(&self) -> Result<&str, Remark> {
        self.scalar()
            .and_then(|bytes| str::from_utf8(bytes).ok())
            .ok_or_else(|| self.remark("expected text here"))
    }

    pub(crate) fn integer(&self) -> Result<i64, Remark> {
        let integer = self.text().ok().and_then(|text| text.trim().parse().ok());
        integer.ok_or_else(|| self.remark("expected a whole number here"))
    }

    pub(crate) fn base64(&self) -> Result<Bytes, Remark> {
        from_base64(&self.bytes()?).ok_or_else(|| self.remark("expected base64 here"))
    }

    pub(crate) fn list(&self) -> Result<&[Node], Remark> {
        match &self.value {
            NodeValue::List(items) => Ok(items),
            _ => Err(self.remark("expected a list here")),
        }
    }

    /// The items of a key's list; none if the key is missing.
    pub(crate) fn list_of(&self, key: &str) -> Result<&[Node], Remark> {
        self.get(key).map_or(Ok(&[]), Node::list)
    }

    /// Compact JSON, with keys in the order that they appear.
    pub(crate) fn to_json(&self) -> Vec<u8> {
        JsonWriter::compact(|writer| self.write_json(writer))
    }

    fn write_json(&self, writer: &mut JsonWriter) {
        match &self.value {
            NodeValue::Null => writer.raw(b"null"),
            NodeValue::Bare(bytes) if serde_json::from_slice::<IgnoredAny>(bytes).is_ok() => {
                writer.raw(bytes);
            }
            NodeValue::Bare(bytes) | NodeValue::Text(bytes) | NodeValue::Binary(bytes) => {
                writer.text(&String::from_utf8_lossy(bytes));
            }
            NodeValue::List(items) => writer.list(&**items, |writer, item| item.write_json(writer)),
            NodeValue::Map(pairs) => writer.object(|writer| {
                for (key, value) in &**pairs {
                    let name = String::from_utf8_lossy(key.scalar().map_or(b"null", |name| name));
                    value.write_json(writer.key(&name));
                }
            }),
        }
    }
}

/// Base64 as recorders write it: wrapped or not, padded or not.
pub(crate) fn from_base64(text: &[u8]) -> Option<Bytes> {
    let mut digits: Vec<u8> = text
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .collect();
    while digits.pop_if(|last| *last == b'=').is_some() {}
    STANDARD_NO_PAD.decode(digits).ok().map(Bytes::from)
}

/// Something to say about a line of a file.
#[derive(Debug)]
pub(crate) struct Remark {
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl Remark {
    pub(crate) fn new(line: usize, message: impl Display) -> Self {
        Self {
            line,
            message: message.to_string(),
        }
    }

    pub(crate) fn in_file(&self, path: &Path) -> String {
        format!("{}:{}: {}", path.display(), self.line, self.message)
    }
}
