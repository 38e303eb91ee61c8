//! Values with names as one JSON object: a row, or a statement's parameters.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;

use crate::wire::postgres::json::{self, ObjectWriter};
use crate::wire::postgres::messages::Field;
use crate::wire::postgres::value::Codec;

/// One value's place in the object.
struct Cell {
    key: String,
    /// A name that an earlier value has too. It goes in an object of its own: `"#3": {"id": 7}`.
    repeated_name: Option<String>,
    codec: Codec,
}

/// The names and types of a row's values.
#[derive(Default)]
pub(super) struct RowLayout {
    cells: Vec<Cell>,
    indexes: HashMap<Vec<u8>, usize>,
}

impl RowLayout {
    pub(super) fn new(columns: impl Iterator<Item = (String, Codec)>) -> Self {
        let mut layout = Self::default();
        let mut seen = HashSet::new();
        for (index, (name, codec)) in columns.enumerate() {
            let is_key = !name.starts_with('#') && seen.insert(name.clone());
            let (key, repeated_name) = if is_key {
                (name, None)
            } else {
                (format!("#{}", index + 1), Some(name))
            };
            layout.indexes.insert(key.clone().into(), index);
            layout.cells.push(Cell {
                key,
                repeated_name,
                codec,
            });
        }
        layout
    }

    pub(super) fn of_columns(fields: &[Field]) -> Self {
        let codec = |field: &Field| Codec::for_column(&field.ty, field.format);
        Self::new(
            fields
                .iter()
                .map(|field| (field.name.clone(), codec(field))),
        )
    }

    pub(super) fn canonical(&self, values: &[Option<Bytes>]) -> Vec<Option<Bytes>> {
        let pairs = self.cells.iter().zip(values);
        pairs
            .map(|(cell, value)| value.as_ref().map(|value| cell.codec.canonical(value)))
            .collect()
    }

    pub(super) fn write_json(&self, values: &[Option<Bytes>], out: &mut Vec<u8>) {
        let mut object = ObjectWriter::new(out);
        for (cell, value) in self.cells.iter().zip(values) {
            let out = object.key(&cell.key);
            let value = value.as_ref();
            match &cell.repeated_name {
                Some(name) => cell
                    .codec
                    .write_json(value, ObjectWriter::new(out).key(name)),
                None => cell.codec.write_json(value, out),
            }
        }
    }

    /// A value that is absent, as after `drop`, is NULL. The error says what is wrong.
    pub(super) fn decode(&self, json: &[u8]) -> Result<Vec<Option<Bytes>>, String> {
        let mut values = vec![None; self.cells.len()];
        for (key, mut json) in json::members(json).ok_or("a row is not an object")? {
            let name = || String::from_utf8_lossy(&key);
            let Some(&index) = self.indexes.get(&*key) else {
                return Err(format!("`{}` is not among the columns", name()));
            };
            let cell = &self.cells[index];
            if cell.repeated_name.is_some() {
                let inner = json::members(json).and_then(|mut members| members.pop());
                json = inner.map_or(b"null", |(_, json)| json);
            }
            let value = cell.codec.decode(json);
            values[index] = value.ok_or_else(|| format!("`{}` does not fit its type", name()))?;
        }
        Ok(values)
    }
}
