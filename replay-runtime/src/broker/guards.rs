//! Checks that give the same verdict in every mode, so that a replayed test still proves them.

use super::{Run, State};
use crate::cassette::{Entry, Stored};
use crate::exchange::{Error, ErrorKind, Request, counted, short_digest};
use crate::protocol::idempotency;
use crate::secrets::CREDENTIAL_HEADERS;
use crate::syntax::url::Target;

/// Why a call may not be made, and what to do about it.
pub(super) struct Refusal {
    pub(super) kind: ErrorKind,
    pub(super) reason: String,
    pub(super) advice: String,
}

pub(super) type Verdict = Result<(), Refusal>;

pub(super) fn refuse(
    kind: ErrorKind,
    reason: impl Into<String>,
    advice: impl Into<String>,
) -> Verdict {
    Err(Refusal {
        kind,
        reason: reason.into(),
        advice: advice.into(),
    })
}

impl Run {
    /// Runs the user's closures, so the state must not be locked. `earlier` counts the calls before this one.
    pub(super) fn admit(&self, request: &Request, earlier: usize) -> Verdict {
        let settings = &self.policy.settings;
        if !settings.origins.is_empty() {
            let target = request.target_parts();
            if !target.host.is_empty()
                && !settings
                    .origins
                    .iter()
                    .any(|allowed| self.is_origin(allowed, &target))
            {
                let advice = "If the call is meant, add its origin to `origins`.";
                return refuse(
                    ErrorKind::Admission,
                    "its origin is not among `origins`",
                    advice,
                );
            }
        }
        if settings.read_only == Some(true) && self.mutates(request) {
            let advice = "If the call changes nothing, say so with a `mutating` closure.";
            return refuse(
                ErrorKind::Admission,
                "it is a mutating call, and `read_only` is set",
                advice,
            );
        }
        if let Some(budget) = settings.max_calls.filter(|budget| earlier >= *budget) {
            let reason = format!("`max_calls` allows {}", counted(budget, "call"));
            return refuse(
                ErrorKind::Admission,
                reason,
                "If the test needs more, raise `max_calls`.",
            );
        }
        for guard in &self.hooks.admit {
            guard(request).or_else(|reason| {
                refuse(
                    ErrorKind::Admission,
                    format!("an `admit` guard said: {reason}"),
                    "",
                )
            })?;
        }
        let Some(is_persisted) = self
            .hooks
            .checkpoint
            .as_ref()
            .filter(|_| self.mutates(request))
        else {
            return Ok(());
        };
        match idempotency::key_of(request) {
            Some(key) if is_persisted(&key) => Ok(()),
            Some(_) => refuse(
                ErrorKind::Checkpoint,
                "the `checkpoint` guard did not confirm its idempotency key",
                "Persist the key before the call is sent.",
            ),
            None => refuse(
                ErrorKind::Checkpoint,
                "it is a mutating call with no idempotency key for the `checkpoint` guard",
                "Send an `Idempotency-Key` header, or a field of that name.",
            ),
        }
    }

    fn mutates(&self, request: &Request) -> bool {
        match &self.hooks.mutating {
            Some(mutates) => mutates(request),
            None => request.rules().mutates(request),
        }
    }

    /// `pattern` is an origin, a host with or without a port, `*.host`, or the name of an origin.
    fn is_origin(&self, pattern: &str, target: &Target<'_>) -> bool {
        let named = self
            .policy
            .settings
            .origin_names
            .iter()
            .find(|(name, _)| name == pattern);
        let (pattern, origin) = (
            named
                .map_or(pattern, |(_, origin)| origin)
                .to_ascii_lowercase(),
            target.origin(),
        );
        let allowed = Target::web(&pattern).origin();
        let (allowed, own) = match allowed.split_once("://").zip(origin.split_once("://")) {
            Some(((scheme, _), (own, _))) if scheme != own => return false,
            Some(((_, allowed), (_, own))) => (allowed, own.to_owned()),
            None => (&pattern[..], target.host.to_ascii_lowercase()),
        };
        let host = own
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'))
            .map_or(&own[..], |(host, _)| host);
        // A test's own servers take a new port on each run.
        let any_port =
            !pattern.contains("://") || matches!(host, "127.0.0.1" | "localhost" | "[::1]");
        let fits = |own: &str| {
            allowed.strip_prefix('*').map_or(allowed == own, |domain| {
                domain.starts_with('.') && own.ends_with(domain)
            })
        };
        fits(&own) || (any_port && fits(host))
    }

    pub(super) fn check_destination(
        &self,
        state: &mut State,
        request: &Request,
    ) -> Result<Verdict, Error> {
        let bindings = &self.policy.settings.secret_origins;
        if bindings.is_empty() || !request.rules().has_destination() {
            return Ok(Ok(()));
        }
        for name in state.watchlist.variables.carried_by(request)? {
            let mut origins = bindings
                .iter()
                .filter(|(bound, _)| *bound == name)
                .map(|(_, origin)| origin)
                .peekable();
            if origins.peek().is_some()
                && !origins.any(|origin| self.is_origin(origin, &request.target_parts()))
            {
                let reason = format!(
                    "it carries the secret {name}, which `secret_origins` binds to another origin"
                );
                return Ok(refuse(
                    ErrorKind::Credentials,
                    reason,
                    "Send the secret only to its own origin.",
                ));
            }
        }
        Ok(Ok(()))
    }

    /// A call that was recorded with a credential header must have it.
    pub(super) fn check_credentials(&self, request: &Request, entry: &Entry) -> Verdict {
        let is_missing = |name: &str| {
            request.headers.get(name).is_none()
                && !self
                    .entries()
                    .iter()
                    .any(|entry| request.rules().lets_credential_lapse(name, &entry.response))
        };
        let missing = match &entry.request {
            Stored::Open(recorded) => {
                let mut headers = recorded.headers.0.iter();
                let lost = headers.find(|(name, value)| {
                    is_missing(name) && self.policy.is_credential(name, value)
                });
                lost.map(|(name, _)| &name[..])
            }
            Stored::Sealed { credentials, .. } => credentials.iter().find_map(|digest| {
                let is_it = |name: &&str| short_digest(name) == *digest;
                let known = CREDENTIAL_HEADERS
                    .iter()
                    .copied()
                    .chain(self.policy.redact.headers().iter().map(String::as_str));
                let name = request
                    .headers
                    .iter()
                    .map(|(name, _)| name)
                    .chain(known)
                    .find(is_it);
                Some(name.unwrap_or("(sealed)"))
                    .filter(|name| is_missing(name) && !self.policy.ignore.has_header(name))
            }),
        };
        let Some(name) = missing else { return Ok(()) };
        let advice = format!(
            "Send the header, with any value. If it is gone for good, record again:\n    {}",
            self.context.command("1")
        );
        refuse(
            ErrorKind::Credentials,
            format!("it was recorded with the credential header `{name}`, and now has none"),
            advice,
        )
    }
}
