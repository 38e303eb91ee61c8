//! What a client asks once it has logged in.

use std::collections::HashMap;

use bytes::{BufMut, Bytes};

use super::fields::{Fields, Type, Values, is_null, put_binary_values, put_nulls, types};
use crate::wire::connection::Malformed;
use crate::wire::sql::FixedFields;

/// The first byte of each command.
pub(crate) mod code {
    pub(crate) const QUIT: u8 = 1;
    pub(crate) const USE: u8 = 2;
    pub(crate) const QUERY: u8 = 3;
    pub(crate) const PING: u8 = 14;
    pub(crate) const PREPARE: u8 = 22;
    pub(crate) const EXECUTE: u8 = 23;
    pub(crate) const LONG_DATA: u8 = 24;
    pub(crate) const CLOSE: u8 = 25;
    pub(crate) const RESET_STATEMENT: u8 = 26;
    pub(crate) const SET_OPTION: u8 = 27;
    pub(crate) const RESET_SESSION: u8 = 31;
}

/// In a parameter's type, the flag of an unsigned number.
const UNSIGNED: u8 = 0x80;

/// One command. A number in it is a prepared statement's.
pub(crate) enum Command {
    Quit,
    Use(Bytes),
    Query(Bytes),
    Ping,
    Prepare(Bytes),
    /// With its parameters, which only one who knows the statement can read.
    Execute(u32, Bytes),
    /// A piece of the parameter that has this index.
    LongData(u32, u16, Bytes),
    Close(u32),
    ResetStatement(u32),
    /// Allows or forbids several statements in one query.
    SetOption(Bytes),
    ResetSession,
    /// One that can't be recorded, in words.
    Unsupported(&'static str),
}

/// The parameters of one run of a statement.
#[derive(Clone, Default)]
pub(crate) struct Bound {
    pub(crate) types: Vec<Type>,
    pub(crate) values: Values,
}

impl Command {
    pub(crate) fn parse(mut packet: Bytes) -> Result<Self, Malformed> {
        Ok(match packet.byte()? {
            code::QUIT => Self::Quit,
            code::USE => Self::Use(packet),
            code::QUERY => Self::Query(packet),
            code::PING => Self::Ping,
            code::PREPARE => Self::Prepare(packet),
            code::EXECUTE => {
                let statement = u32::from_le_bytes(packet.array()?);
                // A server may send all rows to a client that has asked for a cursor.
                packet.bytes(5)?;
                Self::Execute(statement, packet)
            }
            code::LONG_DATA => Self::LongData(
                u32::from_le_bytes(packet.array()?),
                u16::from_le_bytes(packet.array()?),
                packet,
            ),
            code::CLOSE => Self::Close(u32::from_le_bytes(packet.array()?)),
            code::RESET_STATEMENT => Self::ResetStatement(u32::from_le_bytes(packet.array()?)),
            code::SET_OPTION => Self::SetOption(packet.bytes(2)?),
            code::RESET_SESSION => Self::ResetSession,
            17 => Self::Unsupported("a change of user"),
            18 | 19 | 21 | 30 => Self::Unsupported("replication"),
            ..=32 => Self::Unsupported("a command for a server's administration"),
            other => return Err(Malformed(format!("there is no command {other}"))),
        })
    }
}

impl Bound {
    /// Reads `count` parameters. A client may leave their types as they were, and may have sent
    /// some of them in pieces.
    pub(crate) fn read(
        &mut self,
        mut packet: Bytes,
        count: usize,
        mut pieces: HashMap<usize, Vec<u8>>,
    ) -> Result<(), Malformed> {
        if count == 0 {
            return Ok(());
        }
        let nulls = packet.bytes(count.div_ceil(8))?;
        if packet.byte()? != 0 {
            let read = |own: &[u8]| Type {
                code: own[0],
                is_unsigned: own[1] & UNSIGNED != 0,
            };
            self.types = packet.bytes(2 * count)?.chunks(2).map(read).collect();
        }
        if self.types.len() != count {
            return Err(Malformed::new("a statement's parameters have no types"));
        }
        let value = |(index, ty): (usize, &Type)| match pieces.remove(&index) {
            Some(_) if ty.width().is_some() => Err(Malformed::new("a number has come in pieces")),
            Some(joined) => Ok(Some(joined.into())),
            None if is_null(&nulls, index) || ty.code == types::NULL => Ok(None),
            None => packet.binary_value(*ty).map(Some),
        };
        self.values = self
            .types
            .iter()
            .enumerate()
            .map(value)
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    /// The command that runs a statement with them.
    pub(crate) fn to_packet(&self, statement: u32) -> Vec<u8> {
        let mut out = vec![code::EXECUTE];
        out.put_u32_le(statement);
        out.put_u8(0);
        out.put_u32_le(1);
        if !self.values.is_empty() {
            put_nulls(&mut out, 0, &self.values);
            out.put_u8(1);
            for ty in &self.types {
                out.put_slice(&[ty.code, if ty.is_unsigned { UNSIGNED } else { 0 }]);
            }
            put_binary_values(&mut out, &self.types, &self.values);
        }
        out
    }
}
