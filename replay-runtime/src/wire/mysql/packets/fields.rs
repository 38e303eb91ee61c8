//! The integers, strings and values that packets are made of.

use bytes::{Buf, BufMut, Bytes};

use crate::wire::connection::Malformed;
use crate::wire::sql::FixedFields;

/// The codes of the types that have a form of their own.
pub(crate) mod types {
    pub(crate) const OLD_DECIMAL: u8 = 0;
    pub(crate) const TINYINT: u8 = 1;
    pub(crate) const SMALLINT: u8 = 2;
    pub(crate) const INT: u8 = 3;
    pub(crate) const FLOAT: u8 = 4;
    pub(crate) const DOUBLE: u8 = 5;
    pub(crate) const NULL: u8 = 6;
    pub(crate) const TIMESTAMP: u8 = 7;
    pub(crate) const BIGINT: u8 = 8;
    pub(crate) const MEDIUMINT: u8 = 9;
    pub(crate) const DATE: u8 = 10;
    pub(crate) const TIME: u8 = 11;
    pub(crate) const DATETIME: u8 = 12;
    pub(crate) const YEAR: u8 = 13;
    pub(crate) const JSON: u8 = 245;
    pub(crate) const DECIMAL: u8 = 246;
    pub(crate) const VARCHAR: u8 = 253;
}

/// In the text format, what stands in the place of a length for NULL.
const NULL_VALUE: u8 = 0xfb;

/// A row, or a statement's parameters. No value has its length in front.
pub(crate) type Values = Vec<Option<Bytes>>;

/// How values are written: as text for a query, and in binary for a prepared statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    Text,
    Binary,
}

/// The type of a column or of a parameter.
#[derive(Clone, Copy, Default)]
pub(crate) struct Type {
    pub(crate) code: u8,
    pub(crate) is_unsigned: bool,
}

impl Type {
    /// How many bytes a value has in the binary format, unless it has its length in front.
    pub(crate) fn width(self) -> Option<usize> {
        match self.code {
            types::NULL => Some(0),
            types::TINYINT => Some(1),
            types::SMALLINT | types::YEAR => Some(2),
            types::INT | types::MEDIUMINT | types::FLOAT => Some(4),
            types::BIGINT | types::DOUBLE => Some(8),
            _ => None,
        }
    }
}

/// Reads the fields that [`Buf`] does not.
pub(super) trait Fields {
    fn bytes(&mut self, length: usize) -> Result<Bytes, Malformed>;

    /// A "length-encoded integer".
    fn number(&mut self) -> Result<u64, Malformed>;

    /// Bytes with their length in front.
    fn counted(&mut self) -> Result<Bytes, Malformed> {
        let length = self.number()?;
        self.bytes(length.try_into().unwrap_or(usize::MAX))
    }

    /// Text up to a NUL, or up to the packet's end.
    fn terminated(&mut self) -> String;

    fn text_value(&mut self) -> Result<Option<Bytes>, Malformed>;

    fn binary_value(&mut self, ty: Type) -> Result<Bytes, Malformed> {
        match ty.width() {
            Some(width) => self.bytes(width),
            None => self.counted(),
        }
    }
}

impl Fields for Bytes {
    fn bytes(&mut self, length: usize) -> Result<Bytes, Malformed> {
        match length <= self.len() {
            true => Ok(self.split_to(length)),
            false => Err(Malformed::new("it ends in the middle of a field")),
        }
    }

    fn number(&mut self) -> Result<u64, Malformed> {
        Ok(match self.byte()? {
            0xfc => self.bytes(2)?.get_uint_le(2),
            0xfd => self.bytes(3)?.get_uint_le(3),
            0xfe => u64::from_le_bytes(self.array()?),
            NULL_VALUE | 0xff => {
                return Err(Malformed::new("a length starts with no length's byte"));
            }
            small => small.into(),
        })
    }

    fn terminated(&mut self) -> String {
        let text = self.split_to(memchr::memchr(0, self).unwrap_or(self.len()));
        self.advance(self.len().min(1));
        to_text(&text)
    }

    fn text_value(&mut self) -> Result<Option<Bytes>, Malformed> {
        if self.first() == Some(&NULL_VALUE) {
            self.advance(1);
            return Ok(None);
        }
        self.counted().map(Some)
    }
}

pub(super) fn to_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub(super) fn put_number(out: &mut Vec<u8>, number: u64) {
    let (sign, width) = match number {
        ..0xfb => return out.put_u8(number as u8),
        0xfb..=0xffff => (0xfc, 2),
        0x1_0000..=0xff_ffff => (0xfd, 3),
        _ => (0xfe, 8),
    };
    out.put_u8(sign);
    out.put_uint_le(number, width);
}

pub(super) fn put_counted(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    put_number(out, bytes.as_ref().len() as u64);
    out.put_slice(bytes.as_ref());
}

pub(super) fn put_terminated(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    out.put_slice(bytes.as_ref());
    out.put_u8(0);
}

pub(super) fn put_text_values(out: &mut Vec<u8>, values: &Values) {
    for value in values {
        match value {
            Some(value) => put_counted(out, value),
            None => out.put_u8(NULL_VALUE),
        }
    }
}

/// Writes those that are not NULL.
pub(super) fn put_binary_values(out: &mut Vec<u8>, types: &[Type], values: &Values) {
    for (ty, value) in types.iter().zip(values) {
        match (value, ty.width()) {
            (Some(value), Some(_)) => out.put_slice(value),
            (Some(value), None) => put_counted(out, value),
            (None, _) => {}
        }
    }
}

/// Writes a bit for each value, after `offset` that are unused. It is set for NULL.
pub(super) fn put_nulls(out: &mut Vec<u8>, offset: usize, values: &Values) {
    let start = out.len();
    out.put_bytes(0, (offset + values.len()).div_ceil(8));
    for (bit, value) in (offset..).zip(values) {
        out[start + bit / 8] |= u8::from(value.is_none()) << (bit % 8);
    }
}

pub(super) fn is_null(nulls: &[u8], bit: usize) -> bool {
    nulls[bit / 8] >> (bit % 8) & 1 == 1
}
