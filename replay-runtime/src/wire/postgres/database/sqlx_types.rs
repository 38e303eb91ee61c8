//! sqlx 0.9 asks in one query about whichever types its connection has not met. Which those are
//! depends on the pool, so each type is an entry of its own.
//!
//! It asks by name for a type that it binds, and by OID for one that it reads. Which comes first on
//! a connection also depends on the pool, so a recording asks in each of those ways.

use std::collections::HashSet;

use bytes::Buf;

use crate::wire::postgres::messages::{Backend, FieldReader};

const BEFORE: &str = "original_name, lookup_oid\nFROM (VALUES (";
const BETWEEN: &str = "), (";
const AFTER: &str = ")) lookup_inner(original_name, lookup_oid)";
/// The tag and the length before a row.
const FRAME_LENGTH: usize = 5;

/// Such a query, cut around its list of types.
pub(super) struct TypeQuery<'a> {
    head: &'a str,
    list: &'a str,
    tail: &'a str,
}

/// A question about one type.
pub(super) struct Lookup {
    /// The type as sqlx names it, which is the entry's target.
    pub(super) label: String,
    pub(super) sql: String,
}

impl<'a> TypeQuery<'a> {
    pub(super) fn parse(sql: &'a str) -> Option<Self> {
        let (head, rest) = sql.split_once(BEFORE)?;
        let (list, tail) = rest.split_once(AFTER)?;
        Some(Self { head, list, tail })
    }

    pub(super) fn lookups(&self) -> impl Iterator<Item = Lookup> {
        self.list.split(BETWEEN).map(|item| Lookup {
            // sqlx leaves this cast out for an array's element.
            label: item.trim_end_matches("::oid").to_owned(),
            sql: self.sql_for(item),
        })
    }

    /// Each way to ask about the type that `result` describes.
    pub(super) fn aliases(&self, result: &[Backend]) -> Vec<Lookup> {
        let Some([oid, name, catalog_name]) = first_columns(result) else {
            return Vec::new();
        };
        let by_oid = format!("NULL, {oid}");
        let mut aliases = vec![Lookup {
            sql: self.sql_for(&by_oid),
            label: by_oid,
        }];
        // An array of `mood` is also called `_mood`.
        let element = name.strip_suffix("[]");
        let is_array_name = element.is_some() && element == catalog_name.strip_prefix('_');
        let names = [Some(name), is_array_name.then_some(catalog_name)];
        // sqlx escapes any other character in a way that Postgres refuses.
        let is_printable = |name: &String| name.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        for name in names.into_iter().flatten().filter(is_printable) {
            let literal = format!("E'{}'", name.escape_default());
            aliases.push(Lookup {
                label: format!("{literal}, to_regtype({literal})"),
                sql: self.sql_for(&format!("{literal}, {oid}")),
            });
        }
        aliases
    }

    fn sql_for(&self, item: &str) -> String {
        [self.head, BEFORE, item, AFTER, self.tail].concat()
    }
}

/// A type's OID, its name in SQL and its name in the catalog.
fn first_columns(result: &[Backend]) -> Option<[String; 3]> {
    let mut row = result.iter().find_map(|message| match message {
        Backend::FramedRows(rows) if rows.len() > FRAME_LENGTH => Some(rows.clone()),
        _ => None,
    })?;
    row.advance(FRAME_LENGTH);
    let values = FieldReader(row).list(FieldReader::value).ok()?;
    let text = |index: usize| String::from_utf8(values.get(index)?.as_ref()?.to_vec()).ok();
    Some([text(0)?, text(1)?, text(2)?])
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
