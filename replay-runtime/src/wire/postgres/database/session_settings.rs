//! What a SET or a RESET does.

use crate::protocol::postgres::Token;

/// Settings that change no answer.
const HARMLESS: &[&str] = &[
    "application_name",
    "client_encoding",
    "client_min_messages",
    "extra_float_digits",
    "jit",
    "names",
];

/// What one statement does to the settings.
#[derive(PartialEq, Eq)]
pub(super) enum SettingChange {
    Set { name: String, value: String },
    Reset(String),
    ResetAll,
}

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

pub(super) fn words(tokens: &[Token<'_>], separator: &str) -> String {
    let word = |token: &Token<'_>| match *token {
        Token::Word(word) | Token::Quoted(word) | Token::Symbol(word) => word.to_owned(),
        Token::Text { written, .. } => written.to_owned(),
        Token::Parameter(number) => format!("${number}"),
    };
    tokens.iter().map(word).collect::<Vec<_>>().join(separator)
}

/// Whether a setting stays out of requests. An older cassette has no timeouts in them.
pub(super) fn is_harmless(name: &str, has_timeouts: bool) -> bool {
    HARMLESS.contains(&name) || (!has_timeouts && name.ends_with("_timeout"))
}
