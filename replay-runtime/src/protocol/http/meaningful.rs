//! The request headers that choose an answer or an effect. Names are in lower case.
//!
//! A sealed entry's digest covers these headers, so the lists must not change.

use crate::exchange::Headers;

/// Content negotiation, conditions, ranges, and WebDAV.
const NAMES: &[&str] = &[
    "accept",
    "accept-charset",
    "accept-datetime",
    "accept-language",
    "accept-profile",
    "accept-version",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-profile",
    "content-range",
    "content-type",
    "depth",
    "destination",
    "if",
    "last-event-id",
    "overwrite",
    "prefer",
    "sec-websocket-protocol",
    "upload-length",
    "upload-offset",
    "x-http-method",
    "x-method-override",
];

/// Words for whose data a call is about.
const OWNERS: &[&str] = &[
    "account",
    "behalf",
    "customer",
    "impersonate",
    "namespace",
    "org",
    "organisation",
    "organization",
    "project",
    "realm",
    "sudo",
    "tenant",
    "workspace",
];

/// The prefixes under which storage services take the arguments of an operation.
const STORAGE_PREFIXES: &[&str] = &["x-amz-", "x-goog-", "x-ms-", "x-oss-"];

/// Words that make a version or a vendor's header describe the client, or the transfer.
const CLIENT_WORDS: &[&str] = &[
    "activity",
    "agent",
    "app",
    "application",
    "build",
    "cli",
    "client",
    "decoded",
    "driver",
    "lang",
    "lib",
    "library",
    "md5",
    "os",
    "package",
    "platform",
    "runtime",
    "sdk",
    "session",
    "telemetry",
    "trailer",
    "useragent",
];

pub(super) fn chooses_answer(name: &str) -> bool {
    let has_any = |words: &[&str]| name.split(['-', '_']).any(|word| words.contains(&word));
    let is_owner = |word: &str| OWNERS.contains(&word.strip_suffix("id").unwrap_or(word));
    if NAMES.contains(&name) || name.starts_with("if-") || name.split(['-', '_']).any(is_owner) {
        return true;
    }
    let is_version = name.ends_with("version") || has_any(&["beta"]);
    let is_storage = STORAGE_PREFIXES.iter().any(|own| name.starts_with(own));
    (is_version || is_storage) && !has_any(CLIENT_WORDS)
}

/// The names in a response's `Vary`. `*` names nothing that a request could be compared by.
pub(super) fn varies_on(response: &Headers) -> Vec<String> {
    let mut names = Vec::new();
    for (_, value) in response.iter().filter(|(name, _)| *name == "vary") {
        let value = String::from_utf8_lossy(value).to_ascii_lowercase();
        let listed = value.split(',').map(str::trim);
        names.extend(listed.filter(|name| *name != "*").map(str::to_owned));
    }
    names.sort();
    names.dedup();
    names
}
