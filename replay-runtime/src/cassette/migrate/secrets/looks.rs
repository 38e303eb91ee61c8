//! What format 1 told from a value alone.

use super::names::{Certainty, judge};
use crate::protocol::names::squash;
use crate::secrets::detect::credentials::Cookie;
use crate::secrets::registry::candidate::{
    Spread, is_commonplace, is_short_mix, is_word_or_number,
};
use crate::secrets::registry::multi_search::DISTINCT_LENGTH;
use crate::syntax::find;

/// Whether a value under an ambiguous name was made by a machine.
pub(super) fn looks_issued(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_mixed = (value.len() >= 6 && has(u8::is_ascii_digit))
        || (value.len() >= 8 && has(u8::is_ascii_punctuation));
    (value.len() >= 16 || (is_mixed && has(u8::is_ascii_alphabetic)))
        && value.iter().all(u8::is_ascii_graphic)
        && !value.starts_with(b"http")
        && !names_a_thing(value)
}

/// Whether a value in prose or source code is too irregular to be a word or an expression.
pub(super) fn is_literal(value: &[u8]) -> bool {
    let capital_pairs = value
        .windows(2)
        .filter(|pair| pair.iter().all(u8::is_ascii_uppercase));
    let is_jumble = is_long_word(value)
        && value.iter().any(u8::is_ascii_lowercase)
        && capital_pairs.count() >= 4;
    looks_issued(value) && (is_jumble || value.iter().any(u8::is_ascii_digit))
}

fn is_long_word(value: &[u8]) -> bool {
    value.len() >= 24 && value.iter().all(u8::is_ascii_alphanumeric)
}

/// Whether a value under `key` is far more like an API key than like the name of an object.
pub(super) fn is_opaque(value: &[u8]) -> bool {
    is_long_word(value) && (!is_word_or_number(value) || is_literal(value))
}

pub(super) fn is_switch(value: &[u8]) -> bool {
    matches!(value, b"true" | b"false" | b"null" | b"True" | b"False")
}

/// Whether a value is a switch, a scheme, a folder, a small number, a ticker or a wallet.
pub(super) fn names_a_thing(value: &[u8]) -> bool {
    const FOLDERS: [&str; 5] = ["/home/", "/Users/", "/tmp/", "/var/", "/usr/"];
    match value {
        b"yes" | b"no" | b"on" | b"off" | b"none" => true,
        b"basic" | b"bearer" | b"oauth" | b"oauth1" | b"oauth2" | b"same-origin" => true,
        b"client_credentials" | b"authorization_code" | b"private_key_jwt" => true,
        b"client_secret_basic" | b"client_secret_post" | b"Fetch" | b"fetch" | b"Required" => true,
        [b'/', ..] => FOLDERS
            .iter()
            .any(|folder| value.starts_with(folder.as_bytes())),
        [b'0', b'x', digits @ ..] => digits.len() == 40 && digits.iter().all(u8::is_ascii_hexdigit),
        _ if is_switch(value) => true,
        _ if value.len() > 5 => false,
        _ => value.iter().all(u8::is_ascii_digit) || value.iter().all(u8::is_ascii_uppercase),
    }
}

/// Where else the secret under this name is replaced.
pub(super) fn spread(name: &[u8], value: &[u8]) -> Spread {
    if is_distinctive(value) || (is_short_mix(value) && find(&squash(name), b"pass").is_some()) {
        Spread::Everywhere
    } else if value.len() >= DISTINCT_LENGTH && !is_common_name(value) {
        Spread::WholeFields
    } else {
        Spread::Nowhere
    }
}

/// Whether a cookie's value is a secret outside cookies too.
pub(super) fn is_searched(cookie: &Cookie<'_>, value: &[u8]) -> bool {
    if cookie.is_session() {
        is_distinctive(value)
    } else {
        value.len() >= 16 && value.iter().any(u8::is_ascii_digit)
    }
}

fn is_distinctive(value: &[u8]) -> bool {
    let is_word = || {
        value.len() < 11
            && value[0].is_ascii_alphabetic()
            && value[1..].iter().all(u8::is_ascii_lowercase)
    };
    value.len() >= DISTINCT_LENGTH && !is_word() && !is_common_name(value)
}

/// Whether a value such as `postgres` or `access_token` is likely to appear elsewhere as a name.
fn is_common_name(value: &[u8]) -> bool {
    let starts = ["access_", "refresh_", "client_", "id_"];
    let separators = value.iter().filter(|byte| !byte.is_ascii_lowercase());
    let is_oauth_name = starts
        .iter()
        .any(|start| value.starts_with(start.as_bytes()))
        && separators.count() == 1
        && judge(value) == Certainty::Yes;
    is_oauth_name || is_commonplace(value)
}
