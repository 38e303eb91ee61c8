//! What a server's handshake is like, and its conditions in a cassette.

use std::pin::pin;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use crate::broker::conditions::{Outcome, Question};
use crate::broker::{Broker, WeakBroker};
use crate::host::durations::{HELD_CONNECT, SILENCE};
use crate::net::Stream;
use crate::net::handshake::Flaw;

pub(super) const HTTP1: &[u8] = b"http/1.1";

const TLS: &str = "TLS";
const PROTOCOL: &str = "protocol";
const CLIENT_CERTIFICATE: &str = "client certificate";
const REQUIRED: &str = "required";

const FLAWS: [(Flaw, &str); 5] = [
    (Flaw::NotForAddress, "not for its address"),
    (Flaw::Untrusted, "untrusted"),
    (Flaw::Expired, "expired"),
    (Flaw::NotYetValid, "not yet valid"),
    (Flaw::WrongName, "wrong name"),
];

/// What a client is to be shown.
#[derive(Default)]
pub(super) struct Shown {
    pub(super) refusal: Option<Refusal>,
    pub(super) flaw: Option<Flaw>,
    pub(super) protocol: Option<Vec<u8>>,
    pub(super) demand: Demand,
}

/// How a server ends a handshake that it will not finish.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    Alert(u8),
    NotTls,
    Closed,
    Silence,
}

/// Whether a server wants its client's certificate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Demand {
    #[default]
    None,
    Optional,
    Required,
}

/// The conditions of one server, if it has any.
pub(super) struct Questions<'a>(Option<(&'a WeakBroker, &'a str)>);

impl Refusal {
    fn to_text(self) -> String {
        match self {
            Self::Alert(number) => format!("alert {number}"),
            Self::NotTls => "not TLS".into(),
            Self::Closed => "closed".into(),
            Self::Silence => "no answer".into(),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let alert = text
            .strip_prefix("alert ")
            .and_then(|number| number.parse().ok());
        let mut others = [Self::NotTls, Self::Closed, Self::Silence].into_iter();
        alert
            .map(Self::Alert)
            .or_else(|| others.find(|own| own.to_text() == text))
    }

    pub(super) async fn give(self, mut client: Stream) {
        // It fails only if the client has left.
        let _ = match self {
            Self::Alert(number) => client.write_all(&[21, 3, 3, 0, 2, 2, number]).await,
            Self::NotTls => client.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await,
            Self::Closed => Ok(()),
            Self::Silence => timeout(SILENCE, client.read_u8())
                .await
                .map_or(Ok(()), |read| read.map(drop)),
        };
    }
}

impl<'a> Questions<'a> {
    pub(super) fn new(broker: &'a WeakBroker, label: Option<&'a str>) -> Self {
        Self(label.map(|label| (broker, label)))
    }

    fn with<T>(&self, action: &str, ask: impl FnOnce(Broker, Question) -> T) -> Option<T> {
        let (broker, label) = self.0?;
        Some(ask(broker.upgrade()?, Question::new(action, label)))
    }

    pub(super) fn recorded(&self) -> Shown {
        let recorded = |action| self.with(action, |broker, own| broker.recorded_condition(&own))?;
        let tls = recorded(TLS).unwrap_or_default();
        let refusal = Refusal::parse(&tls);
        if refusal.is_some() {
            return Shown {
                refusal,
                ..Shown::default()
            };
        }
        Shown {
            refusal,
            flaw: FLAWS
                .iter()
                .find(|(_, words)| *words == tls)
                .map(|(flaw, _)| *flaw),
            protocol: recorded(PROTOCOL).map(String::into_bytes),
            demand: recorded(CLIENT_CERTIFICATE).map_or(Demand::None, |_| Demand::Required),
        }
    }

    /// The protocols to offer. `verify` must use the recorded one, or every answer might differ.
    pub(super) fn comparable(&self, clients: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let was_usual =
            |broker: Broker, own| broker.mode().verifies() && !broker.has_condition(&own);
        match self.with(PROTOCOL, was_usual) {
            Some(true) if clients.iter().any(|own| own == HTTP1) => vec![HTTP1.to_vec()],
            _ => clients.to_vec(),
        }
    }

    /// Waits for a real server. Its client may give up first, and the test may end.
    pub(super) async fn noting_silence<T>(&self, asking: impl Future<Output = T>) -> T {
        let mut asking = pin!(asking);
        if let Ok(answer) = timeout(HELD_CONNECT, &mut asking).await {
            return answer;
        }
        let silence = Some(Refusal::Silence.to_text());
        self.note_one(TLS, silence.clone());
        let answer = asking.await;
        self.with(TLS, |broker, own| broker.retract_condition(&own, &silence));
        answer
    }

    pub(super) fn note(&self, shown: &Shown) {
        let flaw = FLAWS.iter().find(|(flaw, _)| Some(*flaw) == shown.flaw);
        let flaw = flaw.map(|(_, words)| (*words).to_owned());
        self.note_one(TLS, shown.refusal.map(Refusal::to_text).or(flaw));
        if shown.refusal.is_none() {
            let protocol = shown.protocol.as_deref().map(String::from_utf8_lossy);
            self.note_one(PROTOCOL, protocol.map(Into::into));
        }
    }

    /// A certificate that was optional is required in replay, so that losing it is not missed.
    pub(super) fn note_client(&self, is_asked: bool, shown: &Shown, has_certificate: bool) {
        let is_required = has_certificate || shown.demand == Demand::Required;
        if is_asked {
            self.note_one(CLIENT_CERTIFICATE, is_required.then(|| REQUIRED.into()));
        }
    }

    fn note_one(&self, action: &str, outcome: Outcome) {
        self.with(action, |broker, own| broker.note_condition(own, outcome));
    }
}
