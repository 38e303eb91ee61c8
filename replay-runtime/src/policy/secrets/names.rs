//! Which names announce a secret.

use crate::policy::volatile::squash;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Secret,
    /// A name such as `token`, which is also used for words, coins and cursors. The value decides.
    Ambiguous,
    Harmless,
}

/// The usual credential headers, so that a report can name one from its digest.
pub(crate) const CREDENTIAL_HEADERS: &[&str] =
    &["authorization", "cookie", "x-api-key", "api-key", "apikey", "x-auth-token", "x-goog-api-key", "private-token"];

/// What comes before `token` in the name of a credential.
const CREDENTIAL_TOKENS: &[&str] = &[
    "access",
    "api",
    "app",
    "auth",
    "authentication",
    "authenticity",
    "authorization",
    "bearer",
    "bot",
    "csrf",
    "id",
    "identity",
    "jwt",
    "login",
    "oauth",
    "private",
    "refresh",
    "secret",
    "security",
    "session",
    "user",
    "vault",
    "xsrf",
];

/// Words that make a `token` a cursor, an id or part of a language model's vocabulary.
const HARMLESS_TOKENS: &[&str] = &[
    "after",
    "backward",
    "before",
    "bos",
    "change",
    "checkpoint",
    "cls",
    "continuation",
    "continue",
    "cursor",
    "delta",
    "end",
    "eos",
    "first",
    "forward",
    "idempotency",
    "last",
    "lock",
    "marker",
    "mask",
    "max",
    "next",
    "offset",
    "pad",
    "page",
    "pagination",
    "paging",
    "per",
    "prev",
    "previous",
    "request",
    "resume",
    "resumption",
    "scroll",
    "sep",
    "sequence",
    "skip",
    "start",
    "starting",
    "stop",
    "sync",
    "unk",
    "version",
];

/// What comes before `key` in the name of a credential.
const CREDENTIAL_KEYS: &[&str] = &[
    "access",
    "admin",
    "api",
    "app",
    "application",
    "auth",
    "client",
    "consumer",
    "developer",
    "encryption",
    "functions",
    "licence",
    "license",
    "master",
    "private",
    "rapidapi",
    "secret",
    "shared",
    "signing",
    "subscription",
];

pub(super) fn judge(name: &[u8]) -> Verdict {
    // Nearly every name is harmless, and its last three letters show that.
    let [.., a, b, c] = name else { return Verdict::Harmless };
    match &[a | 0x20, b | 0x20, c | 0x20] {
        b"key" | b"ken" | b"ret" | b"ord" | b"swd" | b"pwd" | b"ase" | b"ass" | b"jwt" | b"uth" | b"ial" | b"als" => {}
        b"ion" | b"ode" | b"ier" | b"ure" | b"nid" | b"yid" | b"kie" | b"eys" | b"ens" | b"ets" => {}
        _ if matches!(name, [.., b'n' | b'N' | b'y' | b'Y', b'_' | b'-', b'i' | b'I', b'd' | b'D'] | [.., b']']) => {}
        _ => return Verdict::Harmless,
    }
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let joins = |word: &str, starts: &[&str], ending: &str| {
        word.strip_suffix(ending).is_some_and(|start| starts.contains(&start))
    };
    match words[..] {
        [.., "password" | "passwd" | "passphrase" | "passcode" | "secret"] | [.., "password", "confirmation"] => {
            Verdict::Secret
        }
        [.., "client", "assertion"] | [.., "code", "verifier"] | [.., "device", "code"] => Verdict::Secret,
        [.., "access", "key", "id"] | ["authorization"] | ["proxy" | "x" | "http", "authorization"] => Verdict::Secret,
        ["x", "amz" | "goog", "signature" | "credential"] | ["oauth", "signature"] | ["awsaccess", "key", "id"] => {
            Verdict::Secret
        }
        [.., "public" | "publishable", _, "key"] => Verdict::Harmless,
        [.., "account" | "service" | "session", "key"] | ["accountkey" | "servicekey" | "sessionkey"] => {
            Verdict::Ambiguous
        }
        [.., kind, "key"] if CREDENTIAL_KEYS.contains(&kind) => Verdict::Secret,
        [.., kind, "token"] if CREDENTIAL_TOKENS.contains(&kind) => Verdict::Secret,
        [.., kind, "token"] if HARMLESS_TOKENS.contains(&kind) || name == b"ClientToken" => Verdict::Harmless,
        [.., "token" | "jwt" | "auth" | "credential" | "credentials" | "pwd"] | ["pass" | "cookie"] => {
            Verdict::Ambiguous
        }
        [.., "api", "keys"] | [.., "access" | "refresh", "tokens"] | ["sessionid" | "jsessionid"] => Verdict::Ambiguous,
        [.., word] if word.ends_with("password") || word.ends_with("secret") || word.ends_with("apikey") => {
            Verdict::Secret
        }
        [.., word] if joins(word, CREDENTIAL_KEYS, "key") || joins(word, CREDENTIAL_TOKENS, "token") => Verdict::Secret,
        _ => Verdict::Harmless,
    }
}

pub(crate) fn is_credential_header(name: &str) -> bool {
    name == "cookie"
        || judge(name.as_bytes()) != Verdict::Harmless
        || matches!(name, "x-session-id" | "x-auth-key" | "authentication")
}

/// Whether a secret of this name was probably chosen by a person, and so may be short.
pub(super) fn is_password(name: &[u8]) -> bool {
    crate::body::find(&squash(name), b"pass").is_some()
}

/// Whether a cookie's name suggests that it grants access.
pub(super) fn is_session_cookie(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(&squash(name)).into_owned();
    ["sess", "sid", "auth", "token", "jwt", "srf", "secret", "key", "remember"].iter().any(|hint| name.contains(hint))
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case.
fn words(name: &[u8]) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), b'_');
    // Only the end of a name counts.
    for &byte in &name[name.len().saturating_sub(64)..] {
        if byte.is_ascii_alphanumeric() {
            let letter = char::from(byte.to_ascii_lowercase());
            let starts_word =
                !previous.is_ascii_alphanumeric() || (byte.is_ascii_uppercase() && !previous.is_ascii_uppercase());
            match words.last_mut() {
                Some(word) if !starts_word => word.push(letter),
                _ => words.push(letter.into()),
            }
        }
        previous = byte;
    }
    words
}
