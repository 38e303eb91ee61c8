//! What a session has that others lack: settings, temporary objects and locks.
//!
//! Which connection a statement gets is up to a pool, so no entry names one. A statement that may
//! depend on such state has it in its request's headers.

use std::collections::{BTreeMap, BTreeSet};

use crate::exchange::Headers;
use crate::protocol::sql::{Dialect, Token};

/// Request headers. Once for each setting that has been changed.
const SETTINGS: &str = "settings";
/// What else of its session the statement uses.
const SESSION: &str = "session";

/// What one statement does to its session, or needs of it.
#[derive(PartialEq, Eq)]
pub(crate) enum Change {
    Setting(SettingChange),
    /// Makes a temporary table, a prepared statement or a cursor of this name.
    Make(String),
    /// Gives a variable or the like of this name a value, whether or not it had one.
    Assign(String),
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

/// What one statement does to the settings.
#[derive(PartialEq, Eq)]
pub(crate) enum SettingChange {
    Set { name: String, value: String },
    Reset(String),
    ResetAll,
}

/// The state of one session.
#[derive(Clone, Default)]
pub(crate) struct SessionState {
    settings: BTreeMap<String, String>,
    names: BTreeSet<String>,
    /// A lock may be taken several times.
    locks: Vec<String>,
    pub(crate) has_inserted: bool,
}

impl SessionState {
    /// Adds the headers that any statement gets: one for each setting that counts.
    pub(crate) fn add_settings(&self, headers: &mut Headers, counts: impl Fn(&str) -> bool) {
        for (name, value) in self.settings.iter().filter(|(name, _)| counts(name)) {
            headers.append(SETTINGS, format!("{name}={value}"));
        }
    }

    /// Adds the headers for what a statement uses.
    pub(crate) fn add_uses(
        &self,
        headers: &mut Headers,
        dialect: Dialect,
        sql: &str,
        changes: &[Change],
    ) {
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
        let tokens = dialect.tokens(sql);
        let is_own = |token: &Token<'_>| {
            name_of(token).is_some_and(|name| {
                self.names.contains(&name) && !changes.contains(&Change::Assign(name))
            })
        };
        if tokens.iter().any(is_own) && !tokens.iter().any(|token| token.is("if")) {
            headers.append(SESSION, "has made what it names");
        }
    }

    /// `is_true` says that the statement's result is.
    pub(crate) fn apply(&mut self, change: &Change, is_true: bool) {
        match change {
            Change::Setting(SettingChange::Set { name, value }) => {
                drop(self.settings.insert(name.clone(), value.clone()))
            }
            Change::Setting(SettingChange::Reset(name)) => drop(self.settings.remove(name)),
            Change::Setting(SettingChange::ResetAll) => self.settings.clear(),
            Change::Make(name) | Change::Assign(name) => drop(self.names.insert(name.clone())),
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

    /// Forgets all but one setting.
    pub(crate) fn reset_but_for(&mut self, kept: &str) {
        let settings = self.settings.remove_entry(kept).into_iter().collect();
        *self = Self {
            settings,
            ..Self::default()
        };
    }

    /// Undoes what a transaction has done since `before`. A session's locks outlast that.
    pub(crate) fn roll_back_to(&mut self, before: Self) {
        (self.settings, self.names) = (before.settings, before.names);
    }
}

pub(crate) fn of_definition(statement: &[Token<'_>]) -> Option<Change> {
    const FILLERS: &[&str] = &[
        "exists",
        "if",
        "not",
        "sequence",
        "table",
        "temporary",
        "view",
    ];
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

/// The arguments that start with `tokens`, each without a cast at its end.
pub(crate) fn arguments(tokens: &[Token<'_>], parameter: &dyn Fn(usize) -> String) -> Vec<String> {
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

pub(crate) fn name_of(token: &Token<'_>) -> Option<String> {
    token.name().map(str::to_ascii_lowercase)
}

pub(crate) fn words(tokens: &[Token<'_>], separator: &str) -> String {
    let word = |token: &Token<'_>| match *token {
        Token::Word(word) | Token::Quoted(word) | Token::Symbol(word) => word.to_owned(),
        Token::Text { written, .. } => written.to_owned(),
        Token::Parameter(number) => format!("${number}"),
    };
    tokens.iter().map(word).collect::<Vec<_>>().join(separator)
}
