//! The names that an older cassette's SQL and its own `CREATE TABLE`s imply for its values.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::questions::TableUses;
use crate::exchange::{Request, Response};
use crate::protocol::sql::Dialect::Postgres;
use crate::protocol::sql::{
    Token, created, header, named_strings, parameter_inputs, parameter_names, secret_sources,
    statements, with_columns,
};

/// The columns of each table that the entries so far have made.
#[derive(Default)]
pub(crate) struct KnownTables(Vec<(String, Vec<String>)>);

impl KnownTables {
    /// The values of the next entry's request and of its response, each as `{name: value}`.
    pub(crate) fn named_values(
        &mut self,
        request: &Request,
        response: &Response,
    ) -> [Vec<Value>; 2] {
        let sql = &request.target;
        let tokens = Postgres.tokens(sql);
        for (table, columns) in statements(&tokens).filter_map(created) {
            let names = columns.iter().filter_map(Token::name).map(str::to_owned);
            self.0.push((table.name, names.collect()));
        }
        let uses = TableUses::of(sql);
        let lists = uses
            .unlisted
            .iter()
            .map(|(table, at)| (*at, self.columns(&table.name)));
        let listed = with_columns(sql, &lists.collect::<Vec<_>>());
        let string = |(name, span): (&str, std::ops::Range<usize>)| json!({ name: listed[span] });
        let mut sent: Vec<_> = named_strings(Postgres, &listed)
            .into_iter()
            .map(string)
            .collect();

        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let count = body.as_object().map_or(0, |members| members.len());
        let names = parameter_names(Postgres, &listed, count)
            .into_iter()
            .zip(parameter_inputs(Postgres, &listed, count));
        for (stored, (name, input)) in parameter_names(Postgres, sql, count).into_iter().zip(names)
        {
            sent.extend(
                body.get(stored)
                    .map(|value| json!({ input.unwrap_or(name): value })),
            );
        }
        let copied = uses
            .copied
            .map(|table| self.columns(&table.name))
            .unwrap_or_default();
        sent.extend(copied_values(&body, &copied));

        let mut received = Vec::new();
        let columns = response.headers.text(header::COLUMNS).split(", ");
        let columns: Vec<_> = columns.filter_map(|own| own.split(' ').next()).collect();
        let sources = secret_sources(
            statements(&tokens).last().unwrap_or_default(),
            columns.len(),
        );
        for chunk in &response.chunks {
            let chunk: Value = serde_json::from_slice(chunk).unwrap_or_default();
            for row in chunk["rows"].as_array().into_iter().flatten() {
                let value = |(column, source): (&&str, &Option<&str>)| {
                    Some(json!({ (*source)?: row.get(column)? }))
                };
                received.extend(columns.iter().zip(&sources).filter_map(value));
            }
            received.extend(copied_values(&chunk, &copied));
            let text = |name: &str| chunk["error"][name].as_str().unwrap_or_default();
            if let Some(row) = text("detail").strip_prefix("Failing row contains (") {
                let values = row
                    .trim_end_matches(").")
                    .split(", ")
                    .map(|own| own.trim_end_matches("..."));
                received.extend(row_values(&self.columns(text("table")), values.collect()));
            }
        }
        [sent, received]
    }

    fn columns(&self, table: &str) -> Vec<&str> {
        let latest = self.0.iter().rfind(|(name, _)| name == table);
        latest
            .iter()
            .flat_map(|(_, columns)| columns)
            .map(String::as_str)
            .collect()
    }
}

/// The values of a COPY whose lines are strings, or base64 in the binary format.
fn copied_values(body: &Value, columns: &[&str]) -> Vec<Value> {
    let mut named = Vec::new();
    for item in body["data"].as_array().into_iter().flatten() {
        if let Some(line) = item.as_str() {
            let delimiter = if line.contains('\t') { '\t' } else { ',' };
            named.extend(row_values(
                columns,
                line.trim_end().split(delimiter).collect(),
            ));
        } else if let Some(Ok(data)) = item[0]["base64"].as_str().map(|own| STANDARD.decode(own)) {
            let mut rest = data
                .get(if data.starts_with(b"PGCOPY") { 19 } else { 0 }..)
                .unwrap_or_default();
            while let Some(row) = binary_row(&mut rest) {
                named.extend(row_values(columns, row));
            }
        }
    }
    named
}

/// Reads one row. A value that is NULL or no text is empty.
fn binary_row<'d>(data: &mut &'d [u8]) -> Option<Vec<&'d str>> {
    let count = u16::from_be_bytes(data.split_off(..2)?.try_into().ok()?);
    let value = |_| {
        let length = i32::from_be_bytes(data.split_off(..4)?.try_into().ok()?);
        let bytes = data.split_off(..usize::try_from(length).unwrap_or(0))?;
        Some(str::from_utf8(bytes).unwrap_or_default())
    };
    (0..count).map(value).collect()
}

fn row_values(columns: &[&str], values: Vec<&str>) -> Option<Value> {
    let members = columns
        .iter()
        .zip(&values)
        .map(|(name, value)| (name.to_string(), json!(value)));
    (columns.len() == values.len()).then(|| Value::Object(members.collect()))
}
