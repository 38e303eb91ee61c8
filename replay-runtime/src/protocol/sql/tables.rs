//! The tables that SQL writes to, and the lists of columns that it leaves out.
//!
//! What the server says of those is kept in the stored SQL, as a comment that is no part of a key:
//! `INSERT INTO users /*columns (name, password)*/ VALUES ('ada', 'hunter2')`.

use super::tokens::Token;

/// How that comment starts.
pub(super) const COLUMNS_COMMENT: &str = "/*columns ";

/// A table, by the names that the server has for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Table {
    /// `None` leaves it to `search_path`.
    pub(crate) schema: Option<String>,
    pub(crate) name: String,
}

impl Table {
    /// The table whose name `tokens` start with, and how many tokens that has.
    pub(crate) fn at(tokens: &[Token<'_>]) -> Option<(Self, usize)> {
        let mut names = vec![identifier(tokens.first()?)?];
        let mut length = 1;
        while let [Token::Symbol("."), name, ..] = &tokens[length..] {
            names.push(identifier(name)?);
            length += 2;
        }
        let name = names.pop()?;
        let schema = names.pop();
        Some((Self { schema, name }, length))
    }
}

pub(crate) fn identifier(token: &Token<'_>) -> Option<String> {
    match token {
        Token::Word(name) => Some(name.to_ascii_lowercase()),
        Token::Quoted(name) => Some(name.replace("\"\"", "\"")),
        _ => None,
    }
}

/// Each INSERT of a statement that lists no columns: its table, and the index of the word that the
/// list would stand before.
pub(crate) fn unlisted(statement: &[Token<'_>]) -> Vec<(Table, usize)> {
    let mut found = Vec::new();
    let mut merged = None;
    for (at, pair) in statement.windows(2).enumerate() {
        let into = || Table::at(&statement[at + 2..]).filter(|_| pair[1].is("into"));
        if pair[0].is("merge") {
            merged = into().map(|(table, _)| table);
        } else if pair[0].is("insert") {
            let (table, mut next) = match into() {
                Some((table, length)) => (Some(table), at + 2 + length),
                None => (merged.clone(), at + 1),
            };
            if statement.get(next).is_some_and(|token| token.is("as")) {
                next += 2;
            }
            let has_values = |token: &Token<'_>| token.is_any(&["overriding", "select", "values"]);
            if statement.get(next).is_some_and(has_values) {
                found.extend(table.map(|table| (table, next)));
            }
        }
    }
    found
}

/// The table that a statement makes, and its columns.
pub(crate) fn created<'a>(statement: &[Token<'a>]) -> Option<(Table, Vec<Token<'a>>)> {
    const CONSTRAINTS: &[&str] = &[
        "check",
        "constraint",
        "exclude",
        "foreign",
        "primary",
        "unique",
    ];
    let keyword = statement.iter().take(4).position(|token| token.is("table"));
    let mut rest = &statement[keyword.filter(|_| statement[0].is("create"))? + 1..];
    if rest.first()?.is("if") {
        rest = rest.get(3..)?;
    }
    let (table, length) = Table::at(rest)?;
    let items = list_items(rest[length..].strip_prefix(&[Token::Symbol("(")])?, &[]);
    let firsts = items.iter().filter_map(|item| item.first().copied());
    let columns: Vec<_> = firsts.filter(|first| !first.is_any(CONSTRAINTS)).collect();
    (!columns.iter().any(|first| first.is("like"))).then_some((table, columns))
}

/// The items between commas, up to one of the words `ends` or a bracket that closes the list.
pub(crate) fn list_items<'t, 'a>(tokens: &'t [Token<'a>], ends: &[&str]) -> Vec<&'t [Token<'a>]> {
    let mut items = Vec::new();
    let (mut start, mut end, mut depth) = (0, 0, 0);
    for token in tokens {
        match token {
            Token::Symbol("(" | "[") => depth += 1,
            Token::Symbol(")" | "]") if depth == 0 => break,
            Token::Symbol(")" | "]") => depth -= 1,
            Token::Symbol(",") if depth == 0 => {
                items.push(&tokens[start..end]);
                start = end + 1;
            }
            // `IS DISTINCT FROM` ends nothing.
            _ if end > 0 && tokens[end - 1].is("distinct") => {}
            _ if depth == 0 && token.is_any(ends) => break,
            _ => {}
        }
        end += 1;
    }
    items.push(&tokens[start..end]);
    items
}
