//! Whether SQL may change what a database holds, as far as its text shows.

use super::sql::{Token, statements};

/// The first words of statements that store nothing by themselves.
const READING: &[&str] = &[
    "abort",
    "begin",
    "close",
    "commit",
    "deallocate",
    "declare",
    "discard",
    "end",
    "explain",
    "fetch",
    "listen",
    "move",
    "release",
    "reset",
    "rollback",
    "savepoint",
    "select",
    "set",
    "show",
    "start",
    "table",
    "unlisten",
    "values",
    "with",
];

/// Words that make one of those statements write after all.
const WRITING: &[&str] = &[
    "create",
    "delete",
    "execute",
    "insert",
    "into",
    "lo_create",
    "lo_from_bytea",
    "lo_put",
    "lo_unlink",
    "merge",
    "nextval",
    "pg_notify",
    "prepared",
    "setval",
    "update",
];

/// Any statement that is not known to only read is taken to write.
pub(crate) fn writes(tokens: &[Token<'_>]) -> bool {
    statements(tokens).any(|statement| !starts_to_read(statement) || has_write(statement))
}

fn starts_to_read(statement: &[Token<'_>]) -> bool {
    match statement.iter().find(|token| **token != Token::Symbol("(")) {
        Some(verb) if verb.is("copy") => statement.iter().any(|token| token.is("stdout")),
        Some(verb) => verb.is_any(READING),
        None => false,
    }
}

fn has_write(statement: &[Token<'_>]) -> bool {
    statement.windows(2).any(|pair| {
        let is_lock = pair[0].is_any(&["for", "key"]) && pair[1].is("update");
        pair[1].is_any(WRITING) && !is_lock
    })
}
