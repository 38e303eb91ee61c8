//! The reasons for which a guard refuses a call.

use super::layout::{Report, RunInfo};
use crate::exchange::{ErrorKind, counted};
use crate::matching::index::credentials::CredentialFault;

/// Why a call may not be made.
pub(crate) enum Refusal {
    /// `origins` does not list its origin.
    Origin,
    /// It mutates, under `read_only`.
    ReadOnly,
    /// `max_calls` allows only so many.
    TooManyCalls(usize),
    /// An `admit` closure gave this reason.
    NotAdmitted(String),
    /// The `checkpoint` closure did not confirm its idempotency key.
    NotPersisted,
    /// It has no idempotency key for the `checkpoint` closure.
    NoIdempotencyKey,
    /// It was recorded as a retry with the first attempt's idempotency key.
    NewIdempotencyKey,
    /// It was recorded with an idempotency key of its own, and has an earlier call's.
    ReusedIdempotencyKey,
    /// It carries this secret, which `secret_origins` binds to another origin.
    SecretOrigin(String),
    /// This credential header is not as it was recorded.
    Credential(String, CredentialFault),
    /// Its client gave a database a password while recording, and now has none.
    #[cfg(feature = "_wire")]
    NoLogin,
    /// It would take a placeholder from a replayed response to the service.
    ReplayedPlaceholder,
    /// It would take the placeholder of this unset variable to the service.
    UnsetSecret(String),
    /// Its protocol can't be part replayed and part live.
    Auto,
}

impl Refusal {
    /// The text in it that came from the user or from a request, and so may hold a secret.
    pub(super) fn foreign_text(&mut self) -> Option<&mut String> {
        match self {
            Self::NotAdmitted(text)
            | Self::SecretOrigin(text)
            | Self::Credential(text, _)
            | Self::UnsetSecret(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn report(&self, run: &RunInfo) -> Report {
        let refused = |kind, reason: &str| Report::new(kind, format!("call refused: {reason}"));
        match self {
            Self::Origin => refused(ErrorKind::Admission, "its origin is not among `origins`")
                .and("If the call is meant, add its origin to `origins`."),
            Self::ReadOnly => {
                let reason = "it is a mutating call, and `read_only` is set";
                refused(ErrorKind::Admission, reason)
                    .and("If the call changes nothing, say so with a `mutating` closure.")
            }
            Self::TooManyCalls(most) => {
                let reason = format!("`max_calls` allows {}", counted(*most, "call"));
                refused(ErrorKind::Admission, &reason)
                    .and("If the test needs more, raise `max_calls`.")
            }
            Self::NotAdmitted(reason) => refused(
                ErrorKind::Admission,
                &format!("an `admit` guard said: {reason}"),
            ),
            Self::NotPersisted => {
                let reason = "the `checkpoint` guard did not confirm its idempotency key";
                refused(ErrorKind::Checkpoint, reason)
                    .and("Persist the key before the call is sent.")
            }
            Self::NoIdempotencyKey => {
                let reason =
                    "it is a mutating call with no idempotency key for the `checkpoint` guard";
                refused(ErrorKind::Checkpoint, reason)
                    .and("Send an `Idempotency-Key` header, or a field of that name.")
            }
            Self::NewIdempotencyKey => {
                let reason = "it was recorded as a retry with the same idempotency key, and now has a new one";
                let advice =
                    "The service could carry it out twice. If the new key is right, record again";
                refused(ErrorKind::Miss, reason).and(run.record(advice))
            }
            Self::ReusedIdempotencyKey => {
                let reason = "it was recorded with an idempotency key of its own, and now has an \
                              earlier call's";
                let advice = "The service could take it for a retry. If it is one, record again";
                refused(ErrorKind::Miss, reason).and(run.record(advice))
            }
            Self::SecretOrigin(name) => {
                let reason = format!(
                    "it carries the secret {name}, which `secret_origins` binds to another origin"
                );
                refused(ErrorKind::Credentials, &reason)
                    .and("Send the secret only to its own origin.")
            }
            Self::Credential(name, fault) => {
                let (reason, advice) = explain_credential(name, *fault);
                refused(ErrorKind::Credentials, &reason).and(run.record(advice))
            }
            #[cfg(feature = "_wire")]
            Self::NoLogin => {
                let reason =
                    "its client logged in with a password while recording, and now has none";
                let advice = "Give it one, with any value. If it is gone for good, record again";
                refused(ErrorKind::Credentials, reason).and(run.record(advice))
            }
            Self::ReplayedPlaceholder => {
                let reason = "it is not recorded, and would take a placeholder from a replayed \
                              response to the service";
                let advice = "Record the whole test, so that it gets a real value";
                refused(ErrorKind::Placeholder, reason).and(run.record(advice))
            }
            Self::Auto => {
                let reason = "RECORD=auto can't be used with a database, which would never see \
                              the writes that are replayed";
                refused(ErrorKind::Settings, reason).and(run.record("Record the whole test"))
            }
            Self::UnsetSecret(name) => {
                let reason =
                    format!("it is not recorded, and needs the secret {name}, which is not set");
                refused(ErrorKind::Placeholder, &reason)
                    .and(format!("Set the environment variable {name}."))
            }
        }
    }
}

/// What is wrong with the header `name`, and what to do.
fn explain_credential(name: &str, fault: CredentialFault) -> (String, &'static str) {
    match fault {
        CredentialFault::Missing => (
            format!("it was recorded with the credential header `{name}`, and now has none"),
            "Send the header, with any value. If it is gone for good, record again",
        ),
        CredentialFault::Empty => (
            format!("a credential in the header `{name}` is empty"),
            "Send one, with any value. If it is gone for good, record again",
        ),
        CredentialFault::MissingCookie => (
            format!("the header `{name}` lacks a cookie that it was recorded with"),
            "Send the cookie. If it is gone for good, record again",
        ),
        CredentialFault::OtherScheme => (
            format!("the header `{name}` has another scheme than it was recorded with"),
            "If the new scheme is right, record again",
        ),
        CredentialFault::OtherToken => (
            format!("the header `{name}` holds another token than it was recorded with"),
            "Send the token that the same response, or the same `secret(\"NAME\")`, gives now.\n  \
             If the other token is right, record again",
        ),
        CredentialFault::Unexpected => (
            format!("it was recorded with no credentials, and now has the header `{name}`"),
            "If it is right to send them, record again",
        ),
    }
}
