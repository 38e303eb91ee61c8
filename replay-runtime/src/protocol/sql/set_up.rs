//! What a statement does in building a schema, whichever tool sends it.

use serde_json::{Map, Value};

use super::tokens::{Token, statements};
use crate::protocol::migration::MigrationPart;

const LOCKS: &[&str] = &["get_lock", "pg_advisory_lock", "pg_try_advisory_lock"];
const UNLOCKS: &[&str] = &["pg_advisory_unlock", "release_lock"];
/// A tool makes the name of its lock from what these give.
const DATABASE_NAMES: &[&str] = &["current_database", "database"];
/// The columns of a tool's table that say which migration a row is about.
const NAMING_COLUMNS: [&str; 3] = ["version", "name", "description"];

/// `parameters` is the body of the statement's request.
pub(super) fn part(sql: &[Token<'_>], parameters: &[u8]) -> Option<MigrationPart> {
    let mut all = statements(sql);
    if let (Some(only), None) = (all.next(), all.next())
        && let Some(part) = bookkeeping(only, parameters).or_else(|| framing(only))
    {
        return Some(part);
    }
    let is_change = |own: &&[Token<'_>]| own[0].is_any(&["alter", "create", "drop"]);
    let changes = statements(sql).filter(is_change).count();
    (changes > 0).then_some(MigrationPart::Changes(changes))
}

fn framing(statement: &[Token<'_>]) -> Option<MigrationPart> {
    let (verb, next) = (&statement[0], statement.get(1));
    let starts = |first: &str, seconds: &[&str]| {
        verb.is(first) && next.is_some_and(|own| own.is_any(seconds))
    };
    let is_about_path = matches!(
        statement.get(3),
        Some(Token::Text {
            written: "search_path",
            ..
        })
    );
    if verb.is_any(&["begin", "savepoint", "start"]) {
        Some(MigrationPart::Begin)
    } else if verb.is_any(&["abort", "commit", "end", "release", "rollback"]) {
        Some(MigrationPart::End)
    } else if starts("select", UNLOCKS) {
        Some(MigrationPart::Unlock)
    } else if is_about_path && starts("select", &["set_config"]) {
        Some(MigrationPart::SearchPath)
    } else {
        let prepares = (is_about_path && starts("select", &["current_setting"]))
            || starts("select", LOCKS)
            || starts("select", DATABASE_NAMES)
            || starts("create", &["database"]);
        prepares.then_some(MigrationPart::Preparation)
    }
}

fn bookkeeping(statement: &[Token<'_>], parameters: &[u8]) -> Option<MigrationPart> {
    // Only in the start of these does a name stand for the table that they write to.
    let ends_start = |own: &Token<'_>| *own == Token::Symbol("(") || own.is_any(&["set", "values"]);
    let verb = &statement[0];
    let searched = match verb.is_any(&["create", "insert", "update"]) {
        true => statement.split(ends_start).next()?,
        false => statement,
    };
    let table = searched
        .iter()
        .filter_map(Token::name)
        .find(is_tools_table)?;
    let table = table.to_ascii_lowercase();
    if verb.is("create") {
        let may_exist = searched.iter().any(|own| own.is("exists"));
        (may_exist && statement[1].is("table")).then_some(MigrationPart::Start { table })
    } else if verb.is_any(&["insert", "update"]) {
        let name = name_in(statement, parameters).filter(|_| verb.is("insert"));
        Some(MigrationPart::Record { table, name })
    } else {
        verb.is_any(&["delete", "select"])
            .then_some(MigrationPart::Bookkeeping { table })
    }
}

/// Such as `_sqlx_migrations`, `__diesel_schema_migrations` or `refinery_schema_history`.
fn is_tools_table(name: &&str) -> bool {
    name.ends_with("migrations") || name.ends_with("schema_history")
}

/// The migration that an INSERT is about. Its values are parameters, or are written out.
fn name_in(insert: &[Token<'_>], parameters: &[u8]) -> Option<String> {
    let parameters: Map<String, Value> = serde_json::from_slice(parameters).unwrap_or_default();
    let mut halves = insert.split(|own| own.is("values"));
    let (columns, values) = (halves.next()?, halves.next()?);
    let columns = columns.rsplit(|own| *own == Token::Symbol("(")).next()?;
    let is_comma = |own: &Token<'_>| *own == Token::Symbol(",");
    let written = |column: &str| {
        let is_it = |own: &[Token<'_>]| own.first().and_then(Token::name) == Some(column);
        let position = columns.split(is_comma).position(is_it)?;
        match values.get(1..)?.split(is_comma).nth(position)?.first()? {
            Token::Word(text) | Token::Text { written: text, .. } => Some((*text).to_owned()),
            _ => None,
        }
    };
    let value = |column: &str| match parameters.get(column) {
        Some(Value::String(text)) => Some(text.clone()),
        Some(other) => Some(other.to_string()),
        None => written(column),
    };
    let words = Vec::from_iter(NAMING_COLUMNS.into_iter().filter_map(value));
    (!words.is_empty()).then(|| words.join(" "))
}
