//! What a statement does to its session, such as a SET or a named lock.

use crate::protocol::sql::{Token, list_items, statements, writes};
use crate::wire::sql::session::{Change, SettingChange, arguments, name_of, of_definition, words};

/// The setting that stands for a session's database.
pub(super) const USE: &str = "use";

/// The switches that are on unless they are turned off. Migrations turn them off and on again.
const USUALLY_ON: [&str; 4] = [
    "autocommit",
    "foreign_key_checks",
    "sql_notes",
    "unique_checks",
];

/// Gives the value of the parameter that has this number.
type Parameter<'p> = &'p dyn Fn(usize) -> String;

/// The statements that run now. The semicolons in the body of a routine end none.
pub(super) fn outer_statements<'t, 'a>(
    tokens: &'t [Token<'a>],
) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0_usize;
    statements(tokens).filter(move |statement| {
        let is_outer = depth == 0;
        let mut head = statement.iter().take(10);
        let is_routine = statement[0].is_any(&["alter", "create"])
            && head.any(|own| own.is_any(&["event", "function", "procedure", "trigger"]));
        // MariaDB also runs a block by itself, as `BEGIN NOT ATOMIC …`.
        if !is_outer || is_routine || (statement[0].is("begin") && statement.len() > 2) {
            depth += statement.iter().filter(|own| own.is("begin")).count();
        }
        let ends_block = match statement {
            [.., begin, end] if begin.is("begin") => end.is("end"),
            [end, next, ..] => {
                end.is("end") && !next.is_any(&["case", "for", "if", "loop", "repeat", "while"])
            }
            _ => statement[0].is("end"),
        };
        depth = depth.saturating_sub(ends_block.into());
        is_outer
    })
}

pub(super) fn changes(tokens: &[Token<'_>], parameter: Parameter<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for statement in outer_statements(tokens) {
        match statement {
            [verb, ..] if verb.is_any(&["alter", "create", "drop"]) => {
                let is_temporary = statement.iter().take(4).any(|own| own.is("temporary"));
                changes
                    .extend(of_definition(statement).filter(|_| is_temporary || verb.is("drop")));
                continue;
            }
            [verb, items @ ..] if verb.is("set") && !writes(statement) => {
                changes.extend(of_set(items, parameter))
            }
            [verb, name] if verb.is(USE) => changes.push(set(USE, words(&[*name], ""))),
            [verb, _, tables @ ..] if verb.is("lock") => {
                changes.push(set("lock tables", words(tables, " ")))
            }
            [verb, ..] if verb.is("unlock") => changes.push(reset("lock tables")),
            [verb, name, ..] if verb.is("prepare") => {
                changes.extend(name_of(name).map(Change::Assign))
            }
            [verb, _, name] if verb.is("deallocate") => {
                changes.extend(name_of(name).map(Change::Drop))
            }
            _ => {}
        }
        let mut is_target = statement[0].is("call");
        for (at, token) in statement.iter().enumerate() {
            is_target = (is_target || token.is("into")) && !token.is("from");
            match (token, &statement[at + 1..]) {
                (Token::Word(name), rest)
                    if is_variable(name)
                        && (is_target || rest.first() == Some(&Token::Symbol(":"))) =>
                {
                    changes.extend(name_of(token).map(Change::Assign));
                }
                (_, [Token::Symbol("("), rest @ ..]) => {
                    changes.extend(of_call(token, || arguments(rest, parameter)))
                }
                _ => {}
            }
        }
    }
    changes
}

fn is_variable(word: &str) -> bool {
    word.len() > 1 && word.starts_with('@') && !word.starts_with("@@")
}

fn of_call(function: &Token<'_>, arguments: impl Fn() -> Vec<String>) -> Option<Change> {
    let key = || arguments().swap_remove(0);
    Some(match &*name_of(function)? {
        "get_lock" => Change::Lock {
            key: key(),
            is_attempt: true,
        },
        "release_lock" => Change::Unlock(key()),
        "release_all_locks" => Change::UnlockAll,
        "last_insert_id" if key().is_empty() => Change::ReadSequence,
        _ => return None,
    })
}

/// For what follows a SET.
fn of_set(items: &[Token<'_>], parameter: Parameter<'_>) -> Vec<Change> {
    match items {
        // This is for the next transaction only.
        [first, ..] if first.is("transaction") => Vec::new(),
        [_, second, rest @ ..] if second.is("transaction") => {
            vec![set("transaction", words(rest, " "))]
        }
        _ => list_items(items, &[])
            .into_iter()
            .filter_map(|item| of_item(item, parameter))
            .collect(),
    }
}

fn of_item(item: &[Token<'_>], parameter: Parameter<'_>) -> Option<Change> {
    let sign = item.iter().position(|own| *own == Token::Symbol("="));
    let (name, value) = item.split_at_checked(sign.map_or(1, |at| at + 1))?;
    // It may follow `SESSION` or `@@session.`.
    let name = name.iter().rev().find_map(name_of)?;
    if is_variable(&name) {
        return Some(Change::Assign(name));
    }
    let name = name.trim_start_matches('@');
    let word = |token: &Token<'_>| match token {
        Token::Parameter(number) => parameter(*number),
        _ => words(&[*token], ""),
    };
    let text = Vec::from_iter(value.iter().map(word)).join(" ");
    let is = |values: &[&str]| values.iter().any(|own| own.eq_ignore_ascii_case(&text));
    Some(match value {
        // A variable most likely holds the value from before, as in a dump.
        [Token::Word(word)] if is_variable(word) || is(&["default"]) => reset(name),
        _ if USUALLY_ON.contains(&name) && is(&["1", "on", "true"]) => reset(name),
        _ if USUALLY_ON.contains(&name) => set(name, "0".into()),
        _ if (name == "names" || name.starts_with("character")) && is(&["utf8mb4"]) => reset(name),
        // sqlx adds to it with an expression, which would fill a line of each entry.
        [_, _, ..] if name == "sql_mode" => {
            let modes = value.iter().filter(|own| matches!(own, Token::Text { .. }));
            set(
                name,
                String::from_iter(modes.map(word)).trim_matches(',').into(),
            )
        }
        _ => set(name, text),
    })
}

fn set(name: &str, value: String) -> Change {
    Change::Setting(SettingChange::Set {
        name: name.into(),
        value,
    })
}

fn reset(name: &str) -> Change {
    Change::Setting(SettingChange::Reset(name.into()))
}
