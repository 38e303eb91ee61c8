//! Names for a statement's parameters and strings, which have none of their own.
//!
//! A value is named for the column that the SQL stores it in or compares it with, so that a
//! password is known for one.

use std::ops::Range;

use super::inputs::secret_inputs;
use super::tables::{COLUMNS_COMMENT, created, unlisted};
use super::tokens::{Dialect, Token, statements};
use super::vocabulary::MIGRATION_TIME;

/// Words that end the expression which a name applies to.
pub(super) const BOUNDARIES: &[&str] = &[
    "and",
    "from",
    "group",
    "having",
    "join",
    "limit",
    "offset",
    "on",
    "or",
    "order",
    "returning",
    "select",
    "set",
    "then",
    "union",
    "when",
    "where",
];

/// What is known inside one pair of parentheses, or outside all of them.
#[derive(Default)]
struct Scope<'a> {
    /// The name of the expression that the parentheses are in.
    outer: Option<&'a str>,
    /// The name of the expression that is being read.
    current: Option<&'a str>,
    /// The columns that the expressions still to come are for, the last one first.
    upcoming: Vec<&'a str>,
}

impl<'a> Scope<'a> {
    fn start_list(&mut self, columns: &[&'a str]) {
        self.upcoming = columns.iter().rev().copied().collect();
        self.next_expression();
    }

    fn next_expression(&mut self) {
        self.current = self.upcoming.pop().or(self.outer);
    }
}

/// A name for each of a statement's `count` parameters. It is `$2` where the SQL shows none.
pub(crate) fn parameter_names(dialect: Dialect, sql: &str, count: usize) -> Vec<String> {
    let mut names: Vec<_> = (1..=count).map(|number| format!("${number}")).collect();
    let tokens = dialect.tokens_with(sql, Some(COLUMNS_COMMENT));
    let is_migration = tokens
        .iter()
        .any(|token| token.name() == Some("_sqlx_migrations"));
    // Backwards, so that a parameter has the name of its first use.
    for (name, value) in named_values(&tokens).into_iter().rev() {
        if let Token::Parameter(number @ 1..) = value
            && let Some(slot) = names.get_mut(number - 1)
        {
            let is_timing = is_migration && name == "execution_time";
            *slot = if is_timing { MIGRATION_TIME } else { name }.to_owned();
        }
    }
    names
}

/// For each parameter, the secret that a function takes it as.
pub(crate) fn parameter_inputs(dialect: Dialect, sql: &str, count: usize) -> Vec<Option<String>> {
    let mut inputs = vec![None; count];
    let tokens = dialect.tokens_with(sql, Some(COLUMNS_COMMENT));
    for (name, value) in secret_inputs(&tokens, &named_values(&tokens)) {
        if let Token::Parameter(number @ 1..) = value
            && let Some(slot) = inputs.get_mut(number - 1)
        {
            *slot = Some(name.to_owned());
        }
    }
    inputs
}

/// The quoted strings that have a name, each with it and with its place in `sql`.
pub(crate) fn named_strings(dialect: Dialect, sql: &str) -> Vec<(&str, Range<usize>)> {
    let tokens = dialect.tokens_with(sql, Some(COLUMNS_COMMENT));
    let mut tables = Vec::new();
    let mut values = Vec::new();
    for statement in statements(&tokens) {
        tables.extend(created(statement));
        let mut statement = statement.to_vec();
        // No server can be asked about a table that the same SQL makes.
        for (table, at) in unlisted(&statement).into_iter().rev() {
            if let Some((_, columns)) = tables.iter().rfind(|(own, _)| *own == table) {
                let mut list = vec![Token::Symbol("(")];
                list.extend(
                    columns
                        .iter()
                        .flat_map(|column| [*column, Token::Symbol(",")]),
                );
                list.pop();
                list.push(Token::Symbol(")"));
                statement.splice(at..at, list);
            }
        }
        let named = named_values(&statement);
        values.extend(secret_inputs(&statement, &named));
        values.extend(named);
    }
    let string = |(name, value)| match value {
        Token::Text { start, written } => Some((name, start..start + written.len())),
        _ => None,
    };
    let mut strings: Vec<_> = values.into_iter().filter_map(string).collect();
    strings.sort_by_key(|(_, span)| span.start);
    strings.dedup_by_key(|(_, span)| span.start);
    strings
}

/// The parameters and strings of one statement that have a name, each with it.
fn named_values<'a>(statement: &[Token<'a>]) -> Vec<(&'a str, Token<'a>)> {
    let mut named = Vec::new();
    let mut scope = Scope::default();
    let mut enclosing = Vec::new();
    // The list of `INSERT INTO t (a, b)` or `SET (a, b) =`, and how deep it was.
    let mut columns = Vec::new();
    let mut columns_depth = 0;
    // In `password = crypt($1, 'salt')`, only the first value is the password.
    let mut has_value = false;
    for (index, token) in statement.iter().enumerate() {
        let before = index.checked_sub(1).map(|index| &statement[index]);
        let after = &statement[index + 1..];
        match token {
            Token::Symbol("(") => {
                let mut inner = Scope {
                    outer: scope.current,
                    current: scope.current,
                    upcoming: Vec::new(),
                };
                if let Some(list) = column_list(after) {
                    columns = list;
                    columns_depth = enclosing.len();
                } else if enclosing.len() == columns_depth && before.is_some_and(opens_row) {
                    inner.start_list(&columns);
                    has_value = false;
                }
                enclosing.push(std::mem::replace(&mut scope, inner));
            }
            Token::Symbol(")") => scope = enclosing.pop().unwrap_or_default(),
            Token::Symbol(",") => {
                has_value &= scope.upcoming.is_empty();
                scope.next_expression();
            }
            Token::Word(_) if token.is("select") && before == Some(&Token::Symbol(")")) => {
                scope.start_list(&columns);
                has_value = false;
            }
            Token::Word(_) if token.is_any(&["on", "returning", "where"]) => {
                scope = Scope::default();
                if enclosing.len() == columns_depth {
                    columns.clear();
                }
            }
            // MySQL's `CREATE USER ada IDENTIFIED WITH 'plugin' BY 'password'`.
            Token::Word(_) if token.is("by") && is_identified(&statement[..index]) => {
                scope.current = Some("password");
                has_value = false;
            }
            Token::Word(_) if token.is_any(BOUNDARIES) => scope = Scope::default(),
            Token::Word(name) | Token::Quoted(name) if names_what_follows(token, after) => {
                scope.current = Some(name);
                has_value = false;
            }
            Token::Text { .. } if has_value => {}
            Token::Text { .. } | Token::Parameter(_) => {
                let name = scope.current.or_else(|| name_after(after));
                named.extend(name.map(|name| (name, *token)));
                has_value = scope.current.is_some();
            }
            _ => {}
        }
    }
    named
}

fn is_identified(before: &[Token<'_>]) -> bool {
    before.iter().rev().take(3).any(|own| own.is("identified"))
}

/// The names in parentheses that `tokens` starts with, if values for them follow.
fn column_list<'a>(tokens: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let (names, rest) = name_list(tokens)?;
    let next = rest.first()?;
    let has_values = next.is_any(&["value", "values", "select", "overriding"]);
    (has_values || *next == Token::Symbol("=")).then_some(names)
}

/// Reads `a, b)`, and gives the names and what follows.
pub(crate) fn name_list<'t, 'a>(
    mut tokens: &'t [Token<'a>],
) -> Option<(Vec<&'a str>, &'t [Token<'a>])> {
    let mut names = Vec::new();
    while let [name, Token::Symbol(separator @ ("," | ")")), rest @ ..] = tokens {
        names.push(name.name()?);
        if *separator == ")" {
            return Some((names, rest));
        }
        tokens = rest;
    }
    None
}

/// Whether parentheses after `token` hold a value for each column of a list.
fn opens_row(token: &Token<'_>) -> bool {
    token.is_any(&["value", "values", "unnest", "row"]) || matches!(token, Token::Symbol("," | "="))
}

fn names_what_follows(name: &Token<'_>, after: &[Token<'_>]) -> bool {
    match after.first() {
        Some(Token::Symbol("=" | "<>" | "!=" | "<" | ">" | "<=" | ">=" | "=>" | "<=>")) => true,
        // `CREATE ROLE app PASSWORD '…'`
        Some(Token::Text { .. }) => name.is("password"),
        Some(next) => next.is_any(&["like", "ilike", "in"]) && !name.is("not"),
        None => false,
    }
}

/// The name in `$1 = t.name` or `$1 AS name`.
fn name_after<'a>(after: &[Token<'a>]) -> Option<&'a str> {
    match after {
        [Token::Symbol("="), _, Token::Symbol("(" | ")"), ..] => None,
        [Token::Symbol("="), _, Token::Symbol("."), name, ..] | [Token::Symbol("="), name, ..] => {
            name.name()
        }
        [_, _, Token::Symbol(")"), ..] => None,
        [keyword, name, ..] if keyword.is("as") => name.name(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_named_for_its_column() {
        let cases = [
            (
                "insert into t (a, \"B\") values ($1, $2), ($3, f($4))",
                "a B a B",
            ),
            ("insert into t (a, b, c) values (default, now(), 'x')", "c"),
            (
                "insert into t (a, b) select $1, $2 from u where c = $3",
                "a b c",
            ),
            (
                "insert into t (a, b) select * from unnest($1::int[], $2)",
                "a b",
            ),
            (
                "insert into t (a) values ($1) on conflict (a) do update set b = ($2)",
                "a b",
            ),
            (
                "update t set (a, b) = ($1, $2) where t.c = any($3) limit $4",
                "a b c",
            ),
            ("update t set a = crypt($1, gen_salt('bf')), b = 'x'", "a b"),
            (
                "select $1, $2 as a from t where $3 = t.b and c like $4",
                "a b c",
            ),
            ("select cast($1 as int), f(a => $2), $3", "a"),
            (
                "create role app login password 'x' valid until 'y'",
                "password",
            ),
        ];
        for (sql, expected) in cases {
            let named = named_values(&Dialect::Postgres.tokens(sql));
            let names: Vec<_> = named.iter().map(|(name, _)| *name).collect();
            assert_eq!(names.join(" "), expected, "{sql}");
        }
    }
}
