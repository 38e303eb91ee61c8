//! Whether SQL reads the system catalog, going by the tables that it reads from.

use crate::protocol::sql::Token;

/// The tables that drivers read to learn about a type.
pub(crate) const TYPE_TABLES: &[&str] = &["pg_type", "pg_enum", "pg_range", "pg_attribute"];

/// What else drivers read from as they do so, without naming its schema.
const COMPANIONS: &[&str] = &[
    "generate_series",
    "pg_attrdef",
    "pg_class",
    "pg_collation",
    "pg_constraint",
    "pg_description",
    "pg_index",
    "pg_namespace",
    "pg_proc",
    "unnest",
];

/// The words that end a list of tables.
const CLAUSES: &[&str] = &[
    "for", "group", "order", "select", "values", "where", "window",
];

/// The tables and functions that one statement takes rows from.
#[derive(Default)]
pub(crate) struct Sources<'a> {
    /// Those of the catalog.
    pub(crate) catalog: Vec<&'a str>,
    /// Whether there is any other.
    pub(crate) has_own: bool,
}

/// Where the reader is, inside one pair of brackets or outside all of them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Here `FROM` is part of a function's arguments.
    Expression,
    /// In a query, and not in one of the two lists below.
    Query,
    /// In the list after `WITH`.
    Definitions,
    /// In the list after `FROM`.
    Tables,
}

pub(crate) fn sources<'a>(statement: &[Token<'a>]) -> Sources<'a> {
    let mut sources = Sources::default();
    let mut defined = Vec::new();
    let mut enclosing = Vec::new();
    let mut place = Place::Expression;
    // Whether the token is the first in its brackets, or in an item of a list.
    let mut is_first = true;
    for (index, token) in statement.iter().enumerate() {
        let was_first = std::mem::take(&mut is_first);
        let follows_distinct = index > 0 && statement[index - 1].is("distinct");
        let mut start = |next| {
            is_first = true;
            next
        };
        place = match (token, place) {
            (Token::Symbol("(" | "["), _) => {
                enclosing.push(place);
                let holds_tables = place == Place::Tables && was_first;
                start(if holds_tables {
                    place
                } else {
                    Place::Expression
                })
            }
            (Token::Symbol(")" | "]"), _) => enclosing.pop().unwrap_or(place),
            (Token::Symbol(","), _) => start(place),
            _ if token.is("with") && was_first => start(Place::Definitions),
            _ if token.is("table") => start(Place::Tables),
            (_, Place::Query) if token.is("from") && !follows_distinct => start(Place::Tables),
            _ if token.is_any(&["join", "lateral", "only", "recursive"]) => start(place),
            (_, Place::Expression) if !token.is("select") => place,
            _ if token.is_any(CLAUSES) => Place::Query,
            (_, Place::Definitions) if was_first => {
                defined.extend(token.name());
                place
            }
            (_, Place::Tables) if was_first => {
                sources.add(&statement[index..], &defined);
                place
            }
            _ => place,
        };
    }
    sources
}

impl<'a> Sources<'a> {
    /// Adds the source whose name `tokens` start with, unless `WITH` has defined it.
    fn add(&mut self, tokens: &[Token<'a>], defined: &[&str]) {
        let name = match tokens {
            [schema, Token::Symbol("."), table, ..] => table
                .name()
                .filter(|_| matches!(schema.name(), Some("pg_catalog" | "information_schema"))),
            [table, ..] if table.name().is_some_and(|name| defined.contains(&name)) => return,
            _ => tokens[0]
                .name()
                .filter(|name| TYPE_TABLES.contains(name) || COMPANIONS.contains(name)),
        };
        self.has_own |= name.is_none();
        self.catalog.extend(name);
    }
}
