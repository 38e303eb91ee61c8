//! Values with names as one JSON object: a row, or a statement's parameters.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::wire::json::{self, ObjectWriter};

/// Turns the values of one type into JSON and back.
pub(crate) trait ValueCodec {
    fn write_json(&self, value: Option<&Bytes>, out: &mut Vec<u8>);

    /// The inner `None` is NULL. The outer one says that `json` is no value of this type.
    fn read_json(&self, json: &[u8], tolerance: Tolerance) -> Option<Option<Bytes>>;

    /// The end of a sentence that shows how a value is written, or nothing.
    fn example(&self) -> String;
}

/// What a stored row may have that otherwise shows a mistaken edit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tolerance {
    /// A value may be absent, as after `drop`. It is then NULL.
    pub(crate) absent_values: bool,
    /// A date may be in another `DateStyle` than ISO.
    pub(crate) any_dates: bool,
    /// A value's text is not checked at all.
    pub(crate) any_text: bool,
}

impl Tolerance {
    /// For what no person has touched.
    pub(crate) const ALL: Self = Self {
        absent_values: true,
        any_dates: true,
        any_text: true,
    };
}

/// One value's place in the object.
struct Cell<C> {
    key: String,
    /// A name that an earlier value has too. It goes in an object of its own: `"#3": {"id": 7}`.
    repeated_name: Option<String>,
    /// The secret's column that the value comes from. It goes in an object too: `{"(password)": …}`.
    source: Option<String>,
    codec: C,
}

impl<C: ValueCodec> Cell<C> {
    fn write_json(&self, value: Option<&Bytes>, out: &mut Vec<u8>) {
        match self.source.as_ref().filter(|_| value.is_some()) {
            Some(source) => self
                .codec
                .write_json(value, ObjectWriter::new(out).key(source)),
            None => self.codec.write_json(value, out),
        }
    }
}

/// The names and types of a row's values.
pub(crate) struct RowLayout<C> {
    cells: Vec<Cell<C>>,
    indexes: BTreeMap<Vec<u8>, usize>,
}

impl<C> Default for RowLayout<C> {
    fn default() -> Self {
        Self {
            cells: Vec::new(),
            indexes: BTreeMap::new(),
        }
    }
}

impl<C: ValueCodec> RowLayout<C> {
    pub(crate) fn new(columns: impl Iterator<Item = (String, C)>) -> Self {
        let mut layout = Self::default();

        for (index, (name, codec)) in columns.enumerate() {
            let is_key = !name.starts_with('#') && !layout.indexes.contains_key(name.as_bytes());
            let (key, repeated_name) = if is_key {
                (name, None)
            } else {
                (format!("#{}", index + 1), Some(name))
            };
            layout.indexes.insert(key.clone().into(), index);
            layout.cells.push(Cell {
                key,
                repeated_name,
                source: None,
                codec,
            });
        }
        layout
    }

    /// Says where values come from, if their own names don't.
    pub(crate) fn with_sources(
        mut self,
        sources: impl IntoIterator<Item = Option<String>>,
    ) -> Self {
        for (cell, source) in self.cells.iter_mut().zip(sources) {
            cell.source = source.map(|name| format!("({name})"));
        }
        self
    }

    pub(crate) fn codecs(&self) -> impl Iterator<Item = &C> {
        self.cells.iter().map(|cell| &cell.codec)
    }

    pub(crate) fn write_json(&self, values: &[Option<Bytes>], out: &mut Vec<u8>) {
        let mut object = ObjectWriter::new(out);
        for (cell, value) in self.cells.iter().zip(values) {
            let out = object.key(&cell.key);
            let value = value.as_ref();
            match &cell.repeated_name {
                Some(name) => cell.write_json(value, ObjectWriter::new(out).key(name)),
                None => cell.write_json(value, out),
            }
        }
    }

    /// The error says what is wrong.
    pub(crate) fn decode(
        &self,
        json: &[u8],
        tolerance: Tolerance,
    ) -> Result<Vec<Option<Bytes>>, String> {
        let mut values = vec![None; self.cells.len()];
        let members = json::members(json).ok_or("a row is not an object")?;
        if members.len() < self.cells.len()
            && !tolerance.absent_values
            && let Some(absent) = self
                .cells
                .iter()
                .find(|cell| members.iter().all(|(key, _)| **key != *cell.key.as_bytes()))
        {
            return Err(format!(
                "a row lacks the column `{}`, whose value may be null",
                absent.key
            ));
        }
        for (place, (key, mut json)) in members.into_iter().enumerate() {
            let name = || String::from_utf8_lossy(&key);
            let Some(index) = self.index_of(&key, place) else {
                return Err(format!("`{}` is not among the columns", name()));
            };
            let cell = &self.cells[index];
            if cell.repeated_name.is_some() {
                let inner = json::members(json).and_then(|mut members| members.pop());
                json = inner.map_or(b"null", |(_, json)| json);
            }
            let value = cell.codec.read_json(json, tolerance);
            values[index] = value.ok_or_else(|| {
                format!("`{}` does not fit its type{}", name(), cell.codec.example())
            })?;
        }
        Ok(values)
    }

    /// A value is at its column's `place` unless a person has moved it.
    fn index_of(&self, key: &[u8], place: usize) -> Option<usize> {
        match self.cells.get(place) {
            Some(cell) if cell.key.as_bytes() == key => Some(place),
            _ => self.indexes.get(key).copied(),
        }
    }
}
