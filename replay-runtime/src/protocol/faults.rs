//! The ways in which a call can be made to fail, and what most protocols make of them.

use bytes::Bytes;

use crate::exchange::{Response, TransportError, TransportErrorKind};

/// The start of a JSON object, which no parser of any format will take for whole.
pub(super) const MALFORMED: &str = r#"{"malformed"#;

/// A way in which `cargo cassette faults` fails a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Injection {
    Refused,
    /// The service carries the call out, and its answer does not arrive.
    Lost,
    CutShort,
    TimedOut,
    ServerError,
    Unavailable,
    Throttled,
    Malformed,
    /// The transaction conflicts with another, and should be tried again.
    Serialization,
}

/// What it does to a service to get a mutating call twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Repetition {
    Harmless,
    /// Harmless as long as this key stays the same.
    Keyed(String),
    Harmful,
}

impl Injection {
    pub(crate) const ALL: [Self; 9] = [
        Self::Refused,
        Self::Lost,
        Self::CutShort,
        Self::TimedOut,
        Self::ServerError,
        Self::Unavailable,
        Self::Throttled,
        Self::Malformed,
        Self::Serialization,
    ];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Lost => "lost",
            Self::CutShort => "cut-short",
            Self::TimedOut => "timed-out",
            Self::ServerError => "500",
            Self::Unavailable => "503",
            Self::Throttled => "429",
            Self::Malformed => "malformed",
            Self::Serialization => "serialization",
        }
    }

    /// Whether the service is taken to have carried the call out, unknown to its caller.
    pub(crate) fn loses_answer(self) -> bool {
        matches!(self, Self::Lost | Self::CutShort | Self::TimedOut)
    }

    /// Whether only a caller that reads the body notices it.
    pub(crate) fn is_in_body(self) -> bool {
        matches!(self, Self::CutShort | Self::Malformed)
    }

    /// The fault as a failure of the connection, if it is one.
    pub(crate) fn as_transport_error(self) -> Option<TransportError> {
        let (kind, message) = match self {
            Self::Refused => (TransportErrorKind::Refused, "connection refused"),
            Self::Lost => (TransportErrorKind::Reset, "connection reset"),
            Self::CutShort => (TransportErrorKind::CutShort, "the answer was cut short"),
            Self::TimedOut => (TransportErrorKind::TimedOut, "timed out"),
            _ => return None,
        };
        Some(TransportError::injected(kind, message))
    }

    /// The answer to a call that reaches no service.
    pub(super) fn refusal() -> Response {
        Response {
            error: Self::Refused.as_transport_error(),
            ..Response::new()
        }
    }

    /// What takes the place of `recorded`, in a protocol whose chunks are messages.
    pub(super) fn in_messages(self, recorded: &Response) -> Option<Response> {
        let kept = recorded.chunks.len() / 2;
        let mut response = match self {
            Self::CutShort if kept == 0 => return None,
            Self::CutShort => with_chunks(recorded, recorded.chunks[..kept].to_vec()),
            Self::Malformed => return with_body(recorded, MALFORMED.into()),
            _ => Response::new(),
        };
        response.error = Some(self.as_transport_error()?);
        Some(response)
    }
}

/// `recorded` with another body, if it has one.
pub(super) fn with_body(recorded: &Response, body: Bytes) -> Option<Response> {
    let mut response = recorded.clone();
    response.chunks = vec![body];
    (recorded.body_len() > 0).then_some(response)
}

/// The head of `recorded`, and these chunks.
pub(super) fn with_chunks(recorded: &Response, chunks: Vec<Bytes>) -> Response {
    Response {
        status: recorded.status,
        headers: recorded.headers.clone(),
        chunks,
        ..Response::new()
    }
}

/// Whether an operation's name starts with a verb that is safe to repeat: `GetUser`, `put_item`.
pub(super) fn has_idempotent_verb(operation: &str) -> bool {
    const VERBS: &str = "batchget check count delete describe exists fetch find get head list \
                         load lookup ping put query read remove scan search select set \
                         subscribe update upsert watch";
    let name = operation.rsplit(['/', '.', ':']).next().unwrap_or_default();
    VERBS.split(' ').any(|verb| {
        let Some((start, rest)) = name.split_at_checked(verb.len()) else {
            return false;
        };
        // `Checkout` and `Settle` only start like one.
        let is_shouted = !name.contains(char::is_lowercase);
        let goes_on = |c: char| c.is_lowercase() || (is_shouted && c.is_uppercase());
        start.eq_ignore_ascii_case(verb) && !rest.starts_with(goes_on)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_first_word_is_a_verb() {
        for name in [
            "GET",
            "/shop.Orders/GetOrder",
            "Store::put_item",
            "Dynamo.BatchGetItem",
        ] {
            assert!(has_idempotent_verb(name), "{name}");
        }
        for name in ["/shop.Get/Checkout", "SETTLE", "settle", "charge", "é", ""] {
            assert!(!has_idempotent_verb(name), "{name}");
        }
    }
}
