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
    /// Nothing shows whether it mutates at all. Only the user's `mutating` rule makes it harmful.
    Unknown,
}

impl Repetition {
    /// What a repetition does if the call carries the idempotency key `key`.
    pub(super) fn with_key(self, key: Option<String>) -> Self {
        match (self, key) {
            (Self::Harmful | Self::Unknown, Some(key)) => Self::Keyed(key),
            (repetition, _) => repetition,
        }
    }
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

/// What the verb that an operation's name starts with shows: `GetUser`, `create_order`.
pub(super) fn by_verb(operation: &str) -> Repetition {
    if says_it_reads(operation) || has_verb(operation, REPEATABLE) {
        Repetition::Harmless
    } else if has_verb(operation, HARMFUL) {
        Repetition::Harmful
    } else {
        Repetition::Unknown
    }
}

pub(super) fn says_it_reads(operation: &str) -> bool {
    const READING: &str = "batchget check count describe exists fetch find get head list load \
                           lookup ping query read scan search select subscribe watch";
    has_verb(operation, READING)
}

/// Whether an operation's name says that it changes something.
pub(super) fn says_it_writes(operation: &str) -> bool {
    const OTHERS: &str = "accept activate apply approve archive assign begin cancel clear close commit \
                          confirm consume deactivate deploy destroy disable dispatch drop edit emit \
                          enable execute flush grant import invite lock mark merge move notify patch \
                          persist pop purge record register reject release rename replace reset \
                          restore revoke rollback save settle ship store truncate unlock upload write";
    // By themselves these two are as often arithmetic, or a kind of collection.
    !matches!(operation, "add" | "set")
        && [REPEATABLE, HARMFUL, OTHERS]
            .iter()
            .any(|own| has_verb(operation, own))
}

/// The verbs of writes that leave the same state if they are made twice, and of those that do not.
const REPEATABLE: &str = "delete put remove set update upsert";
const HARMFUL: &str = "add append book buy capture charge checkout create credit debit decr decrement \
                       deposit enqueue incr increment insert order pay place post publish purchase \
                       push refund reserve send submit transfer withdraw";

fn has_verb(operation: &str, verbs: &str) -> bool {
    let name = operation.rsplit(['/', '.', ':']).next().unwrap_or_default();
    verbs.split(' ').any(|verb| starts_with_word(name, verb))
}

/// `Settle` and `SETTLE` only start like `set`.
fn starts_with_word(name: &str, word: &str) -> bool {
    let Some((start, rest)) = name.split_at_checked(word.len()) else {
        return false;
    };
    let is_upper_case = !name.contains(char::is_lowercase);
    let goes_on = |c: char| c.is_lowercase() || (is_upper_case && c.is_uppercase());
    start.eq_ignore_ascii_case(word) && !rest.starts_with(goes_on)
}

#[cfg(test)]
mod tests {
    use super::Repetition::{Harmful, Harmless, Unknown};
    use super::by_verb;

    #[test]
    fn only_a_whole_first_word_is_a_verb() {
        for (name, repetition) in [
            ("GET", Harmless),
            ("/shop.Orders/GetOrder", Harmless),
            ("Store::put_item", Harmless),
            ("Dynamo.BatchGetItem", Harmless),
            ("/shop.Get/Checkout", Harmful),
            ("SETTLE", Unknown),
            ("settle", Unknown),
            ("geé", Unknown),
            ("", Unknown),
        ] {
            assert_eq!(by_verb(name), repetition, "{name}");
        }
    }
}
