//! What a statement's text shows, which decides how it is stored.

use bytes::Bytes;

use super::changes::{USE, changes, outer_statements};
use crate::protocol::sql::Dialect::MySql;
use crate::protocol::sql::{Token, runs_unknown_code, statements, writes};
use crate::wire::sql::Listing;
use crate::wire::sql::session::Change;

/// The first words of statements after which another may have a different description.
const SCHEMA_VERBS: &[&str] = &[
    "alter", "call", "create", "drop", "execute", "grant", "rename", "revoke",
];

pub(super) const SOCKET: &str = "@@socket";

/// What drivers ask on each new connection.
const DRIVER_VARIABLES: &[&str] = &[
    "@@max_allowed_packet",
    SOCKET,
    "@@version",
    "@@version_comment",
    "@@wait_timeout",
];

/// How a statement is stored. How often drivers and pools send all but the last kind depends on
/// which connection they happen to use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It sets up a session, and is stored once.
    Setup,
    /// A driver asks about the server, which is stored once.
    Lookup,
    /// It is stored only if it ends a transaction.
    Rollback,
    /// Each use is an entry.
    Ordinary,
}

/// SQL, and what its text shows.
pub(super) struct Sql {
    pub(super) bytes: Bytes,
    /// A byte that is not UTF-8, as in a binary string, is written `\xff`.
    pub(super) text: String,
    pub(super) listing: Listing,
    /// The table of each INSERT that lists no columns, and where in the text the list would be.
    pub(super) unlisted: Vec<(String, usize)>,
    pub(super) purpose: Purpose,
    pub(super) changes_schema: bool,
    pub(super) changes_session: bool,
    pub(super) may_write: bool,
    pub(super) runs_unknown_code: bool,
    /// Many transactions may start with it, and it can't block or win a race.
    pub(super) is_preamble: bool,
    /// It is meant to take long, so its caller may have a deadline.
    pub(super) waits: bool,
    pub(super) loads_local_file: bool,
}

impl Sql {
    pub(super) fn new(bytes: Bytes) -> Self {
        let piece = |own: std::str::Utf8Chunk<'_>| {
            format!("{}{}", own.valid(), own.invalid().escape_ascii())
        };
        let text = String::from_iter(bytes.utf8_chunks().map(piece));
        let tokens = MySql.tokens(&text);
        let all = Vec::from_iter(outer_statements(&tokens));
        let may_write = writes(&tokens);
        let changes = changes(&tokens, &|_| String::new());
        let is_setup = |own: &&[Token<'_>]| {
            own[0].is_any(&["set", USE]) && !own.get(1).is_some_and(|own| own.is("transaction"))
        };
        let sets_up = !may_write && changes.iter().all(|own| matches!(own, Change::Setting(_)));
        let purpose = match &all[..] {
            [[verb]] if verb.is("rollback") => Purpose::Rollback,
            [only] if is_lookup(only) => Purpose::Lookup,
            [_, ..] if sets_up && all.iter().all(is_setup) => Purpose::Setup,
            _ => Purpose::Ordinary,
        };
        let is_local =
            |own: &[Token<'_>]| own[0].is("load") && own.iter().take(4).any(|own| own.is("local"));
        let loads_local_file = statements(&tokens).any(is_local);
        let waits = |pair: &[Token<'_>]| {
            pair[0].is_any(&["benchmark", "sleep"]) && pair[1] == Token::Symbol("(")
        };
        Self {
            listing: Listing::default(),
            unlisted: all.iter().filter_map(|own| unlisted(&text, own)).collect(),
            purpose,
            changes_schema: all.iter().any(|own| own[0].is_any(SCHEMA_VERBS)),
            changes_session: !changes.is_empty(),
            may_write,
            runs_unknown_code: runs_unknown_code(&tokens),
            is_preamble: !may_write
                && matches!(&all[..], [[verb, ..]] if verb.is_any(&["begin", "savepoint", "set", "start"])),
            waits: tokens.windows(2).any(waits),
            loads_local_file,
            bytes,
            text,
        }
    }

    /// The text that says most about its values.
    pub(super) fn listed(&self) -> &str {
        self.listing.text(&self.text)
    }

    pub(super) fn target(&self) -> &str {
        self.listing.target(&self.text)
    }
}

fn is_lookup(statement: &[Token<'_>]) -> bool {
    let is_part = |own: &Token<'_>| {
        own.is_any(DRIVER_VARIABLES) || own.is_any(&["limit", "1"]) || *own == Token::Symbol(",")
    };
    matches!(statement, [verb, first, rest @ ..] if verb.is("select") && first.is_any(DRIVER_VARIABLES) && rest.iter().all(is_part))
}

/// The table of an INSERT or a REPLACE that has values and lists no columns, as it is written.
fn unlisted(sql: &str, statement: &[Token<'_>]) -> Option<(String, usize)> {
    const MODIFIERS: &[&str] = &["delayed", "high_priority", "ignore", "into", "low_priority"];
    let (_, rest) = statement
        .split_first()
        .filter(|(verb, _)| verb.is_any(&["insert", "replace"]))?;
    let rest = &rest[rest.iter().position(|own| !own.is_any(MODIFIERS))?..];
    let quoted = |name: &Token<'_>| Some(format!("`{}`", name.name()?));
    let (table, rest) = match rest {
        [database, Token::Symbol("."), name, rest @ ..] => {
            (quoted(database)? + "." + &quoted(name)?, rest)
        }
        [name, rest @ ..] => (quoted(name)?, rest),
        [] => return None,
    };
    let keyword = rest
        .first()
        .filter(|own| own.is_any(&["select", "value", "values"]))?
        .name()?;
    let has_value = rest
        .iter()
        .any(|own| matches!(own, Token::Parameter(_) | Token::Text { .. }));
    has_value.then(|| (table, keyword.as_ptr().addr() - sql.as_ptr().addr()))
}
