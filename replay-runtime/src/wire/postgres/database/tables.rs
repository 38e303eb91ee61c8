//! What the real server has said of its tables' columns, and the entry that keeps it for replay.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::exchange::Response;
use crate::host::durations::SECOND_SESSION;
use crate::host::{lock, timeout};
use crate::protocol::sql::{Table, header};
use crate::wire::call::Admitted;
use crate::wire::postgres::entry::{Column, columns_text, parse_columns};
use crate::wire::postgres::upstream::Upstream;

/// A response header: the position of a generated column, from 1.
const GENERATED: &str = "generated";

/// The last answer for each table, and how many schema changes had come before it.
#[derive(Default)]
pub(super) struct Tables(Mutex<HashMap<Table, (u64, Vec<Column>)>>);

impl Tables {
    /// A table's columns. Where the server can't be asked, they are those that it last had.
    pub(super) async fn ask(
        &self,
        upstream: &mut Upstream,
        admitted: &Admitted,
        table: &Table,
        schema_changes: u64,
    ) -> Vec<Column> {
        if let Some(columns) = upstream.columns(admitted, table).await {
            lock(&self.0).insert(table.clone(), (schema_changes, columns));
        }
        self.last_known(table)
    }

    /// The columns of a table that an error has named. A session that has failed takes no query.
    pub(super) async fn ask_after_error(
        &self,
        upstream: &mut Upstream,
        admitted: &Admitted,
        table: &Table,
    ) -> Vec<Column> {
        let columns = match upstream.columns(admitted, table).await {
            None => timeout(SECOND_SESSION, upstream.columns_aside(admitted, table))
                .await
                .flatten(),
            columns => columns,
        };
        columns
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| self.last_known(table))
    }

    pub(super) fn last_known(&self, table: &Table) -> Vec<Column> {
        self.find(table)
            .map(|(_, columns)| columns)
            .unwrap_or_default()
    }

    /// An error names a table's schema, where the SQL mostly does not.
    fn find(&self, table: &Table) -> Option<(u64, Vec<Column>)> {
        let all = lock(&self.0);
        let unplaced = Table {
            schema: None,
            name: table.name.clone(),
        };
        all.get(table).or_else(|| all.get(&unplaced)).cloned()
    }

    pub(super) fn is_current(&self, table: &Table, schema_changes: u64) -> bool {
        self.find(table)
            .is_some_and(|(then, _)| then == schema_changes)
    }
}

/// The target of the request for a table's columns.
pub(super) fn target(table: &Table) -> String {
    match &table.schema {
        Some(schema) => format!("{schema}.{}", table.name),
        None => table.name.clone(),
    }
}

pub(super) fn to_response(columns: &[Column]) -> Response {
    let fields: Vec<_> = columns.iter().map(|column| column.field.clone()).collect();
    let mut response = Response::new().with_header(header::COLUMNS, columns_text(&fields));
    for (index, _) in columns
        .iter()
        .enumerate()
        .filter(|(_, own)| own.is_generated)
    {
        response.headers.append(GENERATED, (index + 1).to_string());
    }
    response
}

pub(super) fn from_response(response: &Response) -> Option<Vec<Column>> {
    let fields = parse_columns(response.headers.text(header::COLUMNS))?;
    let column = |(index, field): (usize, _)| {
        let position = (index + 1).to_string();
        let is_generated = response
            .headers
            .iter()
            .any(|own| own == (GENERATED, position.as_bytes()));
        Column {
            field,
            is_generated,
        }
    };
    Some(fields.into_iter().enumerate().map(column).collect())
}
