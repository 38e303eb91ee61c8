//! Whether SQL may change what a database holds, as far as its text shows.

use super::tokens::{Token, statements};

/// The first words of statements that store nothing by themselves.
const READING: &[&str] = &[
    "abort",
    "begin",
    "close",
    "commit",
    "deallocate",
    "declare",
    "desc",
    "describe",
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
    "use",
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

/// After one of MySQL's `RESET`, `SET` and `START`, these words make it act on the whole server.
const SERVER_WIDE: &[&str] = &[
    "@@global",
    "@@persist",
    "@@persist_only",
    "binary",
    "global",
    "group_replication",
    "master",
    "password",
    "persist",
    "persist_only",
    "replica",
    "slave",
    "statement",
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
    let is_server_wide = |pair: &[Token<'_>]| {
        (pair[0] == statement[0] || pair[0] == Token::Symbol(",")) && pair[1].is_any(SERVER_WIDE)
    };
    match statement {
        // As in `SHOW CREATE TABLE`.
        [verb, ..] if verb.is("show") => return false,
        [verb, default, role, ..] if verb.is("set") && default.is("default") && role.is("role") => {
            return true;
        }
        [verb, ..]
            if verb.is_any(&["reset", "set", "start"])
                && statement.windows(2).any(is_server_wide) =>
        {
            return true;
        }
        _ => {}
    }
    statement.windows(2).any(|pair| {
        let is_lock = pair[0].is_any(&["for", "key"]) && pair[1].is("update");
        pair[1].is_any(WRITING) && !is_lock
    })
}
