//! Postgres's values in a row, or in a statement's parameters.

use bytes::Bytes;

use crate::wire::postgres::messages::Field;
use crate::wire::postgres::value::Codec;
pub(crate) use crate::wire::sql::Tolerance;
use crate::wire::sql::{self, ValueCodec};

pub(super) type RowLayout = sql::RowLayout<Codec>;

impl RowLayout {
    pub(super) fn of_columns(fields: &[Field]) -> Self {
        let codec = |field: &Field| Codec::for_column(&field.ty, field.format);
        Self::new(
            fields
                .iter()
                .map(|field| (field.name.clone(), codec(field))),
        )
    }

    pub(super) fn canonical(&self, values: &[Option<Bytes>]) -> Vec<Option<Bytes>> {
        let pairs = self.codecs().zip(values);
        pairs
            .map(|(codec, value)| value.as_ref().map(|value| codec.canonical(value)))
            .collect()
    }
}

impl ValueCodec for Codec {
    fn write_json(&self, value: Option<&Bytes>, out: &mut Vec<u8>) {
        Codec::write_json(self, value, out);
    }

    fn read_json(&self, json: &[u8], tolerance: Tolerance) -> Option<Option<Bytes>> {
        let fits = |value: &Bytes| {
            tolerance.any_text || self.is_well_written(json, value, tolerance.any_dates)
        };
        self.decode(json)
            .filter(|value| value.as_ref().is_none_or(fits))
    }

    fn example(&self) -> String {
        Codec::example(self)
    }
}
