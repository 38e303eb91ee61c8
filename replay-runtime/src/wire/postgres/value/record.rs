//! Records, the values of composite types, in the binary format.

use bytes::{BufMut, Bytes};

use crate::wire::postgres::messages::{FieldReader, FieldWriter};

/// A record's fields, each with the OID of its type.
pub(crate) struct Record(pub(crate) Vec<(u32, Option<Bytes>)>);

impl Record {
    pub(crate) fn parse(bytes: Bytes) -> Option<Self> {
        let mut fields = FieldReader(bytes);
        let mut all = Vec::new();
        for _ in 0..fields.u32().ok()? {
            all.push((fields.u32().ok()?, fields.value().ok()?));
        }
        fields.end().ok().map(|()| Self(all))
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.0.len() as u32);
        for (oid, value) in &self.0 {
            out.put_u32(*oid);
            out.put_value(value.as_deref());
        }
    }
}
