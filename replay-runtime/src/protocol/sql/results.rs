//! Which column a result's value comes from. The server calls `coalesce(password, '')` `coalesce`.

use super::tables::list_items;
use super::tokens::Token;
use crate::protocol::telling::ends_in_secret;

const ENDS: &[&str] = &[
    "except",
    "fetch",
    "for",
    "from",
    "group",
    "having",
    "intersect",
    "into",
    "limit",
    "offset",
    "order",
    "union",
    "where",
    "window",
];
/// The functions whose result has an argument in it, and the keywords that a bracket may follow.
const PASSING: &str = "\
    any_value array group_concat if ifnull array_agg array_to_string btrim cast coalesce concat concat_ws convert_from \
    convert_to decode decrypt distinct else encode first_value format greatest json_agg jsonb_agg \
    lag last_value lead least lower ltrim max min nullif pgp_sym_decrypt pgp_sym_decrypt_bytea \
    replace rtrim select string_agg then to_json to_jsonb trim unnest upper";

/// For each of the `count` columns of a statement's result, a column in it that may hold a secret.
pub(crate) fn secret_sources<'a>(statement: &[Token<'a>], count: usize) -> Vec<Option<&'a str>> {
    let mut sources = vec![None; count];
    let aliases = statement.windows(3).filter(|own| own[1].is("as"));
    let aliases: Vec<_> = aliases
        .filter_map(|own| {
            own[2]
                .name()
                .zip(own[0].name().filter(|name| ends_in_secret(name)))
        })
        .collect();
    for items in select_lists(statement) {
        // A star stands for any number of columns, so the items after it count from the end.
        let before = items.iter().take_while(|item| !is_star(item)).zip(0..count);
        let after = items
            .iter()
            .rev()
            .take_while(|item| !is_star(item))
            .zip((0..count).rev());
        for (item, index) in before.chain(after) {
            let telling = |name: &'a str| {
                let alias = || {
                    aliases
                        .iter()
                        .find(|(alias, _)| *alias == name)
                        .map(|own| own.1)
                };
                Some(name)
                    .filter(|name| ends_in_secret(name))
                    .or_else(alias)
            };
            sources[index] =
                sources[index].or_else(|| passed_on(item).into_iter().find_map(telling));
        }
    }
    sources
}

/// The name of each item that a query selects, `*` among them, and whether it is a bare column.
pub(crate) fn selected<'a>(query: &[Token<'a>]) -> Vec<(&'a str, bool)> {
    let describe = |item: &&[Token<'a>]| match item {
        _ if is_star(item) => ("*", false),
        [name] | [_, Token::Symbol("."), name] => (name.name().unwrap_or("?column?"), true),
        [.., keyword, name] if keyword.is("as") => (name.name().unwrap_or("?column?"), false),
        _ => (
            item.first().and_then(Token::name).unwrap_or("?column?"),
            false,
        ),
    };
    match select_lists(query).first() {
        Some(items) => items.iter().map(describe).collect(),
        None => vec![("*", false)],
    }
}

/// The list after RETURNING, or else that of each SELECT of a union.
fn select_lists<'t, 'a>(statement: &'t [Token<'a>]) -> Vec<Vec<&'t [Token<'a>]>> {
    let mut lists = Vec::new();
    let mut depth = 0;
    for (at, token) in statement.iter().enumerate() {
        match token {
            Token::Symbol("(") => depth += 1,
            Token::Symbol(")") => depth -= 1,
            _ if depth != 0 => {}
            _ if token.is("returning") => return vec![list_items(&statement[at + 1..], ENDS)],
            _ if token.is("select") => lists.push(list_items(&statement[at + 1..], ENDS)),
            _ => {}
        }
    }
    lists
}

fn is_star(item: &[Token<'_>]) -> bool {
    item.last() == Some(&Token::Symbol("*"))
}

/// The columns and the members of documents whose values an expression may give as they are.
fn passed_on<'a>(item: &[Token<'a>]) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut enclosing = Vec::new();
    // Whether what is being read can reach the result, and whether its brackets can.
    let (mut passes, mut may_pass) = (true, true);
    for (at, token) in item.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| item[at]);
        let is_whole = !matches!(item.get(at + 1), Some(Token::Symbol("(" | "." | "-")));
        match (token, before) {
            (Token::Symbol("("), _) => {
                enclosing.push((passes, may_pass));
                let is_passing =
                    |name: &str| PASSING.split(' ').any(|own| own.eq_ignore_ascii_case(name));
                passes &= before.and_then(|own| own.name()).is_none_or(is_passing);
                may_pass = passes;
            }
            (Token::Symbol(")"), _) => (passes, may_pass) = enclosing.pop().unwrap_or_default(),
            _ if token.is_any(&["as", "case", "from", "order", "when"]) => passes = false,
            _ if token.is_any(&["else", "then"]) => passes = may_pass,
            (_, Some(Token::Symbol(":"))) => {}
            (Token::Text { written, .. }, Some(Token::Symbol(">" | ">>")))
                if passes && is_whole =>
            {
                names.push(*written)
            }
            _ if passes && is_whole => names.extend(token.name()),
            _ => {}
        }
    }
    names
}
