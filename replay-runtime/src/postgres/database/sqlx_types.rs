//! sqlx 0.9 asks in one query about whichever types its connection has not met. Which those are
//! depends on the pool, so each type is an entry of its own.

use std::collections::HashSet;

use crate::postgres::wire::Backend;

const BEFORE: &str = "original_name, lookup_oid\nFROM (VALUES (";
const BETWEEN: &str = "), (";
const AFTER: &str = ")) lookup_inner(original_name, lookup_oid)";

/// Such a query, cut around its list of types.
pub(super) struct TypeQuery<'a> {
    head: &'a str,
    list: &'a str,
    tail: &'a str,
}

impl<'a> TypeQuery<'a> {
    pub(super) fn parse(sql: &'a str) -> Option<Self> {
        let (head, rest) = sql.split_once(BEFORE)?;
        let (list, tail) = rest.split_once(AFTER)?;
        Some(Self { head, list, tail })
    }

    /// Each type as the query names it, with the query for it alone.
    pub(super) fn each(&self) -> impl Iterator<Item = (&'a str, String)> {
        let alone = |item| (item, [self.head, BEFORE, item, AFTER, self.tail].concat());
        self.list.split(BETWEEN).map(alone)
    }
}

/// One result with the rows of all `results`, or the first one that is an error.
pub(super) fn merge(results: Vec<Vec<Backend>>) -> Vec<Backend> {
    let mut merged = Vec::new();
    let mut seen = HashSet::new();
    for result in results {
        if result.iter().any(Backend::is_error) {
            return result;
        }
        for message in result {
            match &message {
                Backend::RowDescription(_) if merged.is_empty() => merged.push(message),
                Backend::FramedRows(row) if !row.is_empty() && seen.insert(row.clone()) => {
                    merged.push(message);
                }
                _ => {}
            }
        }
    }
    merged.push(Backend::CommandComplete(format!("SELECT {}", seen.len())));
    merged
}
