//! What a server answers to a command.

use bytes::{Buf, BufMut, Bytes};

use super::fields::{
    Fields, Format, Type, Values, is_null, put_binary_values, put_counted, put_nulls, put_number,
    put_text_values, to_text, types,
};
use super::framing::Packets;
use crate::syntax::MAX_BODY;
use crate::wire::connection::{Malformed, WireError};
use crate::wire::sql::FixedFields;

const OK: u8 = 0;
const END: u8 = 0xfe;
const ERROR: u8 = 0xff;

/// The bits before those for a binary row's values.
const UNUSED_NULLS: usize = 2;

/// The flags with which a result ends.
pub(crate) mod status {
    pub(crate) const IN_TRANSACTION: u16 = 1;
    pub(crate) const AUTOCOMMIT: u16 = 1 << 1;
    pub(crate) const MORE_RESULTS: u16 = 1 << 3;
    pub(crate) const NO_BACKSLASH_ESCAPES: u16 = 1 << 9;
    /// The result holds the OUT parameters of a procedure.
    pub(crate) const OUT_PARAMETERS: u16 = 1 << 12;

    pub(crate) const USUAL: u16 = AUTOCOMMIT;
}

/// One step of an answer. Each result is `Done`, or `Columns`, rows and then `Done`. `Failed` ends
/// the answer at any point.
pub(crate) enum Part {
    Columns(Vec<Column>),
    Row(Values),
    Done(Done),
    Failed(Failure),
}

/// The end of a result.
#[derive(Default)]
pub(crate) struct Done {
    pub(crate) affected: u64,
    pub(crate) last_insert_id: u64,
    pub(crate) status: u16,
    pub(crate) warnings: u16,
    pub(crate) info: String,
}

/// An error of the server's.
pub(crate) struct Failure {
    pub(crate) code: u16,
    /// Its SQLSTATE. One that takes the place of a greeting has none.
    pub(crate) state: String,
    pub(crate) message: String,
}

/// One column of a result.
#[derive(Clone, Default)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) table: String,
    /// Its name and its table's, before any `AS`.
    pub(crate) real_name: String,
    pub(crate) real_table: String,
    pub(crate) collation: u16,
    pub(crate) length: u32,
    pub(crate) code: u8,
    pub(crate) flags: u16,
    pub(crate) decimals: u8,
}

/// What a server says of a statement that it has prepared.
#[derive(Default)]
pub(crate) struct Description {
    pub(crate) id: u32,
    pub(crate) parameters: u16,
    pub(crate) columns: Vec<Column>,
}

impl Part {
    /// Reads a real server's whole answer to a statement.
    pub(crate) async fn read_all(
        server: &mut Packets,
        format: Format,
    ) -> Result<Vec<Self>, WireError> {
        let (mut parts, mut size) = (Vec::new(), 0);
        // Set within a result's rows.
        let mut row_types: Option<Vec<Type>> = None;
        loop {
            let mut packet = server.read().await?;
            size += 4 + packet.len();
            if size > MAX_BODY {
                return Err(WireError::TooLarge(Malformed::new("a result is too large")));
            }
            let part = match (packet.first(), &row_types) {
                (Some(&ERROR), _) => Self::Failed(Failure::parse(packet)?),
                (Some(&OK), None) => Self::Done(Done::parse(packet)?),
                // A longer one is a row whose first value has a long length.
                (Some(&END), _) if packet.len() < 9 => Self::Done(Done::parse(packet)?),
                (_, Some(types)) => Self::Row(parse_row(packet, types, format)?),
                (_, None) => {
                    let count = u16::try_from(packet.number()?);
                    let count =
                        count.map_err(|_| Malformed::new("a result has too many columns"))?;
                    Self::Columns(Column::read_all(server, count).await?)
                }
            };
            let goes_on = match &part {
                Self::Columns(columns) => {
                    row_types = Some(columns.iter().map(Column::ty).collect());
                    true
                }
                Self::Row(_) => true,
                Self::Done(done) => {
                    row_types = None;
                    done.status & status::MORE_RESULTS != 0
                }
                Self::Failed(_) => false,
            };
            parts.push(part);
            if !goes_on {
                return Ok(parts);
            }
        }
    }

    /// Writes an answer for a client whose session has `session` as its status afterwards.
    pub(crate) fn write_all(parts: &[Self], format: Format, session: u16, client: &mut Packets) {
        let mut row_types: Option<Vec<Type>> = None;
        for (index, part) in parts.iter().enumerate() {
            let more = if index + 1 < parts.len() {
                status::MORE_RESULTS
            } else {
                0
            };
            let mut out = Vec::new();
            match part {
                Self::Columns(columns) => {
                    put_number(&mut out, columns.len() as u64);
                    client.write(&out);
                    // A driver looks here too for the flag of OUT parameters.
                    let end = parts[index..].iter().find_map(Self::status).unwrap_or(0);
                    Column::write_all(columns, session | end, client);
                    row_types = Some(columns.iter().map(Column::ty).collect());
                    continue;
                }
                Self::Row(values) if format == Format::Text => put_text_values(&mut out, values),
                Self::Row(values) => {
                    out.put_u8(OK);
                    put_nulls(&mut out, UNUSED_NULLS, values);
                    put_binary_values(&mut out, row_types.as_deref().unwrap_or_default(), values);
                }
                Self::Done(done) if row_types.take().is_some() => out = done.to_end(session | more),
                Self::Done(done) => out = done.to_packet(session | more),
                Self::Failed(failure) => out = failure.to_packet(),
            }
            client.write(&out);
        }
    }

    pub(crate) fn status(&self) -> Option<u16> {
        match self {
            Self::Done(done) => Some(done.status),
            _ => None,
        }
    }
}

fn parse_row(mut packet: Bytes, types: &[Type], format: Format) -> Result<Values, Malformed> {
    if format == Format::Text {
        return types.iter().map(|_| packet.text_value()).collect();
    }
    let nulls = packet
        .bytes(1 + (UNUSED_NULLS + types.len()).div_ceil(8))?
        .slice(1..);
    let value = |(bit, ty): (usize, &Type)| match is_null(&nulls, bit) {
        true => Ok(None),
        false => packet.binary_value(*ty).map(Some),
    };
    (UNUSED_NULLS..).zip(types).map(value).collect()
}

impl Done {
    pub(crate) fn parse(mut packet: Bytes) -> Result<Self, Malformed> {
        let mut done = Self::default();
        if packet.byte()? == END {
            (done.warnings, done.status) = (
                u16::from_le_bytes(packet.array()?),
                u16::from_le_bytes(packet.array()?),
            );
            return Ok(done);
        }
        (done.affected, done.last_insert_id) = (packet.number()?, packet.number()?);
        (done.status, done.warnings) = (
            u16::from_le_bytes(packet.array()?),
            u16::from_le_bytes(packet.array()?),
        );
        // The manual gives it no length, and both servers do.
        done.info = to_text(&packet.clone().counted().unwrap_or(packet));
        Ok(done)
    }

    pub(crate) fn to_packet(&self, session: u16) -> Vec<u8> {
        let mut out = vec![OK];
        put_number(&mut out, self.affected);
        put_number(&mut out, self.last_insert_id);
        out.put_u16_le(self.status | session);
        out.put_u16_le(self.warnings);
        if !self.info.is_empty() {
            put_counted(&mut out, &self.info);
        }
        out
    }

    /// The form that follows columns and rows.
    pub(crate) fn to_end(&self, session: u16) -> Vec<u8> {
        let mut out = vec![END];
        out.put_u16_le(self.warnings);
        out.put_u16_le(self.status | session);
        out
    }
}

impl Failure {
    pub(crate) fn new(code: u16, state: &str, message: impl Into<String>) -> Self {
        Self {
            code,
            state: state.into(),
            message: message.into(),
        }
    }

    pub(crate) fn is_in(packet: &[u8]) -> bool {
        packet.first() == Some(&ERROR)
    }

    pub(crate) fn parse(mut packet: Bytes) -> Result<Self, Malformed> {
        packet.bytes(1)?;
        let code = u16::from_le_bytes(packet.array()?);
        let state = if packet.starts_with(b"#") {
            packet.bytes(6)?.slice(1..)
        } else {
            Bytes::new()
        };
        Ok(Self::new(code, &to_text(&state), to_text(&packet)))
    }

    pub(crate) fn to_packet(&self) -> Vec<u8> {
        let mut out = vec![ERROR];
        out.put_u16_le(self.code);
        if self.state.len() == 5 {
            out.put_u8(b'#');
            out.put_slice(self.state.as_bytes());
        }
        out.put_slice(self.message.as_bytes());
        out
    }
}

impl Column {
    /// The collation of bytes and of numbers.
    pub(crate) const BINARY: u16 = 63;
    const UNSIGNED: u16 = 1 << 5;

    pub(crate) fn ty(&self) -> Type {
        Type {
            code: self.code,
            is_unsigned: self.flags & Self::UNSIGNED != 0,
        }
    }

    async fn read_all(server: &mut Packets, count: u16) -> Result<Vec<Self>, WireError> {
        let mut columns = Vec::new();
        for _ in 0..count {
            columns.push(Self::parse(server.read().await?)?);
        }
        if count > 0 && server.read().await?.first() != Some(&END) {
            return Err(Malformed::new("a list of columns has no end").into());
        }
        Ok(columns)
    }

    fn parse(mut packet: Bytes) -> Result<Self, Malformed> {
        // The catalog is always `def`. The database is left out, since tests make its name up.
        packet.counted()?;
        packet.counted()?;
        let mut text = || packet.counted().map(|own| to_text(&own));
        let (table, real_table, name, real_name) = (text()?, text()?, text()?, text()?);
        packet.number()?;
        Ok(Self {
            name,
            table,
            real_name,
            real_table,
            collation: u16::from_le_bytes(packet.array()?),
            length: u32::from_le_bytes(packet.array()?),
            code: packet.byte()?,
            flags: u16::from_le_bytes(packet.array()?),
            decimals: packet.byte()?,
        })
    }

    fn write_all(columns: &[Self], status: u16, client: &mut Packets) {
        for column in columns {
            let mut out = Vec::new();
            for text in [
                "def",
                "",
                &column.table,
                &column.real_table,
                &column.name,
                &column.real_name,
            ] {
                put_counted(&mut out, text);
            }
            // The length of the rest.
            out.put_u8(12);
            out.put_u16_le(column.collation);
            out.put_u32_le(column.length);
            out.put_u8(column.code);
            out.put_u16_le(column.flags);
            out.put_slice(&[column.decimals, 0, 0]);
            client.write(&out);
        }
        if !columns.is_empty() {
            client.write(&Done::default().to_end(status));
        }
    }
}

impl Description {
    pub(crate) async fn read(server: &mut Packets) -> Result<Result<Self, Failure>, WireError> {
        let mut packet = server.read().await?;
        if Failure::is_in(&packet) {
            return Ok(Err(Failure::parse(packet)?));
        }
        let mut head = packet.bytes(9)?.slice(1..);
        let (id, columns, parameters) = (head.get_u32_le(), head.get_u16_le(), head.get_u16_le());
        // MySQL guesses at their types and MariaDB does not, so no driver goes by them.
        Column::read_all(server, parameters).await?;
        let columns = Column::read_all(server, columns).await?;
        Ok(Ok(Self {
            id,
            parameters,
            columns,
        }))
    }

    pub(crate) fn write(&self, session: u16, client: &mut Packets) {
        let mut out = vec![OK];
        out.put_u32_le(self.id);
        out.put_u16_le(self.columns.len() as u16);
        out.put_u16_le(self.parameters);
        out.put_bytes(0, 3);
        client.write(&out);
        let parameter = |_| Column {
            name: "?".into(),
            collation: Column::BINARY,
            code: types::VARCHAR,
            ..Column::default()
        };
        Column::write_all(
            &Vec::from_iter((0..self.parameters).map(parameter)),
            session,
            client,
        );
        Column::write_all(&self.columns, session, client);
    }
}
