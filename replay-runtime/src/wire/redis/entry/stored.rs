//! RESP values as JSON, for a cassette. Each reads back to the same bytes.
//!
//! A bulk string, an integer, an array, a boolean and a null are their JSON namesakes. Any other
//! type is an object whose one member names it. Labels, which are objects too, add a name or a
//! meaning to a value and change nothing on the wire.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;

use crate::protocol::redis::{INFO, SET, UNORDERED};
use crate::syntax::json::{Cursor, JsonType, SyntaxError, quote};
use crate::wire::redis::resp::frame::{Aggregate, Frame, Scalar};
use crate::wire::stand_in::StandIn;

pub(super) const MAP: &str = "map";
pub(super) const BASE64: &str = "base64";
/// The label of a value of a hash.
pub(super) const FIELD: &str = "field";
/// The label of a value that is set only if its key is absent.
pub(super) const NX: &str = "nx";
/// The label of names and values that alternate on the wire.
pub(super) const PAIRS: &str = "pairs";
/// The label of a credential that has no name of its own.
pub(super) const PASSWORD: &str = "password";

/// Which cassettes a command or a reply is written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// Those of format 2. No key labels its members, and all that is UTF-8 is text.
    Older,
    Newest,
}

impl Form {
    pub(crate) fn of(stand_in: &StandIn) -> Self {
        if stand_in.server.is_told_apart {
            Self::Newest
        } else {
            Self::Older
        }
    }
}

/// JSON whose members keep their order, as `serde_json`'s don't.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Stored {
    Null,
    Boolean(bool),
    Integer(i64),
    String(Bytes),
    Array(Vec<Stored>),
    Object(Vec<(Bytes, Stored)>),
}

impl Stored {
    pub(super) fn bytes(bytes: &Bytes) -> Self {
        match str::from_utf8(bytes) {
            Ok(_) => Self::String(bytes.clone()),
            Err(_) => Self::String(STANDARD.encode(bytes).into()).tagged(BASE64),
        }
    }

    pub(super) fn tagged(self, tag: &'static str) -> Self {
        Self::Object(vec![(tag.into(), self)])
    }

    /// Whether it is an object whose one member has one of these names.
    pub(super) fn has_tag(&self, tags: &[&str]) -> bool {
        matches!(self, Self::Object(members) if matches!(&members[..], [(tag, _)] if tags.iter().any(|own| tag == own)))
    }

    /// Changes each member of an object.
    pub(super) fn map_members(self, change: impl Fn(&Bytes, Self) -> Self) -> Self {
        let Self::Object(members) = self else {
            return self;
        };
        let member = |(name, value)| {
            let value = change(&name, value);
            (name, value)
        };
        Self::Object(members.into_iter().map(member).collect())
    }

    /// Makes bytes of each string that has a control character. It is likely to state its own
    /// lengths, as protobuf does, and an edit as text would break those.
    pub(super) fn with_binary_apart(self) -> Self {
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        match self {
            Self::String(text) if text.iter().any(is_control) => {
                Self::String(STANDARD.encode(text).into()).tagged(BASE64)
            }
            Self::Array(items) => {
                Self::Array(items.into_iter().map(Self::with_binary_apart).collect())
            }
            other => other.map_members(|_, value| value.with_binary_apart()),
        }
    }

    /// Labels the value of a key. Keys often hold ids and tokens, so it is no member's name.
    pub(super) fn of_key(self, key: &Bytes) -> Self {
        let name = Self::bytes(key);
        Self::Object(vec![("name".into(), name), ("value".into(), self)])
    }

    /// Labels the value of a hash's field.
    pub(super) fn of_field(self, field: &Bytes) -> Self {
        match str::from_utf8(field) {
            Ok(_) => Self::Object(vec![(field.clone(), self)]).tagged(FIELD),
            Err(_) => self,
        }
    }

    /// Alternating names and values as an object, if the names are distinct text.
    pub(super) fn object_of(items: &[Self]) -> Option<Self> {
        let mut names = HashSet::new();
        let member = |pair: &[Self]| match pair {
            [Self::String(name), value] if names.insert(name.clone()) => {
                Some((name.clone(), value.clone()))
            }
            _ => None,
        };
        let members: Option<_> = items.chunks(2).map(member).collect();
        members.map(Self::Object)
    }

    /// Labels the settings of `CONFIG` that hold a credential, which their names don't show.
    pub(super) fn with_passwords_labelled(self) -> Self {
        let Self::Object(members) = self else {
            return self;
        };
        let label = |(name, value): (Bytes, Self)| {
            let lowered = name.to_ascii_lowercase();
            if lowered.ends_with(b"pass") || lowered == b"masterauth" {
                return (name, value.tagged(PASSWORD));
            }
            (name, value.with_passwords_labelled())
        };
        Self::Object(members.into_iter().map(label).collect())
    }

    pub(super) fn from_frame(frame: &Frame) -> Self {
        match frame {
            Frame::Null => Self::Null,
            Frame::NullArray => Self::Null.tagged("array"),
            Frame::Boolean(value) => Self::Boolean(*value),
            Frame::Integer(value) => Self::Integer(*value),
            Frame::Scalar(Scalar::Bulk, bytes) => Self::bytes(bytes),
            Frame::Scalar(kind, bytes) => Self::bytes(bytes).tagged(scalar_tag(*kind)),
            Frame::Aggregate(kind, items) => {
                let items: Vec<Self> = items.iter().map(Self::from_frame).collect();
                match kind {
                    Aggregate::Array => Self::Array(items),
                    Aggregate::Map => Self::object_of(&items)
                        .unwrap_or(Self::Array(items))
                        .tagged(MAP),
                    _ => Self::Array(items).tagged(aggregate_tag(*kind)),
                }
            }
        }
    }

    /// `None` if an edit has left something that is no RESP value.
    pub(super) fn to_frame(&self) -> Option<Frame> {
        let members = match self {
            Self::Null => return Some(Frame::Null),
            Self::Boolean(value) => return Some(Frame::Boolean(*value)),
            Self::Integer(value) => return Some(Frame::Integer(*value)),
            Self::String(text) => return Some(Frame::bulk(text.clone())),
            Self::Array(_) => return self.to_items().map(Frame::array),
            Self::Object(members) => members,
        };
        let (tag, content) = match &members[..] {
            [only] => only,
            _ => members.iter().find(|(name, _)| name == "value")?,
        };
        match (str::from_utf8(tag).ok()?, content) {
            ("value" | NX | PASSWORD | UNORDERED | INFO, value) => value.to_frame(),
            (FIELD, Self::Object(field)) => field.first()?.1.to_frame(),
            (BASE64, Self::String(text)) => STANDARD.decode(text).ok().map(Frame::bulk),
            ("array", Self::Null) => Some(Frame::NullArray),
            (PAIRS, pairs) => pairs.to_items().map(Frame::array),
            (tag, content) => content.to_scalar(tag).or_else(|| content.to_aggregate(tag)),
        }
    }

    fn to_scalar(&self, tag: &str) -> Option<Frame> {
        let mut kinds = Scalar::ALL.into_iter();
        let kind = kinds.find(|kind| scalar_tag(*kind) == tag)?;
        let Frame::Scalar(_, bytes) = self.to_frame()? else {
            return None;
        };
        let is_framed = kind.has_length() || !bytes.contains(&b'\n');
        is_framed.then_some(Frame::Scalar(kind, bytes))
    }

    fn to_aggregate(&self, tag: &str) -> Option<Frame> {
        let mut kinds = Aggregate::ALL.into_iter();
        let kind = kinds.find(|kind| aggregate_tag(*kind) == tag)?;
        let items = self.to_items()?;
        let is_whole = kind.values_for(kind.count_for(items.len())) == items.len();
        is_whole.then_some(Frame::Aggregate(kind, items))
    }

    /// An array's elements, or an object's names and values.
    fn to_items(&self) -> Option<Vec<Frame>> {
        match self {
            Self::Array(items) => items.iter().map(Self::to_frame).collect(),
            Self::Object(members) => members
                .iter()
                .flat_map(|(name, value)| [Some(Frame::bulk(name.clone())), value.to_frame()])
                .collect(),
            _ => None,
        }
    }

    pub(super) fn to_json(&self) -> Bytes {
        let mut json = Vec::new();
        self.write(&mut json);
        json.into()
    }

    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Boolean(value) => out.extend_from_slice(value.to_string().as_bytes()),
            Self::Integer(value) => out.extend_from_slice(value.to_string().as_bytes()),
            Self::String(text) => quote(text, out),
            Self::Array(items) => {
                out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(b',');
                    }
                    item.write(out);
                }
                out.push(b']');
            }
            Self::Object(members) => {
                out.push(b'{');
                for (index, (name, value)) in members.iter().enumerate() {
                    if index > 0 {
                        out.push(b',');
                    }
                    quote(name, out);
                    out.push(b':');
                    value.write(out);
                }
                out.push(b'}');
            }
        }
    }

    pub(super) fn from_json(json: &[u8]) -> Option<Self> {
        let mut cursor = Cursor::new(json);
        let value = Self::read(&mut cursor, json).ok()?;
        cursor.at_end().then_some(value)
    }

    fn read(cursor: &mut Cursor<'_>, json: &[u8]) -> Result<Self, SyntaxError> {
        Ok(match cursor.peek()? {
            JsonType::Null => cursor.value().map(|_| Self::Null)?,
            JsonType::Boolean => Self::Boolean(&json[cursor.value()?] == b"true"),
            JsonType::Number => {
                let integer = String::from_utf8_lossy(&json[cursor.value()?]).parse();
                Self::Integer(integer.map_err(|_| cursor.expected("an integer"))?)
            }
            JsonType::String => Self::String(cursor.string()?.decoded().into_owned().into()),
            JsonType::Array => {
                let mut items = Vec::new();
                cursor.array(|cursor, _| Self::read(cursor, json).map(|item| items.push(item)))?;
                Self::Array(items)
            }
            JsonType::Object => {
                let mut members = Vec::new();
                cursor.object(|cursor, name| {
                    let name = name.decoded().into_owned().into();
                    Self::read(cursor, json).map(|value| members.push((name, value)))
                })?;
                Self::Object(members)
            }
        })
    }
}

fn scalar_tag(kind: Scalar) -> &'static str {
    match kind {
        Scalar::Bulk => "bulk",
        Scalar::Status => "status",
        Scalar::Error => "error",
        Scalar::Double => "double",
        Scalar::BigNumber => "big_number",
        Scalar::Verbatim => "verbatim",
        Scalar::BulkError => "bulk_error",
    }
}

fn aggregate_tag(kind: Aggregate) -> &'static str {
    match kind {
        Aggregate::Array => "array",
        Aggregate::Set => SET,
        Aggregate::Push => "push",
        Aggregate::Map => MAP,
        Aggregate::Attributes => "attributes",
    }
}
