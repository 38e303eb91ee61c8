//! A statement's parameters, as the body of its request.

use bytes::Bytes;

use super::value::Codec;
use crate::protocol::sql::Dialect::MySql;
use crate::protocol::sql::{parameter_inputs, parameter_names};
use crate::wire::json;
use crate::wire::mysql::packets::{Bound, Format};
use crate::wire::sql::{RowLayout, Tolerance, ValueCodec};

/// How sqlx locks a database while it migrates. The lock's name is a number in hex that it makes
/// of the database's.
const MIGRATION_LOCKS: [&str; 2] = ["SELECT GET_LOCK(?, -1)", "SELECT RELEASE_LOCK(?)"];

/// The name of each parameter, and the secret that a function takes it as.
pub(crate) struct Parameters {
    names: Vec<(String, Option<String>)>,
    is_migration_lock: bool,
}

impl Parameters {
    pub(crate) fn new(sql: &str, count: usize) -> Self {
        let all = parameter_names(MySql, sql, count)
            .into_iter()
            .zip(parameter_inputs(MySql, sql, count));
        let parameter = |(name, input): (String, Option<String>)| {
            let input = input.filter(|own| *own != name);
            (name, input)
        };
        Self {
            names: all.map(parameter).collect(),
            is_migration_lock: MIGRATION_LOCKS.contains(&sql),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.names.len()
    }

    /// Empty if there are no parameters.
    pub(crate) fn body(&self, bound: &Bound) -> Bytes {
        let mut body = Vec::new();
        match &bound.values[..] {
            [] => {}
            // With its leading zeros it has one shape, so tests can share their stored migrations.
            [Some(name)]
                if self.is_migration_lock
                    && (12..16).contains(&name.len())
                    && name.iter().all(u8::is_ascii_hexdigit) =>
            {
                let padded = format!("{:0>16}", name.escape_ascii().to_string());
                self.layout(bound)
                    .write_json(&[Some(padded.into())], &mut body);
            }
            values => self.layout(bound).write_json(values, &mut body),
        }
        body.into()
    }

    /// `bound` with the values of `body`, if they fit its types.
    pub(crate) fn rebind(&self, bound: &Bound, body: &[u8]) -> Option<Bound> {
        let values = self.layout(bound).decode(body, Tolerance::ALL).ok()?;
        Some(Bound {
            values,
            types: bound.types.clone(),
        })
    }

    /// The value of the parameter that has this number, as text.
    pub(crate) fn text(bound: &Bound, number: usize) -> Option<String> {
        let (ty, value) = bound
            .types
            .iter()
            .zip(&bound.values)
            .nth(number.checked_sub(1)?)?;
        let mut out = Vec::new();
        Codec::new(*ty, Format::Binary).write_json(value.as_ref(), &mut out);
        json::text(&out)
    }

    fn layout(&self, bound: &Bound) -> RowLayout<Codec> {
        let cells = self.names.iter().zip(&bound.types);
        let cells = cells.map(|((name, _), ty)| (name.clone(), Codec::new(*ty, Format::Binary)));
        RowLayout::new(cells).with_sources(self.names.iter().map(|(_, input)| input.clone()))
    }
}
