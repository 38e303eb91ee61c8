//! Checks that give the same verdict in every mode, so that a replayed test still proves them.

use super::hooks::Hooks;
use crate::cassette::{Entry, StoredRequest};
use crate::exchange::{Request, short_digest};
use crate::matching::KeyRules;
use crate::matching::index::credentials::{self, CredentialFault};
use crate::protocol::idempotency;
use crate::report::Refusal;
use crate::secrets::CREDENTIAL_HEADERS;
use crate::settings::Policy;

/// The guards that the user has set. It runs their closures, so no lock may be held.
pub(super) fn admit(
    request: &Request,
    earlier_calls: usize,
    policy: &Policy,
    hooks: &Hooks,
) -> Result<(), Refusal> {
    let settings = &policy.settings;
    if !settings.origins.is_empty() {
        let target = request.target_parts();
        if !target.host.is_empty() && !policy.is_among(&target, &settings.origins) {
            return Err(Refusal::Origin);
        }
    }
    if settings.read_only == Some(true) && hooks.mutates(request) {
        return Err(Refusal::ReadOnly);
    }
    if let Some(most) = settings.max_calls
        && earlier_calls >= most
    {
        return Err(Refusal::TooManyCalls(most));
    }
    for guard in &hooks.admit {
        guard(request).map_err(Refusal::NotAdmitted)?;
    }
    if let Some(is_persisted) = &hooks.checkpoint
        && hooks.mutates(request)
    {
        let key = idempotency::key_of(request).ok_or(Refusal::NoIdempotencyKey)?;
        if !is_persisted(&key) {
            return Err(Refusal::NotPersisted);
        }
    }
    Ok(())
}

/// A call that was recorded with a credential header must have it. A strict entry that is open
/// is held to more than that, when it is chosen.
pub(super) fn check_credentials(
    request: &Request,
    entry: &Entry,
    all_entries: &[Entry],
    policy: &Policy,
) -> Result<(), Refusal> {
    let is_strict = entry.key_rules() == KeyRules::Strict;
    let may_have_lapsed = |name: &str| {
        let mut responses = all_entries.iter().map(Entry::response);
        responses.any(|response| request.rules().lets_credential_lapse(name, response))
    };
    let is_missing = |name: &str| match request.headers.get(name) {
        Some(value) => is_strict && credentials::is_empty(name, value),
        None => is_strict || !may_have_lapsed(name),
    };
    let missing = match &entry.request {
        StoredRequest::Open(_) if is_strict => None,
        StoredRequest::Open(recorded) => recorded
            .headers
            .iter()
            .find(|(name, value)| is_missing(name) && policy.is_credential(name, value))
            .map(|(name, _)| name),
        StoredRequest::Sealed { credentials, .. } => credentials
            .iter()
            .map(|digest| header_with_digest(digest, request, policy))
            .find(|name| is_missing(name) && !policy.ignore.has_header(name)),
    };
    match missing {
        Some(name) => Err(Refusal::Credential(
            name.to_owned(),
            CredentialFault::Missing,
        )),
        None => Ok(()),
    }
}

/// A sealed entry holds only the digests of its credential headers' names.
fn header_with_digest<'a>(digest: &str, request: &'a Request, policy: &'a Policy) -> &'a str {
    let sent = request.headers.iter().map(|(name, _)| name);
    let usual = CREDENTIAL_HEADERS.iter().copied();
    let chosen = policy.redact.headers().iter().map(String::as_str);
    let mut names = sent.chain(usual).chain(chosen);
    names
        .find(|name| short_digest(name) == digest)
        .unwrap_or("(sealed)")
}
