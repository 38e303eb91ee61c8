//! The words that make a name a secret's, or not.

/// What comes before `token` in the name of a credential.
pub(super) const CREDENTIAL_TOKENS: &[&str] = &[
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
pub(super) const HARMLESS_TOKENS: &[&str] = &[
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
pub(super) const CREDENTIAL_KEYS: &[&str] = &[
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

/// What comes before `key` in a name that may be a credential's or a record's.
pub(super) const AMBIGUOUS_KEYS: &[&str] =
    &["account", "hmac", "service", "session", "webhook", "write"];

/// What comes before `key` in the name of a header that picks or describes something.
pub(super) const HARMLESS_KEYS: &[&str] = &[
    "cache",
    "dedup",
    "message",
    "object",
    "ordering",
    "partition",
    "public",
    "request",
    "routing",
    "shard",
    "surrogate",
];

/// What comes before `pass` where it is short for a password.
pub(super) const PASSWORD_OWNERS: &[&str] = &[
    "admin", "auth", "db", "ftp", "login", "mail", "new", "old", "proxy", "root", "smtp", "user",
];

/// Words that start the name of a switch or a link, as in `has_password`.
pub(super) const QUESTIONS: &[&str] = &[
    "allow", "forgot", "has", "hide", "include", "is", "needs", "require", "requires", "show",
    "use", "with",
];

/// Words of a sentence about a secret, such as a validation error.
pub(super) const COMPLAINTS: &[&str] = &[
    "blank",
    "can't",
    "cannot",
    "enter",
    "incorrect",
    "invalid",
    "missing",
    "must",
    "required",
    "should",
    "too",
    "your",
];
