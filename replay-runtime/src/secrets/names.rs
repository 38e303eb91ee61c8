//! Which names announce a secret.

use super::placeholder;
use super::vocabulary::{
    AMBIGUOUS_KEYS, CREDENTIAL_KEYS, CREDENTIAL_TOKENS, HARMLESS_KEYS, HARMLESS_TOKENS,
    PASSWORD_OWNERS, QUESTIONS,
};
use crate::protocol::names::{is_idempotency_key, squash};
use crate::syntax::run_start;

/// Only this much of the end of a name counts.
const LONGEST: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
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

pub(super) fn judge(name: &[u8]) -> Verdict {
    // Nearly every name is harmless, and its last three letters show that.
    let [.., a, b, c] = name else {
        return Verdict::Harmless;
    };
    let (qualifier, may_be_certain) = match &[*a | 0x20, *b | 0x20, *c | 0x20] {
        b"key" | b"ken" | b"ret" | b"ord" | b"swd" | b"pwd" | b"ass" | b"jwt" | b"uth" | b"ial"
        | b"als" | b"rer" => {
            return judge_words(name);
        }
        b"ion" | b"ode" | b"ier" | b"ure" | b"nid" | b"yid" | b"kie" | b"eys" | b"ens" | b"rds" => {
            return judge_words(name);
        }
        b"ase" if !ends_with(name, "base") => return judge_words(name),
        b"irm" => ("confirm", true),
        b"eat" => ("repeat", true),
        b"ain" => ("plain", true),
        b"pem" => ("pem", true),
        b"ase" => ("base", false),
        b"lue" => ("value", false),
        b"ing" => ("string", false),
        b"ata" => ("data", false),
        _ if matches!(c, b'0'..=b'9' | b']') => return judge_numbered(name),
        [_, b'i', b'd'] if matches!(name, [.., b'n' | b'N' | b'y' | b'Y', b'_' | b'-', _, _]) => {
            return judge_words(name);
        }
        _ => return Verdict::Harmless,
    };
    // `password_confirm`, `SecretString`
    if name.len() < qualifier.len() + 3 || name.len() > LONGEST || !ends_with(name, qualifier) {
        return Verdict::Harmless;
    }
    match judge(trim_separators(&name[..name.len() - qualifier.len()])) {
        Verdict::Secret if !may_be_certain => Verdict::Ambiguous,
        verdict => verdict,
    }
}

/// `password2`, `api_key_v2`, `user[password][0]`
fn judge_numbered(name: &[u8]) -> Verdict {
    let name = &name[name.len().saturating_sub(LONGEST)..];
    match &name[..run_start(name, name.len(), |byte| !byte.is_ascii_alphabetic())] {
        [stem @ .., b'v' | b'V'] => judge(trim_separators(stem)),
        stem => judge(stem),
    }
}

fn judge_words(name: &[u8]) -> Verdict {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match verdict_of(&words, name) {
        // A secret stood here as a key.
        _ if name.starts_with(placeholder::SUPPLIED.as_bytes()) => Verdict::Harmless,
        Verdict::Secret if words.len() > 1 && QUESTIONS.contains(&words[0]) => Verdict::Ambiguous,
        verdict => verdict,
    }
}

fn verdict_of(words: &[&str], name: &[u8]) -> Verdict {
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
        | [.., "pass", "word" | "phrase"] => Verdict::Secret,
        [.., "client", "assertion"] | [.., "code", "verifier"] | [.., "device", "code"] => {
            Verdict::Secret
        }
        [.., "access", "key", "id"]
        | ["authorization"]
        | ["proxy" | "x" | "http", "authorization"] => Verdict::Secret,
        ["x", "amz" | "goog", "signature" | "credential"]
        | ["oauth", "signature"]
        | ["awsaccess", "key", "id"] => Verdict::Secret,
        ["csrfmiddlewaretoken"] => Verdict::Secret,
        [.., owner, "pass"] if PASSWORD_OWNERS.contains(&owner) => Verdict::Secret,
        [.., "public" | "publishable", _, "key"] => Verdict::Harmless,
        [.., kind, "key"] if AMBIGUOUS_KEYS.contains(&kind) => Verdict::Ambiguous,
        [.., kind, "key"] if is_kind(kind, CREDENTIAL_KEYS) => Verdict::Secret,
        [.., kind, "token"] if HARMLESS_TOKENS.contains(&kind) || name == b"ClientToken" => {
            Verdict::Harmless
        }
        [.., kind, "token"] if is_kind(kind, CREDENTIAL_TOKENS) => Verdict::Secret,
        [
            ..,
            "token" | "jwt" | "auth" | "credential" | "credentials" | "bearer",
        ]
        | ["pass" | "cookie"]
        | ["set", "cookie"] => Verdict::Ambiguous,
        [.., "api", "keys"]
        | [.., "access" | "refresh", "tokens"]
        | ["sessionid" | "jsessionid" | "passwords"] => Verdict::Ambiguous,
        [.., word] if word.ends_with("password") || word.ends_with("secret") => Verdict::Secret,
        [.., word]
            if joins(word, CREDENTIAL_KEYS, "key") || joins(word, CREDENTIAL_TOKENS, "token") =>
        {
            Verdict::Secret
        }
        [.., word] if word.ends_with("pwd") || joins(word, AMBIGUOUS_KEYS, "key") => {
            Verdict::Ambiguous
        }
        _ => Verdict::Harmless,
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
        || judge(name.as_bytes()) != Verdict::Harmless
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
