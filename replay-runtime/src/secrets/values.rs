//! What can be told from a value alone.

use super::multi_search::{DISTINCT_LENGTH, SHORT_LENGTH};
use super::names::{Naming, ends_with, judge};
use super::vocabulary::COMPLAINTS;
use crate::protocol::IGNORED;

pub(super) fn is_short_mix(value: &[u8]) -> bool {
    (SHORT_LENGTH..DISTINCT_LENGTH).contains(&value.len())
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic)
}

pub(super) fn is_word_or_number(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphabetic) || value.iter().all(u8::is_ascii_digit)
}

/// Whether finding this value in other text means that it is the same value.
pub(super) fn is_distinctive(value: &[u8]) -> bool {
    let is_word = || {
        value.len() < 11
            && value[1..].iter().all(u8::is_ascii_lowercase)
            && value[0].is_ascii_alphabetic()
    };
    value.len() >= DISTINCT_LENGTH && !is_word() && !is_commonplace(value)
}

/// Whether a value such as `postgres` or `access_token` is likely to appear elsewhere as a name.
pub(super) fn is_commonplace(value: &[u8]) -> bool {
    let separators = value
        .iter()
        .filter(|byte| !byte.is_ascii_lowercase())
        .count();
    matches!(
        value,
        b"password" | b"authorization" | b"postgres" | b"rabbitmq" | b"minioadmin" | b"database"
    ) || (separators == 1
        && [&b"access_"[..], b"refresh_", b"client_", b"id_"]
            .iter()
            .any(|start| value.starts_with(start)))
        && judge(value) == Naming::Secret
}

/// Whether a value under an ambiguous name, or in prose, was made by a machine.
pub(super) fn looks_issued(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let (has_digit, has_letter) = (has(u8::is_ascii_digit), has(u8::is_ascii_alphabetic));
    let is_long_enough = value.len() >= 16
        || (has_letter
            && (has_digit && value.len() >= 6
                || value.len() >= 8 && has(u8::is_ascii_punctuation)));
    is_long_enough
        && value.iter().all(u8::is_ascii_graphic)
        && !value.starts_with(b"http")
        && !names_a_thing(value)
}

/// Whether a value in prose or source code is too irregular to be a word or an expression.
pub(super) fn is_literal(value: &[u8]) -> bool {
    let capital_pairs = || {
        value
            .windows(2)
            .filter(|pair| pair[0].is_ascii_uppercase() && pair[1].is_ascii_uppercase())
            .count()
    };
    let is_jumble = || {
        is_opaque_word(value) && value.iter().any(u8::is_ascii_lowercase) && capital_pairs() >= 4
    };
    looks_issued(value) && (value.iter().any(u8::is_ascii_digit) || is_jumble())
}

fn is_opaque_word(value: &[u8]) -> bool {
    value.len() >= 24 && value.iter().all(u8::is_ascii_alphanumeric)
}

/// Whether what a service says under a secret's name only speaks of the secret: a label, or a validation error.
pub(super) fn is_remark(name: &[u8], value: &[u8]) -> bool {
    let is_complaint = |word: &[u8]| {
        COMPLAINTS
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    };
    value.eq_ignore_ascii_case(name)
        || (value.contains(&b' ')
            && value
                .split(|byte| matches!(byte, b' ' | b'.' | b','))
                .any(is_complaint))
}

/// How much of the start of a credential only says what kind it is.
pub(super) fn scheme_length(name: &[u8], value: &[u8]) -> usize {
    let schemes: &[&str] = if ends_with(name, "authorization") {
        &["Bearer ", "Basic ", "Token ", "Bot "]
    } else {
        &["Bearer "]
    };
    let starts = |scheme: &&&str| {
        value
            .get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
    };
    schemes.iter().find(starts).map_or(0, |scheme| scheme.len())
}

/// Whether a value only says yes or no, as in `show_password=true`.
pub(super) fn is_switch(value: &[u8]) -> bool {
    matches!(value, b"true" | b"false" | b"null" | b"True" | b"False")
}

/// Whether a value under a name as plain as `key` is far more like an API key than like the name of an object.
pub(super) fn is_opaque(value: &[u8]) -> bool {
    is_opaque_word(value) && (!is_word_or_number(value) || is_literal(value))
}

/// Whether a value under an ambiguous name is a switch, a scheme, a folder, a small number, a ticker or a wallet.
pub(super) fn names_a_thing(value: &[u8]) -> bool {
    match value {
        _ if is_switch(value) => true,
        b"yes" | b"no" | b"on" | b"off" | b"none" | b"basic" | b"bearer" | b"oauth" | b"oauth1"
        | b"oauth2" => true,
        b"same-origin" | b"client_credentials" | b"authorization_code" | b"private_key_jwt" => true,
        b"client_secret_basic" | b"client_secret_post" | b"Fetch" | b"fetch" | b"Required" => true,
        [b'/', ..] => [&b"/home/"[..], b"/Users/", b"/tmp/", b"/var/", b"/usr/"]
            .iter()
            .any(|root| value.starts_with(root)),
        [b'0', b'x', digits @ ..] => digits.len() == 40 && digits.iter().all(u8::is_ascii_hexdigit),
        _ => {
            value.len() <= 5
                && (value.iter().all(u8::is_ascii_digit)
                    || value.iter().all(u8::is_ascii_uppercase))
        }
    }
}

/// Whether a marker appears here: `<API_KEY>`, `[FILTERED]`, `${TOKEN}`, `$TOKEN`, `your-api-key`, `****`.
pub(super) fn is_mask(value: &[u8]) -> bool {
    let is_label = |label: &[u8]| {
        label
            .iter()
            .all(|byte| byte.is_ascii_alphabetic() || b"_- .:".contains(byte))
    };
    let names_a_secret = |label: &[u8]| judge(label) != Naming::Harmless;
    match value {
        [b'<', label @ .., b'>']
        | [b'[', label @ .., b']']
        | [b'{', b'{', label @ .., b'}', b'}'] => is_label(label),
        [b'$', b'{', label @ .., b'}'] => is_label(label),
        [b'$', label @ ..] => {
            is_label(label) && !label.iter().any(u8::is_ascii_lowercase) && names_a_secret(label)
        }
        [
            b'y' | b'Y',
            b'o' | b'O',
            b'u' | b'U',
            b'r' | b'R',
            b'_' | b'-',
            label @ ..,
        ] => {
            is_label(label)
                && names_a_secret(
                    label
                        .strip_suffix(b"_here")
                        .or(label.strip_suffix(b"-here"))
                        .unwrap_or(label),
                )
        }
        [first @ (b'*' | b'x' | b'X'), rest @ ..] => {
            rest.len() >= 2 && rest.iter().all(|byte| byte == first)
        }
        _ => value == IGNORED.as_bytes(),
    }
}
