//! What a statement is for, which decides how it is stored.

use super::changes::may_change;
use crate::protocol::postgres::catalog::{TYPE_TABLES, sources};
use crate::protocol::postgres::{TableUses, tokens};
use crate::protocol::sql::{Token, runs_unknown_code, statements, writes};
use crate::wire::postgres::entry::Column;
use crate::wire::sql::Listing;
use crate::wire::sql::session::SettingChange;

/// The first words of statements after which another may have a different description.
const SCHEMA_VERBS: &[&str] = &[
    "alter", "call", "create", "declare", "do", "drop", "grant", "import", "prepare", "revoke",
];

/// How sqlx 0.8 and earlier ask for a type's OID.
const OID_BY_NAME: &str = "SELECT $1::regtype::oid";

/// How a statement is stored. How often drivers and pools send the first three kinds depends on
/// which connection they happen to use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It always succeeds with this tag, and is not stored. An empty query has an empty tag.
    Upkeep(&'static str),
    /// It sets up or resets a session, and is stored once.
    Setup,
    /// It asks about types, and is stored once.
    TypeLookup,
    /// Each use is an entry.
    Ordinary,
}

/// SQL, and what its text shows.
pub(crate) struct Sql {
    pub(crate) text: String,
    pub(super) listing: Listing,
    /// The table of its COPY, if the server was asked about that.
    pub(crate) copied: Option<Vec<Column>>,
    pub(super) tables: TableUses,
    pub(super) purpose: Purpose,
    pub(super) changes_schema: bool,
    /// Whether it sets `search_path`.
    pub(super) moves_names: bool,
    pub(super) may_change_session: bool,
    pub(super) runs_unknown_code: bool,
    pub(super) may_write: bool,
    /// The first word, in lower case.
    verb: String,
}

impl Sql {
    pub(crate) fn new(text: String) -> Self {
        let tokens = tokens(&text);
        let all: Vec<_> = statements(&tokens).collect();
        let purpose = match all.as_slice() {
            [] => Purpose::Upkeep(""),
            [[verb, Token::Symbol("*")]] if verb.is("unlisten") => Purpose::Upkeep("UNLISTEN"),
            [[verb, all]] if verb.is("deallocate") && all.is("all") => {
                Purpose::Upkeep("DEALLOCATE ALL")
            }
            // Drivers close their statements this way too, by names that they make up.
            [[verb, _]] if verb.is("deallocate") => Purpose::Upkeep("DEALLOCATE"),
            _ if all.iter().all(|statement| is_setup(statement)) => Purpose::Setup,
            [only] if is_type_lookup(only) || text == OID_BY_NAME => Purpose::TypeLookup,
            _ => Purpose::Ordinary,
        };
        let mut changes = all
            .iter()
            .filter_map(|statement| SettingChange::of(statement));
        let may_write = writes(&tokens);
        let has_tables = may_write || all.iter().any(|statement| statement[0].is("copy"));
        Self {
            purpose,
            listing: Listing::default(),
            copied: None,
            tables: if has_tables {
                TableUses::of(&text)
            } else {
                TableUses::default()
            },
            changes_schema: all
                .iter()
                .any(|statement| statement[0].is_any(SCHEMA_VERBS)),
            moves_names: changes.any(|change| change.moves_names()),
            may_change_session: may_change(&tokens),
            runs_unknown_code: runs_unknown_code(&tokens),
            may_write,
            verb: tokens
                .first()
                .and_then(Token::name)
                .unwrap_or("")
                .to_ascii_lowercase(),
            text,
        }
    }

    /// A target that is not SQL, such as a cursor's name.
    pub(crate) fn label(text: String) -> Self {
        Self {
            text,
            listing: Listing::default(),
            copied: None,
            tables: TableUses::default(),
            purpose: Purpose::Ordinary,
            changes_schema: false,
            moves_names: false,
            may_change_session: false,
            runs_unknown_code: false,
            may_write: false,
            verb: String::new(),
        }
    }

    /// The text that says most about its values.
    pub(crate) fn listed(&self) -> &str {
        self.listing.text(&self.text)
    }

    pub(super) fn target(&self) -> &str {
        self.listing.target(&self.text)
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.verb == "copy"
    }

    /// Whether many transactions may start with it, and it can't block or win a race.
    pub(super) fn is_preamble(&self) -> bool {
        ["begin", "start", "set", "savepoint"].contains(&self.verb.as_str())
    }

    /// Whether it rolls back, and does nothing else.
    pub(super) fn is_rollback(&self) -> bool {
        ["rollback", "abort"].contains(&self.verb.as_str())
            && statements(&tokens(&self.text)).count() == 1
    }

    /// Whether a transaction that has failed still takes it.
    pub(super) fn ends_failure(&self) -> bool {
        ["abort", "commit", "end", "prepare", "rollback", ""].contains(&self.verb.as_str())
    }

    pub(super) fn names_savepoint(&self) -> bool {
        tokens(&self.text).iter().any(|token| token.is("to"))
    }
}

fn is_setup(statement: &[Token<'_>]) -> bool {
    match statement {
        [verb, all] if verb.is("close") => all.is("all"),
        [verb, Token::Symbol("*")] => verb.is("unlisten"),
        [verb, function, Token::Symbol("("), _] if verb.is("select") => {
            function.is("pg_advisory_unlock_all")
        }
        _ => statement[0].is("discard") || SettingChange::of(statement).is_some(),
    }
}

fn is_type_lookup(statement: &[Token<'_>]) -> bool {
    if !statement[0].is_any(&["select", "with"]) {
        return false;
    }
    // asyncpg turns `jit` off while it asks.
    let is_about_jit = |call: &[Token<'_>]| {
        call[0].is("set_config") && matches!(call[2], Token::Text { written: "jit", .. })
    };
    let sources = sources(statement);
    let reads_types = sources.catalog.iter().any(|it| TYPE_TABLES.contains(it));
    !sources.has_own
        && (reads_types || statement.windows(3).any(is_about_jit))
        && !writes(statement)
}
