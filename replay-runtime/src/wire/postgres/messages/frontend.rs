//! The messages that a client sends.

use bytes::{BufMut, Bytes, BytesMut};

use super::fields::{FieldReader, FieldWriter, Format, Malformed, put_message};

/// A message from a client, after its opening.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Frontend {
    /// A password, or a step of SASL.
    Password(Bytes),
    Query(String),
    Parse(Parse),
    Bind(Bind),
    Describe(Object, String),
    /// A `limit` of 0 asks for all rows.
    Execute {
        portal: String,
        limit: u32,
    },
    Close(Object, String),
    Flush,
    Sync,
    CopyData(Bytes),
    CopyDone,
    CopyFail(String),
    FunctionCall(Bytes),
    Terminate,
}

/// Prepares a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Parse {
    pub(crate) name: String,
    pub(crate) sql: String,
    /// The OIDs of the first parameters' types. The server infers one that is 0.
    pub(crate) types: Vec<u32>,
}

/// Makes a portal, which is a statement with its parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bind {
    pub(crate) portal: String,
    pub(crate) statement: String,
    pub(crate) formats: Vec<Format>,
    pub(crate) values: Vec<Option<Bytes>>,
    pub(crate) result_formats: Vec<Format>,
}

/// What is described or closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Object {
    Statement = b'S',
    Portal = b'P',
}

impl Object {
    fn read(fields: &mut FieldReader) -> Result<Self, Malformed> {
        match fields.u8()? {
            b'S' => Ok(Self::Statement),
            b'P' => Ok(Self::Portal),
            _ => Err(Malformed::new("it names neither a statement nor a portal")),
        }
    }
}

impl Frontend {
    pub(crate) fn parse(tag: u8, body: Bytes) -> Result<Self, Malformed> {
        let fields = &mut FieldReader(body);
        let message = match tag {
            b'p' => Self::Password(fields.rest()),
            b'Q' => Self::Query(fields.string()?),
            b'P' => Self::Parse(Parse {
                name: fields.string()?,
                sql: fields.string()?,
                types: fields.list(FieldReader::u32)?,
            }),
            b'B' => Self::Bind(Bind {
                portal: fields.string()?,
                statement: fields.string()?,
                formats: fields.list(FieldReader::format)?,
                values: fields.list(FieldReader::value)?,
                result_formats: fields.list(FieldReader::format)?,
            }),
            b'D' => Self::Describe(Object::read(fields)?, fields.string()?),
            b'E' => Self::Execute {
                portal: fields.string()?,
                limit: fields.i32()?.try_into().unwrap_or(0),
            },
            b'C' => Self::Close(Object::read(fields)?, fields.string()?),
            b'H' => Self::Flush,
            b'S' => Self::Sync,
            b'd' => Self::CopyData(fields.rest()),
            b'c' => Self::CopyDone,
            b'f' => Self::CopyFail(fields.string()?),
            b'F' => Self::FunctionCall(fields.rest()),
            b'X' => Self::Terminate,
            _ => return Err(Malformed::new("no client's message has that type")),
        };
        fields.end().map(|()| message)
    }

    pub(crate) fn write(&self, out: &mut BytesMut) {
        let put_format = |out: &mut BytesMut, format: &Format| out.put_u16(*format as u16);
        match self {
            Self::Password(bytes) => put_message(out, b'p', |out| out.put_slice(bytes)),
            Self::Query(sql) => put_message(out, b'Q', |out| out.put_string(sql)),
            Self::Parse(parse) => put_message(out, b'P', |out| {
                out.put_string(&parse.name);
                out.put_string(&parse.sql);
                out.put_list(&parse.types, |out, oid| out.put_u32(*oid));
            }),
            Self::Bind(bind) => put_message(out, b'B', |out| {
                out.put_string(&bind.portal);
                out.put_string(&bind.statement);
                out.put_list(&bind.formats, put_format);
                out.put_list(&bind.values, |out, value| out.put_value(value.as_deref()));
                out.put_list(&bind.result_formats, put_format);
            }),
            Self::Describe(object, name) => put_message(out, b'D', |out| {
                out.put_u8(*object as u8);
                out.put_string(name);
            }),
            Self::Execute { portal, limit } => put_message(out, b'E', |out| {
                out.put_string(portal);
                out.put_u32(*limit);
            }),
            Self::Close(object, name) => put_message(out, b'C', |out| {
                out.put_u8(*object as u8);
                out.put_string(name);
            }),
            Self::Flush => put_message(out, b'H', |_| {}),
            Self::Sync => put_message(out, b'S', |_| {}),
            Self::CopyData(bytes) => put_message(out, b'd', |out| out.put_slice(bytes)),
            Self::CopyDone => put_message(out, b'c', |_| {}),
            Self::CopyFail(reason) => put_message(out, b'f', |out| out.put_string(reason)),
            Self::FunctionCall(bytes) => put_message(out, b'F', |out| out.put_slice(bytes)),
            Self::Terminate => put_message(out, b'X', |_| {}),
        }
    }
}
