//! Which names announce a secret.

use super::placeholder;
use super::stems::Stems;
use super::vocabulary::{
    AMBIGUOUS_KEYS, CREDENTIAL_KEYS, CREDENTIAL_TOKENS, HARMLESS_KEYS, HARMLESS_TOKENS,
    PASSWORD_OWNERS, QUESTIONS,
};
use crate::protocol::names::{is_idempotency_key, squash};
use crate::syntax::run_start;

/// Only this much of the end of a name counts.
const LONGEST: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Secret,
    /// A name such as `token`, which is also used for words, coins and cursors. The value decides.
    Ambiguous,
    Harmless,
}

/// The usual credential headers, so that a report can name one from its digest.
pub(crate) const CREDENTIAL_HEADERS: &[&str] = &[
    "authorization",
    "cookie",
    "x-api-key",
    "api-key",
    "apikey",
    "x-auth-token",
    "x-goog-api-key",
    "private-token",
];

/// Words that may follow a secret's name, as in `password_confirm` and `SecretString`, and the most
/// that such a name can then mean.
const QUALIFIERS: &[(&str, Naming)] = &[
    ("confirm", Naming::Secret),
    ("repeat", Naming::Secret),
    ("plain", Naming::Secret),
    ("pem", Naming::Secret),
    ("base", Naming::Ambiguous),
    ("value", Naming::Ambiguous),
    ("string", Naming::Ambiguous),
    ("data", Naming::Ambiguous),
];

/// A secret's name holds one of these.
static NOUNS: Stems = Stems::of(&[
    "assertion",
    "auth",
    "bearer",
    "code",
    "cookie",
    "credential",
    "jwt",
    "key",
    "pass",
    "pwd",
    "secret",
    "session",
    "signature",
    "token",
]);

pub(super) fn judge(name: &[u8]) -> Naming {
    if !NOUNS.may_be_in(name) {
        return Naming::Harmless;
    }
    let qualifier = QUALIFIERS.iter().find(|(word, _)| ends_with(name, word));
    match (qualifier, name[name.len() - 1]) {
        (Some(_), _) if name.len() > LONGEST => Naming::Harmless,
        (Some((word, most)), _) => match judge(trim_separators(&name[..name.len() - word.len()])) {
            Naming::Secret => *most,
            weaker => weaker,
        },
        (None, b'0'..=b'9' | b']') => judge_numbered(name),
        (None, last) if last.is_ascii_alphabetic() && !has_loose_id(name) => judge_words(name),
        (None, _) => Naming::Harmless,
    }
}

/// Whether a name ends with an `id` that is not joined to the word before it, as in `key.id`.
fn has_loose_id(name: &[u8]) -> bool {
    ends_with(name, "id")
        && !["nid", "yid", "y_id", "y-id"]
            .iter()
            .any(|end| ends_with(name, end))
}

/// `password2`, `api_key_v2`, `user[password][0]`
fn judge_numbered(name: &[u8]) -> Naming {
    let name = &name[name.len().saturating_sub(LONGEST)..];
    match &name[..run_start(name, name.len(), |byte| !byte.is_ascii_alphabetic())] {
        [stem @ .., b'v' | b'V'] => judge(trim_separators(stem)),
        stem => judge(stem),
    }
}

fn judge_words(name: &[u8]) -> Naming {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match verdict_of(&words, name) {
        // A secret stood here as a key.
        _ if name.starts_with(placeholder::SUPPLIED.as_bytes()) => Naming::Harmless,
        Naming::Secret if words.len() > 1 && QUESTIONS.contains(&words[0]) => Naming::Ambiguous,
        verdict => verdict,
    }
}

fn verdict_of(words: &[&str], name: &[u8]) -> Naming {
    // A short word such as `id` also ends other words.
    let is_kind = |word: &str, kinds: &[&str]| {
        kinds.iter().any(|kind| {
            word == *kind || ((kind.len() > 3 || *kind == "api") && word.ends_with(kind))
        })
    };
    let joins = |word: &str, kinds: &[&str], ending: &str| {
        word.strip_suffix(ending)
            .is_some_and(|start| is_kind(start, kinds))
    };
    match *words {
        [.., "passwd" | "passphrase" | "passcode"]
        | [.., "password", "confirmation"]
        | [.., "pass", "word" | "phrase"] => Naming::Secret,
        [.., "client", "assertion"] | [.., "code", "verifier"] | [.., "device", "code"] => {
            Naming::Secret
        }
        [.., "access", "key", "id"]
        | ["authorization"]
        | ["proxy" | "x" | "http", "authorization"] => Naming::Secret,
        ["x", "amz" | "goog", "signature" | "credential"]
        | ["oauth", "signature"]
        | ["awsaccess", "key", "id"] => Naming::Secret,
        ["csrfmiddlewaretoken"] => Naming::Secret,
        [.., owner, "pass"] if PASSWORD_OWNERS.contains(&owner) => Naming::Secret,
        [.., "public" | "publishable", _, "key"] => Naming::Harmless,
        [.., kind, "key"] if AMBIGUOUS_KEYS.contains(&kind) => Naming::Ambiguous,
        [.., kind, "key"] if is_kind(kind, CREDENTIAL_KEYS) => Naming::Secret,
        [.., kind, "token"] if HARMLESS_TOKENS.contains(&kind) || name == b"ClientToken" => {
            Naming::Harmless
        }
        [.., kind, "token"] if is_kind(kind, CREDENTIAL_TOKENS) => Naming::Secret,
        [
            ..,
            "token" | "jwt" | "auth" | "credential" | "credentials" | "bearer",
        ]
        | ["pass" | "cookie"]
        | ["set", "cookie"] => Naming::Ambiguous,
        [.., "api", "keys"]
        | [.., "access" | "refresh", "tokens"]
        | ["sessionid" | "jsessionid" | "passwords"] => Naming::Ambiguous,
        [.., word] if word.ends_with("password") || word.ends_with("secret") => Naming::Secret,
        [.., word]
            if joins(word, CREDENTIAL_KEYS, "key") || joins(word, CREDENTIAL_TOKENS, "token") =>
        {
            Naming::Secret
        }
        [.., word] if word.ends_with("pwd") || joins(word, AMBIGUOUS_KEYS, "key") => {
            Naming::Ambiguous
        }
        _ => Naming::Harmless,
    }
}

/// Whether a name ends with this, in any letter case.
pub(super) fn ends_with(name: &[u8], ending: &str) -> bool {
    name.len() >= ending.len()
        && name[name.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
}

fn trim_separators(name: &[u8]) -> &[u8] {
    &name[..run_start(name, name.len(), |byte| !byte.is_ascii_alphanumeric())]
}

pub(crate) fn is_credential_header(name: &str) -> bool {
    name == "cookie"
        || judge(name.as_bytes()) != Naming::Harmless
        || matches!(
            name.as_bytes(),
            b"x-session" | b"x-session-id" | b"authentication" | b"x-authentication"
        )
        || name.ends_with("-authorization")
}

/// Whether a request header is named as many vendors name their keys, as in `x-acme-key`.
pub(super) fn is_key_header(name: &str) -> bool {
    let [b'x', .., b'-', b'k', b'e', b'y'] = name.as_bytes() else {
        return name == "fastly-key";
    };
    !is_idempotency_key(name.as_bytes())
        && !name.split('-').any(|word| HARMLESS_KEYS.contains(&word))
}

/// Whether a secret of this name was probably chosen by a person, and so may be short.
pub(super) fn is_password(name: &[u8]) -> bool {
    crate::syntax::find(&squash(name), b"pass").is_some()
}

/// Whether a cookie's name suggests that it grants access.
pub(super) fn is_session_cookie(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(&squash(name)).into_owned();
    [
        "sess", "sid", "auth", "token", "jwt", "srf", "secret", "key", "remember",
    ]
    .iter()
    .any(|hint| name.contains(hint))
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case.
fn words(name: &[u8]) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), b'_');
    for &byte in &name[name.len().saturating_sub(LONGEST)..] {
        if byte.is_ascii_alphanumeric() {
            let letter = char::from(byte.to_ascii_lowercase());
            let starts_word = !previous.is_ascii_alphanumeric()
                || (byte.is_ascii_uppercase() && !previous.is_ascii_uppercase());
            match words.last_mut() {
                Some(word) if !starts_word => word.push(letter),
                _ => words.push(letter.into()),
            }
        }
        previous = byte;
    }
    words
}
