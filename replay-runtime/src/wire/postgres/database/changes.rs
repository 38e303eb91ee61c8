//! What a statement does to its session, such as a SET or an advisory lock.

use crate::protocol::postgres::tokens;
use crate::protocol::sql::{Token, statements};
use crate::wire::sql::session::{Change, SettingChange, arguments, name_of, of_definition, words};

/// The words of a statement that does something to its session.
const SIGNS: [&str; 9] = [
    "advisory", "currval", "discard", "drop", "lastval", "prepare", "set", "temp", "hold",
];

/// Settings that change no answer.
const HARMLESS: &[&str] = &[
    "application_name",
    "client_encoding",
    "client_min_messages",
    "extra_float_digits",
    "jit",
    "names",
];

impl SettingChange {
    pub(super) fn of(statement: &[Token<'_>]) -> Option<Self> {
        let (verb, mut rest) = statement.split_first()?;
        let first = rest.first()?;
        if verb.is_any(&["reset", "discard"]) && first.is("all") {
            return Some(Self::ResetAll);
        }
        if !verb.is_any(&["set", "reset"]) || first.is_any(&["local", "transaction", "constraints"])
        {
            return None;
        }
        if first.is("session") {
            rest = &rest[1..];
        }
        let sign = rest
            .iter()
            .position(|token| token.is("to") || *token == Token::Symbol("="));
        let (name, value) = match sign {
            Some(sign) => (&rest[..sign], &rest[sign + 1..]),
            None if verb.is("reset") => (rest, &[][..]),
            None if rest.first()?.is("time") => rest.split_at_checked(2)?,
            None => rest.split_at(1),
        };
        let name = words(name, "").to_ascii_lowercase();
        Some(if value.iter().all(|token| token.is("default")) {
            Self::Reset(name)
        } else {
            let value = words(value, " ");
            Self::Set { name, value }
        })
    }

    /// Whether names in SQL may mean other tables afterwards.
    pub(super) fn moves_names(&self) -> bool {
        matches!(self, Self::Set { name, .. } if name == "search_path" || name == "schema")
    }
}

/// Whether a setting stays out of requests. An older cassette has no timeouts in them.
pub(super) fn is_harmless(name: &str, has_timeouts: bool) -> bool {
    HARMLESS.contains(&name) || (!has_timeouts && name.ends_with("_timeout"))
}

/// Whether [`changes`] could find anything in a statement. It is asked once, when that is prepared.
pub(super) fn may_change(tokens: &[Token<'_>]) -> bool {
    let has_sign = |name: &str| {
        SIGNS
            .iter()
            .any(|sign| name.to_ascii_lowercase().contains(sign))
    };
    let is_plain = |own: &[Token<'_>]| {
        own[0].is_any(&["update", "insert"])
            && !own
                .iter()
                .any(|token| token.is_any(&["currval", "lastval"]))
    };
    statements(tokens)
        .filter(|own| !is_plain(own))
        .flatten()
        .filter_map(Token::name)
        .any(has_sign)
}

/// What SQL does to its session. `parameter` gives the value of `$1` and the others.
pub(super) fn changes(sql: &str, parameter: &dyn Fn(usize) -> String) -> Vec<Change> {
    let mut changes = Vec::new();
    for statement in statements(&tokens(sql)) {
        changes.extend(SettingChange::of(statement).map(Change::Setting));
        changes.extend(of_definition(statement));
        for (at, pair) in statement.windows(2).enumerate() {
            if let (Some(function), Token::Symbol("(")) = (name_of(&pair[0]), pair[1]) {
                changes.extend(of_call(&function, &|| {
                    arguments(&statement[at + 2..], parameter)
                }));
            }
        }
    }
    changes
}

fn of_call(function: &str, arguments: &dyn Fn() -> Vec<String>) -> Option<Change> {
    Some(match function.trim_end_matches("_shared") {
        "set_config" => {
            let [name, value, is_local] = <[String; 3]>::try_from(arguments()).ok()?;
            let is_local = is_local.eq_ignore_ascii_case("true") || is_local == "t";
            let name = Some(name.to_ascii_lowercase()).filter(|_| !is_local)?;
            Change::Setting(if value.is_empty() {
                SettingChange::Reset(name)
            } else {
                SettingChange::Set { name, value }
            })
        }
        "pg_advisory_lock" | "pg_try_advisory_lock" => Change::Lock {
            key: arguments().join(","),
            is_attempt: function.contains("try"),
        },
        "pg_advisory_unlock" => Change::Unlock(arguments().join(",")),
        "pg_advisory_unlock_all" => Change::UnlockAll,
        "currval" | "lastval" => Change::ReadSequence,
        _ => return None,
    })
}
