//! Finding the columns that a statement or an error does not name.

use std::collections::HashMap;

use super::purpose::Sql;
use super::relay::Database;
use super::step::{Step, action};
use super::tables;
use crate::exchange::Request;
use crate::protocol::postgres::NAME;
use crate::protocol::sql::Dialect::Postgres;
use crate::protocol::sql::Table;
use crate::wire::call::{self, Admitted};
use crate::wire::postgres::entry::{Column, Quotable, shows_row};
use crate::wire::postgres::messages::Backend;
use crate::wire::sql::Listing;

impl Database {
    /// Reads SQL, and finds the columns that it does not list.
    pub(crate) async fn read_sql(&mut self, text: String) -> Sql {
        let mut sql = Sql::new(text);
        let may_ask = self.may_ask_before(&sql);
        let mut known = HashMap::new();
        for table in sql
            .tables
            .unlisted
            .iter()
            .map(|own| &own.0)
            .chain(&sql.tables.copied)
        {
            if !known.contains_key(table) {
                known.insert(table, self.columns(table, may_ask).await);
            }
        }
        let mut lists = Vec::new();
        for (table, at) in &sql.tables.unlisted {
            let names: Vec<_> = known[table]
                .iter()
                .flatten()
                .map(|own| own.field.name.as_str())
                .collect();
            lists.extend((!names.is_empty()).then_some((*at, names)));
        }
        sql.listing = Listing::new(Postgres, &sql.text, &lists);
        sql.copied = sql
            .tables
            .copied
            .as_ref()
            .and_then(|table| known.remove(table)?);
        sql
    }

    /// An error may show a row without its columns. It is then too late to ask about a table that
    /// only this transaction has seen.
    pub(super) async fn learn_written_tables(&mut self, admitted: &Admitted, step: &Step<'_>) {
        let is_due = self.has_changed_schema()
            && self.may_ask_before(step.sql)
            && step.action != action::DESCRIBE;
        let changes = self.events().changes;
        let Some(upstream) = self.upstream.as_mut().filter(|_| is_due) else {
            return;
        };
        let known = &self.cluster.tables;
        for table in &step.sql.tables.written {
            if !known.is_current(table, changes) {
                known.ask(upstream, admitted, table, changes).await;
            }
        }
    }

    /// What an error among the server's messages may have quoted.
    pub(super) async fn quotable(
        &mut self,
        admitted: &Admitted,
        step: &Step<'_>,
        messages: &[Backend],
    ) -> Quotable {
        let mut quotable = Quotable::default();
        let (changes, has_changed_schema) = (self.events().changes, self.has_changed_schema());
        let known = &self.cluster.tables;
        for message in messages {
            let (Backend::Error(error), Some(upstream)) = (message, &mut self.upstream) else {
                continue;
            };
            quotable.sent = step.sent_values();
            let named = error.get(b't').map(|name| Table {
                schema: error.get(b's').map(str::to_owned),
                name: name.to_owned(),
            });
            // A view's error names no table, and a partition's names one that the SQL does not.
            for table in named.iter().chain(step.sql.tables.written.last()) {
                if shows_row(error) && quotable.columns.is_empty() {
                    let columns = match has_changed_schema && known.is_current(table, changes) {
                        true => known.last_known(table),
                        false => known.ask_after_error(upstream, admitted, table).await,
                    };
                    quotable.columns = columns.into_iter().map(|own| own.field.name).collect();
                }
            }
        }
        quotable
    }

    /// A table's columns, which are an entry of their own. An older cassette has none.
    async fn columns(&mut self, table: &Table, may_ask: bool) -> Option<Vec<Column>> {
        let broker = self.cluster.stand_in.broker().ok()?;
        let request =
            Request::new(NAME, action::COLUMNS, tables::target(table)).with_headers(self.headers());
        // For a table that is new, it is the statement that should be reported as a miss.
        if broker.mode().replays() && !broker.is_learning() && broker.peek(&request).is_none() {
            return None;
        }
        let events = self.events();
        let mut live = None;
        if let Some(upstream) = &mut self.upstream {
            // An error here or below has been noted as a fault.
            let admitted = call::admit(&broker, &request).ok()?;
            let known = &self.cluster.tables;
            let columns = match may_ask {
                true => known.ask(upstream, &admitted, table, events.changes).await,
                false => known.last_known(table),
            };
            live = Some(tables::to_response(&columns));
        }
        let response = self
            .cluster
            .sessions
            .revisions
            .respond(&broker, request, events, live)
            .await;
        tables::from_response(&response.ok()?)
    }

    fn may_ask_before(&self, sql: &Sql) -> bool {
        !sql.tables.must_be_first || self.is_idle()
    }
}
