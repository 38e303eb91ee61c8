//! The secrets that SQL hands to a function: `$2` in `pw_hash = md5($2)` is a password.

use super::tokens::Token;
use crate::protocol::telling::ends_in_secret;

const HASHES: &[&str] = &[
    "digest", "md5", "sha", "sha1", "sha2", "sha224", "sha256", "sha384", "sha512",
];
/// Their second argument is a key.
const CIPHERS: &[&str] = &[
    "aes_decrypt",
    "aes_encrypt",
    "decrypt",
    "decrypt_iv",
    "encrypt",
    "encrypt_iv",
    "hmac",
    "pgp_sym_decrypt",
    "pgp_sym_decrypt_bytea",
    "pgp_sym_encrypt",
    "pgp_sym_encrypt_bytea",
];

/// How far to look for a parameter that a name announces. It keeps the search linear.
const REACH: usize = 32;

/// The values that a function takes as a secret, each with what it is. `named` are the values
/// that have a column.
pub(super) fn secret_inputs<'a>(
    statement: &[Token<'a>],
    named: &[(&'a str, Token<'a>)],
) -> Vec<(&'a str, Token<'a>)> {
    let mut inputs = Vec::new();
    let mut end = 0;
    for (at, pair) in statement.windows(2).enumerate() {
        let near = &statement[at + 2..statement.len().min(at + REACH)];
        inputs.extend(announced(pair, near));
        let is_known =
            |name: &Token<'_>| name.is("crypt") || name.is_any(HASHES) || name.is_any(CIPHERS);
        // Passing over the calls inside a call keeps this linear.
        if at < end || pair[1] != Token::Symbol("(") || !is_known(&pair[0]) {
            continue;
        }
        let (values, length) = argument(&statement[at + 2..], pair[0].is_any(CIPHERS).into());
        end = at + 2 + length;
        let name = if pair[0].is("crypt") {
            Some("password")
        } else if pair[0].is_any(CIPHERS) {
            Some("passphrase")
        } else {
            let own = named.iter().find(|(_, value)| values.contains(value));
            let column = own
                .map(|(name, _)| *name)
                .or_else(|| column_after(&statement[end..]));
            column.and_then(hashed_in)
        };
        inputs.extend(
            name.into_iter()
                .flat_map(|name| values.iter().map(move |it| (name, *it))),
        );
    }
    inputs
}

/// The parameters in `near` that the two tokens before it announce, as in `change_password($1, $2)`
/// and `jsonb_set(settings, '{api_key}', $1)`. Such a function's first argument says whose it is.
fn announced<'a>(pair: &[Token<'a>], near: &[Token<'a>]) -> Vec<(&'a str, Token<'a>)> {
    let (name, positions) = match *pair {
        [Token::Word(name), Token::Symbol("(")] if name.contains('_') => (name, 1..3),
        [Token::Text { written, .. }, Token::Symbol(",")] => {
            (written.trim_matches(['{', '}']), 0..1)
        }
        _ => return Vec::new(),
    };
    if !ends_in_secret(name) || name.contains(' ') {
        return Vec::new();
    }
    let values = positions.flat_map(|position| argument(near, position).0);
    let parameters = values.filter(|value| matches!(value, Token::Parameter(_)));
    parameters.map(|value| (name, value)).collect()
}

/// The values in the argument at `position` of the call that `tokens` are the rest of, and how many
/// tokens that call has left. A string beside a parameter is a salt, and is left out.
fn argument<'a>(tokens: &[Token<'a>], position: usize) -> (Vec<Token<'a>>, usize) {
    let mut values = Vec::new();
    // For each open bracket, how many commas have come. `'UTF8'` in `convert_to($1, 'UTF8')` is no input.
    let mut commas = vec![0];
    let mut length = 0;
    for token in tokens {
        length += 1;
        match (token, commas.as_mut_slice()) {
            (Token::Symbol("("), _) => commas.push(0),
            (Token::Symbol(")"), [_]) => break,
            (Token::Symbol(")"), _) => drop(commas.pop()),
            (Token::Symbol(","), [.., last]) => *last += 1,
            (Token::Parameter(_), [first, ..]) if *first == position => values.push(*token),
            (Token::Text { .. }, [first] | [first, .., 0]) if *first == position => {
                values.push(*token)
            }
            _ => {}
        }
    }
    let is_parameter = |token: &Token<'_>| matches!(token, Token::Parameter(_));
    if values.iter().any(is_parameter) {
        values.retain(is_parameter);
    }
    (values, length)
}

/// The column in `= u.pw_hash`, which may follow the end of an outer call such as `encode`.
fn column_after<'a>(mut tokens: &[Token<'a>]) -> Option<&'a str> {
    if let [
        Token::Symbol(","),
        Token::Text { .. },
        Token::Symbol(")"),
        rest @ ..,
    ] = tokens
    {
        tokens = rest;
    }
    match tokens {
        [Token::Symbol("="), _, Token::Symbol("."), name, ..] | [Token::Symbol("="), name, ..] => {
            name.name()
        }
        _ => None,
    }
}

/// The secret that a column holds the hash of: `api_key` for `api_key_hash`.
fn hashed_in(column: &str) -> Option<&str> {
    let lowered = column.to_ascii_lowercase();
    let mut endings = ["hash", "hashed"].iter().chain(HASHES);
    let length = endings
        .find_map(|ending| lowered.strip_suffix(ending))
        .map_or(column.len(), str::len);
    let stem = column[..length].trim_end_matches('_');
    match lowered[..stem.len()].rsplit('_').next() {
        Some("pass" | "pw" | "pwd") => Some("password"),
        _ => ends_in_secret(stem).then_some(stem),
    }
}
