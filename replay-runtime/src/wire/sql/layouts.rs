//! The columns of the results that a session has had. A statement that runs again has the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::row::RowLayout;

/// A result's columns, as its protocol describes them, and the layout of its rows.
pub(crate) struct ResultLayout<Column, Codec> {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: RowLayout<Codec>,
}

/// Layouts by their stored text, and the formats that the client has asked for.
pub(crate) struct Layouts<Formats, Column, Codec>(
    BTreeMap<(String, Formats), Arc<ResultLayout<Column, Codec>>>,
);

impl<Formats, Column, Codec> Default for Layouts<Formats, Column, Codec> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Formats: Ord, Column, Codec> Layouts<Formats, Column, Codec> {
    /// `parse` runs only the first time.
    pub(crate) fn get(
        &mut self,
        text: String,
        formats: Formats,
        parse: impl FnOnce(&str) -> Result<ResultLayout<Column, Codec>, String>,
    ) -> Result<Arc<ResultLayout<Column, Codec>>, String> {
        let key = (text, formats);
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let layout = Arc::new(parse(&key.0)?);
        self.0.insert(key, layout.clone());
        Ok(layout)
    }
}
