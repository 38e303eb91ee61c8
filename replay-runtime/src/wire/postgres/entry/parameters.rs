//! A statement's parameters, as the body of its request.

use bytes::Bytes;

use super::row::RowLayout;
use crate::protocol::postgres::parameter_names;
use crate::wire::postgres::messages::{Bind, Format};
use crate::wire::postgres::types::Type;
use crate::wire::postgres::value::Codec;

/// The name and the type of each parameter.
pub(crate) struct Parameters(Vec<(String, Type)>);

impl Parameters {
    pub(crate) fn new(sql: &str, types: &[Type]) -> Self {
        let names = parameter_names(sql, types.len());
        Self(names.into_iter().zip(types.iter().cloned()).collect())
    }

    /// Empty if there are no parameters.
    pub(crate) fn body(&self, bind: &Bind) -> Bytes {
        let mut body = Vec::new();
        if !self.0.is_empty() {
            let layout = self.layout(bind);
            layout.write_json(&layout.canonical(&bind.values), &mut body);
        }
        body.into()
    }

    /// Gives `bind` the values of `body`. Says whether they fit their types.
    pub(crate) fn rebind(&self, bind: &mut Bind, body: &[u8]) -> bool {
        let values = self.layout(bind).decode(body);
        values.map(|values| bind.values = values).is_ok()
    }

    /// The value of `$number` in a body, as text.
    pub(crate) fn text(&self, number: usize, body: &[u8]) -> Option<String> {
        let (name, _) = self.0.get(number.checked_sub(1)?)?;
        let value = serde_json::from_slice::<serde_json::Value>(body)
            .ok()?
            .get(name)?
            .clone();
        Some(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )
    }

    fn layout(&self, bind: &Bind) -> RowLayout {
        RowLayout::new(self.0.iter().enumerate().map(|(index, (name, ty))| {
            let format = Format::at(&bind.formats, index);
            (name.clone(), Codec::for_parameter(ty, format))
        }))
    }
}
