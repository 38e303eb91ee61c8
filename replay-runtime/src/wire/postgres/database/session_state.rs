//! What a session has that others lack: settings, temporary objects and locks.
//!
//! Which connection a statement gets is up to a pool, so no entry names one. A statement that may
//! depend on such state has it in its request's headers.

use std::collections::{BTreeMap, BTreeSet};

use super::session_settings::{SettingChange, is_harmless, words};
use crate::exchange::Headers;
use crate::protocol::postgres::{Token, statements, tokens};

/// Request headers. Once for each setting that has been changed.
const SETTINGS: &str = "settings";
/// What else of its session the statement uses.
const SESSION: &str = "session";

/// The words of a statement that does something to its session.
const SIGNS: [&str; 9] = [
    "advisory", "currval", "discard", "drop", "lastval", "prepare", "set", "temp", "hold",
];

/// What one statement does to its session, or needs of it.
#[derive(PartialEq, Eq)]
pub(super) enum Change {
    Setting(SettingChange),
    /// Makes a temporary table, a prepared statement or a cursor of this name.
    Make(String),
    Drop(String),
    Lock {
        key: String,
        is_attempt: bool,
    },
    Unlock(String),
    UnlockAll,
    Discard,
    ReadSequence,
}

/// The state of one session.
#[derive(Clone, Default)]
pub(super) struct SessionState {
    settings: BTreeMap<String, String>,
    names: BTreeSet<String>,
    /// A lock may be taken several times.
    locks: Vec<String>,
    pub(super) has_inserted: bool,
}

impl SessionState {
    /// Adds the headers that any statement gets. An older cassette has no timeouts among them.
    pub(super) fn add_settings(&self, headers: &mut Headers, has_timeouts: bool) {
        for (name, value) in self
            .settings
            .iter()
            .filter(|(name, _)| !is_harmless(name, has_timeouts))
        {
            headers.append(SETTINGS, format!("{name}={value}"));
        }
    }

    /// Adds the headers for what a statement uses.
    pub(super) fn add_uses(&self, headers: &mut Headers, sql: &str, changes: &[Change]) {
        for change in changes {
            match change {
                Change::Lock { key, .. } | Change::Unlock(key) if self.locks.contains(key) => {
                    headers.append(SESSION, "holds the lock")
                }
                Change::ReadSequence if self.has_inserted => headers.append(SESSION, "has written"),
                _ => {}
            }
        }
        if self.names.is_empty() {
            return;
        }
        // With `IF EXISTS` or `IF NOT EXISTS`, a statement is meant for any connection.
        let tokens = tokens(sql);
        let is_own =
            |token: &Token<'_>| name_of(token).is_some_and(|name| self.names.contains(&name));
        if tokens.iter().any(is_own) && !tokens.iter().any(|token| token.is("if")) {
            headers.append(SESSION, "has made what it names");
        }
    }

    /// `is_true` says that the statement's result is.
    pub(super) fn apply(&mut self, change: &Change, is_true: bool) {
        match change {
            Change::Setting(SettingChange::Set { name, value }) => {
                drop(self.settings.insert(name.clone(), value.clone()))
            }
            Change::Setting(SettingChange::Reset(name)) => drop(self.settings.remove(name)),
            Change::Setting(SettingChange::ResetAll) => self.settings.clear(),
            Change::Make(name) => drop(self.names.insert(name.clone())),
            Change::Drop(name) => drop(self.names.remove(name)),
            Change::Lock { key, is_attempt } if is_true || !is_attempt => {
                self.locks.push(key.clone())
            }
            Change::Unlock(key) => {
                if let Some(at) = self.locks.iter().position(|own| own == key) {
                    self.locks.remove(at);
                }
            }
            Change::UnlockAll => self.locks.clear(),
            Change::Discard => *self = Self::default(),
            Change::Lock { .. } | Change::ReadSequence => {}
        }
    }

    /// Undoes what a transaction has done since `before`. A session's locks outlast that.
    pub(super) fn roll_back_to(&mut self, before: Self) {
        (self.settings, self.names) = (before.settings, before.names);
    }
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

fn of_definition(statement: &[Token<'_>]) -> Option<Change> {
    const FILLERS: &[&str] = &["exists", "if", "not", "sequence", "table", "view"];
    let name_after = |at: usize| {
        let mut rest = statement[at + 1..].iter();
        name_of(rest.find(|own| !own.is_any(FILLERS) && **own != Token::Symbol("."))?)
    };
    let has = |words: [&str; 2]| {
        statement
            .windows(2)
            .any(|own| own[0].is(words[0]) && own[1].is(words[1]))
    };
    let verb = &statement[0];
    if verb.is("discard") && statement.get(1)?.is("all") {
        Some(Change::Discard)
    } else if verb.is("drop") {
        name_after(0).map(Change::Drop)
    } else if verb.is("prepare") || (verb.is("declare") && has(["with", "hold"])) {
        name_after(0).map(Change::Make)
    } else {
        let introduces = |own: &[Token<'_>]| {
            own[0].is_any(&["create", "global", "into", "local", "replace", "table"])
                && own[1].is_any(&["pg_temp", "temp", "temporary"])
        };
        let at = statement
            .windows(2)
            .position(introduces)
            .filter(|_| !has(["commit", "drop"]))?;
        name_after(at + 1).map(Change::Make)
    }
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

/// The arguments that start with `tokens`, each without a cast at its end.
fn arguments(tokens: &[Token<'_>], parameter: &dyn Fn(usize) -> String) -> Vec<String> {
    let mut arguments = vec![String::new()];
    let (mut depth, mut is_cast) = (0, false);
    for token in tokens {
        match token {
            Token::Symbol(")") if depth == 0 => break,
            Token::Symbol(",") if depth == 0 => {
                arguments.push(String::new());
                is_cast = false;
                continue;
            }
            Token::Symbol("(") => depth += 1,
            Token::Symbol(")") => depth -= 1,
            Token::Symbol(":") => is_cast |= depth == 0,
            _ => {}
        }
        if let Some(argument) = arguments.last_mut().filter(|_| !is_cast) {
            *argument += &match token {
                Token::Parameter(number) => parameter(*number),
                _ => words(&[*token], ""),
            };
        }
    }
    arguments
}

fn name_of(token: &Token<'_>) -> Option<String> {
    token.name().map(str::to_ascii_lowercase)
}
