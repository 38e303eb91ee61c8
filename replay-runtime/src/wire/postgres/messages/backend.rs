//! The messages that a server sends.

use bytes::{BufMut, Bytes, BytesMut};

use super::fields::{FieldReader, FieldWriter, Format, Malformed, put_message};
use crate::wire::postgres::types::Type;

/// A message from a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    /// A step of logging in. The code 0 is success.
    Authentication {
        code: u32,
        data: Bytes,
    },
    /// What a client needs to cancel a statement: a process id, then a secret.
    KeyData(Bytes),
    /// Says that only version 3.0 is spoken, and none of these options.
    NegotiateVersion(Vec<String>),
    ParameterStatus {
        name: String,
        value: String,
    },
    Ready(Status),
    ParseComplete,
    BindComplete,
    CloseComplete,
    ParameterDescription(Vec<Type>),
    RowDescription(Vec<Field>),
    NoData,
    /// A count, and that many values.
    DataRow(Bytes),
    /// A run of rows, each with its tag and length already. It is never read from a server.
    FramedRows(Bytes),
    CommandComplete(String),
    EmptyQuery,
    PortalSuspended,
    Error(Diagnostic),
    Notice(Diagnostic),
    Notification {
        process: u32,
        channel: String,
        payload: String,
    },
    CopyIn(CopyShape),
    CopyOut(CopyShape),
    CopyData(Bytes),
    CopyDone,
}

/// Whether a session is in a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Status {
    Idle = b'I',
    Open = b'T',
    Failed = b'E',
}

impl Status {
    pub(crate) const ALL: [Self; 3] = [Self::Idle, Self::Open, Self::Failed];

    pub(crate) fn after_error(self) -> Self {
        match self {
            Self::Idle => Self::Idle,
            Self::Open | Self::Failed => Self::Failed,
        }
    }
}

/// A column of a result. Which table it came from is not kept, as that OID differs on every run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) ty: Type,
    /// Such as a `varchar`'s length, or -1.
    pub(crate) modifier: i32,
    pub(crate) format: Format,
}

/// What the data of a COPY is like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CopyShape {
    pub(crate) format: Format,
    pub(crate) columns: u16,
}

/// The fields of an error or a notice, each after the letter that says what it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnostic(pub(crate) Vec<(u8, String)>);

impl Diagnostic {
    pub(crate) fn new(severity: &str, code: &str, message: impl Into<String>) -> Self {
        Self(vec![
            (b'S', severity.to_owned()),
            (b'V', severity.to_owned()),
            (b'C', code.to_owned()),
            (b'M', message.into()),
        ])
    }

    pub(crate) fn get(&self, letter: u8) -> Option<&str> {
        let (_, value) = self.0.iter().find(|field| field.0 == letter)?;
        Some(value)
    }

    fn read(fields: &mut FieldReader) -> Result<Self, Malformed> {
        let mut all = Vec::new();
        while let letter @ 1.. = fields.u8()? {
            // Before a session has its encoding, errors come in the server's.
            let value = String::from_utf8_lossy(&fields.c_bytes()?).into_owned();
            all.push((letter, value));
        }
        Ok(Self(all))
    }

    fn write(&self, out: &mut BytesMut) {
        for (letter, value) in &self.0 {
            out.put_u8(*letter);
            out.put_string(value);
        }
        out.put_u8(0);
    }
}

impl Field {
    fn read(fields: &mut FieldReader) -> Result<Self, Malformed> {
        let name = fields.string()?;
        let _table = fields.u32()?;
        let _column = fields.u16()?;
        let ty = Type::from_oid(fields.u32()?);
        let _size = fields.u16()?;
        Ok(Self {
            name,
            ty,
            modifier: fields.i32()?,
            format: fields.format()?,
        })
    }

    fn write(&self, out: &mut BytesMut) {
        out.put_string(&self.name);
        out.put_u32(0);
        out.put_u16(0);
        out.put_u32(self.ty.oid());
        out.put_i16(self.ty.size());
        out.put_i32(self.modifier);
        out.put_u16(self.format as u16);
    }
}

impl CopyShape {
    fn read(fields: &mut FieldReader) -> Result<Self, Malformed> {
        let format = match fields.u8()? {
            0 => Format::Text,
            _ => Format::Binary,
        };
        let columns = fields.list(FieldReader::format)?.len() as u16;
        Ok(Self { format, columns })
    }

    fn write(self, out: &mut BytesMut) {
        out.put_u8(self.format as u8);
        let formats = vec![self.format as u16; self.columns.into()];
        out.put_list(&formats, |out, format| out.put_u16(*format));
    }
}

impl Backend {
    /// An error that ends the statement.
    pub(crate) fn error(code: &str, message: impl Into<String>) -> Self {
        Self::Error(Diagnostic::new("ERROR", code, message))
    }

    /// An error that ends the session.
    pub(crate) fn fatal(code: &str, message: impl Into<String>) -> Self {
        Self::Error(Diagnostic::new("FATAL", code, message))
    }

    pub(crate) fn is_error(&self) -> bool {
        matches!(self, Self::Error(_))
    }

    pub(crate) fn parse(tag: u8, body: Bytes) -> Result<Self, Malformed> {
        let fields = &mut FieldReader(body);
        let message = match tag {
            b'R' => Self::Authentication {
                code: fields.u32()?,
                data: fields.rest(),
            },
            b'K' => Self::KeyData(fields.rest()),
            b'S' => Self::ParameterStatus {
                name: fields.string()?,
                value: fields.string()?,
            },
            b'Z' => {
                let letter = fields.u8()?;
                let status = Status::ALL
                    .into_iter()
                    .find(|status| *status as u8 == letter);
                Self::Ready(status.ok_or_else(|| Malformed::new("its status is unknown"))?)
            }
            b'1' => Self::ParseComplete,
            b'2' => Self::BindComplete,
            b'3' => Self::CloseComplete,
            b't' => {
                Self::ParameterDescription(fields.list(|fields| fields.u32().map(Type::from_oid))?)
            }
            b'T' => Self::RowDescription(fields.list(Field::read)?),
            b'n' => Self::NoData,
            b'D' => Self::DataRow(fields.rest()),
            b'C' => Self::CommandComplete(fields.string()?),
            b'I' => Self::EmptyQuery,
            b's' => Self::PortalSuspended,
            b'E' => Self::Error(Diagnostic::read(fields)?),
            b'N' => Self::Notice(Diagnostic::read(fields)?),
            b'A' => Self::Notification {
                process: fields.u32()?,
                channel: fields.string()?,
                payload: fields.string()?,
            },
            b'G' => Self::CopyIn(CopyShape::read(fields)?),
            b'H' => Self::CopyOut(CopyShape::read(fields)?),
            b'd' => Self::CopyData(fields.rest()),
            b'c' => Self::CopyDone,
            _ => return Err(Malformed::new("no server's message has that type")),
        };
        fields.end().map(|()| message)
    }

    pub(crate) fn write(&self, out: &mut BytesMut) {
        match self {
            Self::Authentication { code, data } => put_message(out, b'R', |out| {
                out.put_u32(*code);
                out.put_slice(data);
            }),
            Self::KeyData(key) => put_message(out, b'K', |out| out.put_slice(key)),
            Self::NegotiateVersion(options) => put_message(out, b'v', |out| {
                out.put_u32(3 << 16);
                out.put_u32(options.len() as u32);
                options.iter().for_each(|option| out.put_string(option));
            }),
            Self::ParameterStatus { name, value } => put_message(out, b'S', |out| {
                out.put_string(name);
                out.put_string(value);
            }),
            Self::Ready(status) => put_message(out, b'Z', |out| out.put_u8(*status as u8)),
            Self::ParseComplete => put_message(out, b'1', |_| {}),
            Self::BindComplete => put_message(out, b'2', |_| {}),
            Self::CloseComplete => put_message(out, b'3', |_| {}),
            Self::ParameterDescription(types) => put_message(out, b't', |out| {
                out.put_list(types, |out, ty| out.put_u32(ty.oid()));
            }),
            Self::RowDescription(fields) => put_message(out, b'T', |out| {
                out.put_list(fields, |out, field| field.write(out));
            }),
            Self::NoData => put_message(out, b'n', |_| {}),
            Self::DataRow(row) => put_message(out, b'D', |out| out.put_slice(row)),
            Self::FramedRows(rows) => out.put_slice(rows),
            Self::CommandComplete(tag) => put_message(out, b'C', |out| out.put_string(tag)),
            Self::EmptyQuery => put_message(out, b'I', |_| {}),
            Self::PortalSuspended => put_message(out, b's', |_| {}),
            Self::Error(error) => put_message(out, b'E', |out| error.write(out)),
            Self::Notice(notice) => put_message(out, b'N', |out| notice.write(out)),
            Self::Notification {
                process,
                channel,
                payload,
            } => put_message(out, b'A', |out| {
                out.put_u32(*process);
                out.put_string(channel);
                out.put_string(payload);
            }),
            Self::CopyIn(shape) => put_message(out, b'G', |out| shape.write(out)),
            Self::CopyOut(shape) => put_message(out, b'H', |out| shape.write(out)),
            Self::CopyData(bytes) => put_message(out, b'd', |out| out.put_slice(bytes)),
            Self::CopyDone => put_message(out, b'c', |_| {}),
        }
    }
}
