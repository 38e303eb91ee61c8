//! JSON to a tree. serde_json tells a visitor no position, so the reader under it counts lines.

use std::cell::Cell;
use std::{fmt, io};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::node::{Node, NodeValue};
use super::remark::Remark;
use crate::limits::{DEPTH_LIMIT, too_deep};

pub(super) fn parse(text: &str) -> Result<Node, Remark> {
    let text = without_lone_surrogates(text);
    let source = TrackedText {
        text: &text,
        offset: Cell::new(0),
        line: Cell::new(1),
    };
    let mut json = serde_json::Deserializer::from_reader(&source);
    let builder = NodeBuilder {
        source: &source,
        depth: 0,
    };
    let parsed = builder
        .deserialize(&mut json)
        .and_then(|root| json.end().map(|()| root));
    parsed.map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => Remark::new(source.line.get(), "the JSON is cut short"),
        _ => Remark::new(source.line.get(), format!("bad JSON: {error}")),
    })
}

/// Browsers write half a surrogate pair where they cut a body short, and serde_json refuses that.
fn without_lone_surrogates(text: &str) -> Vec<u8> {
    /// The length of `\uXXXX`.
    const ESCAPE: usize = 6;
    let code_unit_at = |at: usize| {
        let digits = text.get(at..at + ESCAPE)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut bytes = text.as_bytes().to_vec();
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match (code_unit_at(at), code_unit_at(at + ESCAPE)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => next = at + 2 * ESCAPE,
            (Some(0xd800..0xe000), _) => bytes[at..at + ESCAPE].copy_from_slice(b"\\ufffd"),
            _ => {}
        }
    }
    bytes
}

/// Gives serde_json one byte at a time, and so knows how far it has read.
struct TrackedText<'a> {
    text: &'a [u8],
    offset: Cell<usize>,
    line: Cell<usize>,
}

impl TrackedText<'_> {
    fn read_so_far(&self) -> &[u8] {
        &self.text[..self.offset.get()]
    }

    /// The number that was just parsed, as it is written. The parser has looked one byte past it.
    fn last_number(&self) -> &[u8] {
        let read = self.read_so_far();
        let end = read
            .iter()
            .rposition(u8::is_ascii_digit)
            .map_or(0, |at| at + 1);
        let before = read[..end]
            .iter()
            .rposition(|byte| !b"0123456789+-.eE".contains(byte));
        &read[before.map_or(0, |at| at + 1)..end]
    }
}

impl io::Read for &TrackedText<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(byte), Some(slot)) = (self.text.get(self.offset.get()), buffer.first_mut())
        else {
            return Ok(0);
        };
        // A break belongs to the line that it ends, since the parser looks past a number.
        if self.read_so_far().last() == Some(&b'\n') {
            self.line.set(self.line.get() + 1);
        }
        *slot = *byte;
        self.offset.set(self.offset.get() + 1);
        Ok(1)
    }
}

/// Deserialises one value as a node.
#[derive(Clone, Copy)]
struct NodeBuilder<'a> {
    source: &'a TrackedText<'a>,
    depth: usize,
}

impl NodeBuilder<'_> {
    fn node(self, value: NodeValue) -> Node {
        Node {
            line: self.source.line.get(),
            value,
        }
    }

    fn bare(self, value: impl ToString) -> Node {
        self.node(NodeValue::Bare(value.to_string().into()))
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == DEPTH_LIMIT {
            Err(E::custom(too_deep()))
        } else {
            Ok(Self {
                depth: self.depth + 1,
                ..self
            })
        }
    }
}

impl<'de> DeserializeSeed<'de> for NodeBuilder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for NodeBuilder<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(self.node(NodeValue::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(self.bare(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(self.bare(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(self.bare(value))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node, E> {
        Ok(self.bare(String::from_utf8_lossy(self.source.last_number())))
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(self.node(NodeValue::Text(value.to_owned().into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let line = self.source.line.get();
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Node {
            line,
            value: NodeValue::List(items.into()),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let line = self.source.line.get();
        let inner = self.deeper()?;
        let mut pairs = Vec::new();
        while let Some(pair) = access.next_entry_seed(inner, inner)? {
            pairs.push(pair);
        }
        Ok(Node {
            line,
            value: NodeValue::Map(pairs.into()),
        })
    }
}
