//! Recording a shared set-up once, although each test's process runs it.
//!
//! The first process passes on what the service answered. A later one gets those answers in place
//! of live ones, and records them as its own. They hold secrets, so they stay in memory and pipes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::cassette::{Exchange, StoredRequest};
use crate::exchange::{Headers, Request, Response, digest};
use crate::host::lock;

/// The digest of a request, its answer, and the answer as the filters were given it.
type Answered = (String, PlainResponse, Option<PlainResponse>);
/// A status, headers, chunks in base64, and trailers.
type PlainResponse = (Option<u16>, PlainHeaders, Vec<String>, PlainHeaders);
type PlainHeaders = Vec<(String, Vec<u8>)>;
/// By the location of each set-up's cassette.
type SetUps = BTreeMap<String, Vec<Answered>>;

static RECEIVED: Mutex<SetUps> = Mutex::new(BTreeMap::new());
static RECORDED: Mutex<SetUps> = Mutex::new(BTreeMap::new());

/// Takes lines that [`to_pass_on`] has given in other processes.
#[cfg(feature = "intercept")]
pub(crate) fn receive(lines: &str) {
    let set_ups = lines.lines().flat_map(serde_json::from_str::<SetUps>);
    lock(&RECEIVED).extend(set_ups.flatten());
}

/// One line with the set-ups that this process has recorded live. It is empty if there are none.
#[cfg(feature = "intercept")]
pub(crate) fn to_pass_on() -> String {
    let set_ups = lock(&RECORDED);
    let line = (!set_ups.is_empty()).then(|| serde_json::to_string(&*set_ups).ok());
    line.flatten().unwrap_or_default()
}

/// Keeps a set-up's calls for other processes, unless one needs more than an answer: a connection
/// to a database has a state, which only a live call would give it.
pub(crate) fn keep(location: &str, exchanges: &[Exchange]) {
    let answered = |exchange: &Exchange| {
        let StoredRequest::Open(request) = &exchange.request else {
            return None;
        };
        let stands_alone = request.rules().allows_auto()
            && exchange.placement.conversation.is_none()
            && exchange.response.error.is_none();
        let unfiltered = exchange.unfiltered.as_ref().map(to_plain);
        stands_alone.then(|| (key(request), to_plain(&exchange.response), unfiltered))
    };
    let live = exchanges.iter().filter(|exchange| exchange.is_live());
    if let Some(answers) = live.map(answered).collect() {
        lock(&RECORDED).insert(location.to_owned(), answers);
    }
}

/// The answers that another process has got for a set-up, and this run has yet to use.
#[derive(Default)]
pub(crate) struct EarlierAnswers(Option<Vec<Answered>>);

impl EarlierAnswers {
    pub(crate) fn of(location: &str) -> Self {
        Self(lock(&RECEIVED).get(location).cloned())
    }

    /// Gives `exchange` its answer, if there is one. After a call that has none, the service may
    /// have changed, so the rest are dropped.
    pub(crate) fn fill(&mut self, exchange: &mut Exchange) -> bool {
        let (Some(answers), StoredRequest::Open(request)) = (&mut self.0, &exchange.request) else {
            return false;
        };
        let key = key(request);
        let Some(position) = answers.iter().position(|(other, ..)| *other == key) else {
            self.0 = None;
            return false;
        };
        let (_, response, unfiltered) = answers.remove(position);
        exchange.response = from_plain(response);
        exchange.unfiltered = unfiltered.map(from_plain);
        true
    }

    /// Whether the run has made the same calls as the other process, and no more.
    pub(crate) fn were_enough(&self) -> bool {
        self.0.as_ref().is_some_and(Vec::is_empty)
    }
}

fn key(request: &Request) -> String {
    let mut headers = request.headers.clone();
    headers.sort();
    let head = (&request.protocol, &request.action, &request.target);
    digest(format!("{head:?} {:?} {}", headers.0, digest(&request.body)).as_bytes())
}

fn to_plain(response: &Response) -> PlainResponse {
    let chunks = response.chunks.iter().map(|chunk| STANDARD.encode(chunk));
    let (headers, trailers) = (response.headers.0.clone(), response.trailers.0.clone());
    (response.status, headers, chunks.collect(), trailers)
}

fn from_plain((status, headers, chunks, trailers): PlainResponse) -> Response {
    let chunks = chunks.iter().flat_map(|chunk| STANDARD.decode(chunk));
    Response {
        status,
        headers: Headers(headers),
        chunks: chunks.map(Into::into).collect(),
        trailers: Headers(trailers),
        error: None,
    }
}
