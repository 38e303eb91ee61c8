//! Which tables' columns the server must be asked for.

use crate::protocol::sql::{Dialect, Table, Token, created, identifier, statements, unlisted};

/// The tables that one text of SQL uses.
#[derive(Default)]
pub(crate) struct TableUses {
    /// Those that an INSERT with values lists no columns of, each with where the list would be.
    pub(crate) unlisted: Vec<(Table, usize)>,
    /// The one whose rows a COPY sends or takes.
    pub(crate) copied: Option<Table>,
    /// Those whose rows an error may show.
    pub(crate) written: Vec<Table>,
    /// Whether a query of ours before it would change what it does, by taking a snapshot.
    pub(crate) must_be_first: bool,
}

impl TableUses {
    pub(crate) fn of(sql: &str) -> Self {
        let tokens = Dialect::Postgres.tokens(sql);
        let mut uses = Self::default();
        let mut made = Vec::new();
        let mut schema = None;
        for statement in statements(&tokens) {
            made.extend(created(statement).map(|(table, _)| table));
            schema = first_of_search_path(statement).or(schema);
            let placed = |table: Table| Table {
                schema: table.schema.or_else(|| schema.clone()),
                ..table
            };
            let is_value =
                |token: &Token<'_>| matches!(token, Token::Parameter(_) | Token::Text { .. });
            for (table, index) in unlisted(statement) {
                if let Some(word) = statement[index].name()
                    && statement[index..].iter().any(is_value)
                    && !made.contains(&table)
                {
                    uses.unlisted
                        .push((placed(table), word.as_ptr().addr() - sql.as_ptr().addr()));
                }
            }
            uses.copied = copied(statement).map(placed).or(uses.copied);
            uses.written.extend(written(statement).map(placed));
            uses.must_be_first |= statement[0].is_any(&["begin", "lock", "start"])
                || (statement[0].is("set")
                    && statement
                        .iter()
                        .any(|own| own.is_any(&["transaction", "transaction_isolation"])));
        }
        uses
    }
}

fn first_of_search_path(statement: &[Token<'_>]) -> Option<String> {
    let at = statement
        .iter()
        .take(3)
        .position(|token| token.is("search_path"));
    match statement.get(at.filter(|_| statement[0].is("set"))? + 2)? {
        Token::Text { written, .. } => Some((*written).to_owned()),
        name => identifier(name),
    }
}

/// For a COPY of a query, that is the first table that it reads.
fn copied(statement: &[Token<'_>]) -> Option<Table> {
    if !statement[0].is("copy") || !statement.iter().any(|own| own.is_any(&["stdin", "stdout"])) {
        return None;
    }
    let start = match statement.get(1)? {
        Token::Symbol("(") => {
            statement
                .iter()
                .position(|own| own.is_any(&["from", "table"]))?
                + 1
        }
        word if word.is("binary") => 2,
        _ => 1,
    };
    Table::at(&statement[start..]).map(|(table, _)| table)
}

fn written<'t>(statement: &'t [Token<'_>]) -> impl Iterator<Item = Table> + 't {
    statement.windows(2).enumerate().filter_map(|(at, pair)| {
        let is_clause = at > 0 && statement[at - 1].is_any(&["do", "for", "key", "on", "then"]);
        let start = if pair[0].is_any(&["insert", "merge"]) && pair[1].is("into") {
            at + 2
        } else if pair[0].is("update") && !is_clause && (at == 0 || statement[0].is("with")) {
            at + 1 + usize::from(pair[1].is("only"))
        } else {
            return None;
        };
        Table::at(&statement[start..]).map(|(table, _)| table)
    })
}
