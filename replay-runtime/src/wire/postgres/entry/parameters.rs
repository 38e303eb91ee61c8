//! A statement's parameters, as the body of its request.

use bytes::Bytes;

use super::row::{RowLayout, Tolerance};
use crate::protocol::sql::Dialect::Postgres;
use crate::protocol::sql::{parameter_inputs, parameter_names};
use crate::wire::postgres::messages::{Bind, Format};
use crate::wire::postgres::types::Type;
use crate::wire::postgres::value::Codec;

/// The name and the type of each parameter, and the secret that a function takes it as.
pub(crate) struct Parameters(Vec<(String, Type, Option<String>)>);

impl Parameters {
    /// An older cassette does not say what functions take.
    pub(crate) fn new(sql: &str, types: &[Type], has_inputs: bool) -> Self {
        let names = parameter_names(Postgres, sql, types.len());
        let all = names
            .into_iter()
            .zip(types)
            .zip(parameter_inputs(Postgres, sql, types.len()));
        let parameter = |((name, ty), input): ((String, &Type), Option<String>)| {
            let input = input.filter(|input| has_inputs && *input != name);
            (name, ty.clone(), input)
        };
        Self(all.map(parameter).collect())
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
        let values = self.layout(bind).decode(body, Tolerance::ALL);
        values.map(|values| bind.values = values).is_ok()
    }

    /// The value of `$number` in a body, as text.
    pub(crate) fn text(&self, number: usize, body: &[u8]) -> Option<String> {
        let (name, ..) = self.0.get(number.checked_sub(1)?)?;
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
        RowLayout::new(self.0.iter().enumerate().map(|(index, (name, ty, _))| {
            let format = Format::at(&bind.formats, index);
            (name.clone(), Codec::for_parameter(ty, format))
        }))
        .with_sources(self.0.iter().map(|(.., input)| input.clone()))
    }
}
