//! The integers and strings that messages are made of.

use bytes::{Buf, BufMut, Bytes, BytesMut};

pub(super) use crate::wire::connection::Malformed;
use crate::wire::sql::FixedFields;

/// How a value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Format {
    Text = 0,
    Binary = 1,
}

impl Format {
    /// The format at `index`, by a list in which none means text, and one means that for all.
    pub(crate) fn at(formats: &[Self], index: usize) -> Self {
        match formats {
            [all] => *all,
            _ => formats.get(index).copied().unwrap_or(Self::Text),
        }
    }
}

/// The part of a message that has not been read yet.
pub(crate) struct FieldReader(pub(crate) Bytes);

impl FieldReader {
    pub(crate) fn u8(&mut self) -> Result<u8, Malformed> {
        self.0.byte()
    }

    pub(crate) fn u16(&mut self) -> Result<u16, Malformed> {
        Ok(u16::from_be_bytes(self.0.array()?))
    }

    pub(crate) fn u32(&mut self) -> Result<u32, Malformed> {
        Ok(u32::from_be_bytes(self.0.array()?))
    }

    pub(crate) fn i32(&mut self) -> Result<i32, Malformed> {
        Ok(i32::from_be_bytes(self.0.array()?))
    }

    pub(crate) fn format(&mut self) -> Result<Format, Malformed> {
        match self.u16()? {
            0 => Ok(Format::Text),
            1 => Ok(Format::Binary),
            code => Err(Malformed(format!("{code} is not a format code"))),
        }
    }

    /// The bytes up to the next zero.
    pub(crate) fn c_bytes(&mut self) -> Result<Bytes, Malformed> {
        let end = memchr::memchr(0, &self.0);
        let end = end.ok_or_else(|| Malformed::new("a string has no end"))?;
        let bytes = self.0.split_to(end);
        self.0.advance(1);
        Ok(bytes)
    }

    pub(crate) fn string(&mut self) -> Result<String, Malformed> {
        String::from_utf8(self.c_bytes()?.into())
            .map_err(|_| Malformed::new("a string is not UTF-8. Set client_encoding to UTF8"))
    }

    /// A value after its length. `None` is NULL.
    pub(crate) fn value(&mut self) -> Result<Option<Bytes>, Malformed> {
        let length = self.i32()?;
        match usize::try_from(length) {
            Ok(length) if length <= self.0.len() => Ok(Some(self.0.split_to(length))),
            _ if length == -1 => Ok(None),
            _ => Err(Malformed::new("a value is longer than its message")),
        }
    }

    /// Items after their count.
    pub(crate) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    pub(crate) fn rest(&mut self) -> Bytes {
        std::mem::take(&mut self.0)
    }

    pub(crate) fn end(&self) -> Result<(), Malformed> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(Malformed::new("it goes on after its last field"))
        }
    }
}

/// Writes what [`FieldReader`] reads.
pub(crate) trait FieldWriter: BufMut + Sized {
    /// A zero in `text` would end it early, and is left out.
    fn put_string(&mut self, text: impl AsRef<[u8]>) {
        for part in text.as_ref().split(|byte| *byte == 0) {
            self.put_slice(part);
        }
        self.put_u8(0);
    }

    fn put_value(&mut self, value: Option<&[u8]>) {
        self.put_i32(value.map_or(-1, |value| value.len() as i32));
        self.put_slice(value.unwrap_or_default());
    }

    fn put_list<T>(&mut self, items: &[T], mut put: impl FnMut(&mut Self, &T)) {
        self.put_u16(items.len() as u16);
        for item in items {
            put(self, item);
        }
    }
}

impl<B: BufMut> FieldWriter for B {}

/// Writes a tag, a length, and then whatever `body` writes.
pub(crate) fn put_message<T>(
    out: &mut BytesMut,
    tag: u8,
    body: impl FnOnce(&mut BytesMut) -> T,
) -> T {
    out.put_u8(tag);
    put_with_length(out, body)
}

/// Writes what `body` writes, after a length that counts itself.
pub(crate) fn put_with_length<T>(out: &mut BytesMut, body: impl FnOnce(&mut BytesMut) -> T) -> T {
    let start = out.len();
    out.put_u32(0);
    let result = body(out);
    let length = (out.len() - start) as u32;
    out[start..start + 4].copy_from_slice(&length.to_be_bytes());
    result
}
