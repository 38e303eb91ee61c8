//! Which names announced a secret in format 1.

use crate::secrets::detect::names::stems::Stems;
use crate::secrets::detect::names::words::words;
use crate::secrets::detect::text::spans::ends_with;
use crate::syntax::run_start;

/// What a name says about its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Yes,
    /// The value decides.
    Maybe,
    No,
}
use Certainty::{Maybe, No, Yes};

/// Only this much of the end of a name counts.
const LONGEST: usize = 64;

/// A secret's name holds one of these.
static NOUNS: Stems = Stems::of(words! {
    assertion auth bearer code cookie credential jwt key pass pwd secret session signature token
});
const CERTAIN_SUFFIXES: &[&str] = words! { confirm repeat plain pem };
const UNCERTAIN_SUFFIXES: &[&str] = words! { base value string data };
const CREDENTIAL_TOKENS: &[&str] = words! {
    access api app auth authentication authenticity authorization bearer bot csrf id identity jwt
    login oauth private refresh secret security session user vault xsrf
};
const HARMLESS_TOKENS: &[&str] = words! {
    after backward before bos change checkpoint cls continuation continue cursor delta end eos first
    forward idempotency last lock marker mask max next offset pad page pagination paging per prev
    previous request resume resumption scroll sep sequence skip start starting stop sync unk version
};
const CREDENTIAL_KEYS: &[&str] = words! {
    access admin api app application auth client consumer developer encryption functions licence
    license master private rapidapi secret shared signing subscription
};
const AMBIGUOUS_KEYS: &[&str] = words! { account hmac service session webhook write };
const HARMLESS_KEYS: &[&str] = words! {
    cache dedup message object ordering partition public request routing shard surrogate
};
const PASSWORD_OWNERS: &[&str] = words! {
    admin auth db ftp login mail new old proxy root smtp user
};
const QUESTIONS: &[&str] = words! {
    allow forgot has hide include is needs require requires show use with
};

pub(super) fn judge(name: &[u8]) -> Certainty {
    if !NOUNS.may_be_in(name) {
        return No;
    }
    let mut suffixes = CERTAIN_SUFFIXES.iter().chain(UNCERTAIN_SUFFIXES);
    let suffix = suffixes.find(|suffix| ends_with(name, suffix));
    match (suffix, name[name.len() - 1]) {
        (Some(_), _) if name.len() > LONGEST => No,
        (Some(suffix), _) => match judge(trim_separators(&name[..name.len() - suffix.len()])) {
            Yes if UNCERTAIN_SUFFIXES.contains(suffix) => Maybe,
            certainty => certainty,
        },
        (None, b'0'..=b'9' | b']') => judge_numbered(name),
        (None, last) if last.is_ascii_alphabetic() && !has_loose_id(name) => judge_words(name),
        (None, _) => No,
    }
}

/// Whether a name ends with an `id` that is not joined to the word before it, as in `key.id`.
fn has_loose_id(name: &[u8]) -> bool {
    let joined = ["nid", "yid", "y_id", "y-id"];
    ends_with(name, "id") && !joined.iter().any(|ending| ends_with(name, ending))
}

/// `password2`, `api_key_v2`, `user[password][0]`
fn judge_numbered(name: &[u8]) -> Certainty {
    let name = &name[name.len().saturating_sub(LONGEST)..];
    match &name[..run_start(name, name.len(), |byte| !byte.is_ascii_alphabetic())] {
        [stem @ .., b'v' | b'V'] => judge(trim_separators(stem)),
        stem => judge(stem),
    }
}

fn judge_words(name: &[u8]) -> Certainty {
    if name.starts_with(b"REDACTED") || name == b"ClientToken" {
        return No;
    }
    let words = split(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match certainty_of(&words) {
        Yes if words.len() > 1 && QUESTIONS.contains(&words[0]) => Maybe,
        certainty => certainty,
    }
}

fn certainty_of(words: &[&str]) -> Certainty {
    match *words {
        [.., "passwd" | "passphrase" | "passcode"] => Yes,
        [.., "password", "confirmation"] | [.., "pass", "word" | "phrase"] => Yes,
        [.., "client", "assertion"] | [.., "code", "verifier"] | [.., "device", "code"] => Yes,
        [.., "access", "key", "id"] | ["awsaccess", "key", "id"] => Yes,
        ["authorization"] | ["proxy" | "x" | "http", "authorization"] => Yes,
        ["x", "amz" | "goog", "signature" | "credential"] => Yes,
        ["oauth", "signature"] | ["csrfmiddlewaretoken"] => Yes,
        [.., owner, "pass"] if PASSWORD_OWNERS.contains(&owner) => Yes,
        [.., "public" | "publishable", _, "key"] => No,
        [.., kind, "key"] if AMBIGUOUS_KEYS.contains(&kind) => Maybe,
        [.., kind, "key"] if is_kind(kind, CREDENTIAL_KEYS) => Yes,
        [.., kind, "token"] if HARMLESS_TOKENS.contains(&kind) => No,
        [.., kind, "token"] if is_kind(kind, CREDENTIAL_TOKENS) => Yes,
        [.., "token" | "jwt" | "auth" | "bearer"] | [.., "credential" | "credentials"] => Maybe,
        ["pass" | "cookie"] | ["set", "cookie"] => Maybe,
        [.., "api", "keys"] | [.., "access" | "refresh", "tokens"] => Maybe,
        ["sessionid" | "jsessionid" | "passwords"] => Maybe,
        [.., word] if word.ends_with("password") || word.ends_with("secret") => Yes,
        [.., word] if joins(word, CREDENTIAL_KEYS, "key") => Yes,
        [.., word] if joins(word, CREDENTIAL_TOKENS, "token") => Yes,
        [.., word] if word.ends_with("pwd") || joins(word, AMBIGUOUS_KEYS, "key") => Maybe,
        _ => No,
    }
}

fn is_kind(word: &str, kinds: &[&str]) -> bool {
    // A short word such as `id` also ends other words.
    let may_be_joined = |kind: &str| kind.len() > 3 || kind == "api";
    kinds
        .iter()
        .any(|kind| word == *kind || (may_be_joined(kind) && word.ends_with(kind)))
}

fn joins(word: &str, kinds: &[&str], noun: &str) -> bool {
    word.strip_suffix(noun)
        .is_some_and(|start| is_kind(start, kinds))
}

fn trim_separators(name: &[u8]) -> &[u8] {
    &name[..run_start(name, name.len(), |byte| !byte.is_ascii_alphanumeric())]
}

pub(super) fn names_a_secret(name: &[u8]) -> bool {
    judge(name) != No
}

pub(super) fn is_credential_header(name: &str) -> bool {
    let others = [
        "x-session",
        "x-session-id",
        "authentication",
        "x-authentication",
    ];
    names_a_secret(name.as_bytes()) || others.contains(&name) || name.ends_with("-authorization")
}

/// Whether a header is named as many vendors name their keys, as in `x-acme-key`.
pub(super) fn is_key_header(name: &str) -> bool {
    let Some(owner) = name.strip_suffix("-key") else {
        return false;
    };
    let is_idempotency_key = owner.ends_with("idempotency") || owner.ends_with("idempotence");
    let is_harmless = owner.split('-').any(|word| HARMLESS_KEYS.contains(&word));
    (owner.starts_with('x') || owner == "fastly") && !is_idempotency_key && !is_harmless
}

/// The words of a name, in lower case. A run of capitals and what follows it is one word.
fn split(name: &[u8]) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut previous = b'_';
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
