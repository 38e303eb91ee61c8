//! Which answers of a pending recording `RECORD=auto` may take, so that no call is paid for twice.
//!
//! An answer is taken only if the service would likely give as good a one again, and nothing that
//! goes live afterwards depends on the call having been made in this run.

use std::collections::BTreeSet;

use crate::cassette::{Cassette, Entry, Usage};
use crate::exchange::{Request, Response};
use crate::matching::diff::response_diff::plain_body;
use crate::order::Effect;
use crate::order::placement::Placement;
use crate::protocol::injection::Repetition;
use crate::protocol::json_rpc;
use crate::settings::Policy;
use crate::syntax::Media;
use crate::syntax::tree::Tree;
use crate::values::placeholder;

/// Fields that mark the answer of a language model, which changes nothing at its service.
const MODEL_FIELDS: [&str; 7] = [
    "done_reason",
    "finishReason",
    "finish_reason",
    "output_tokens",
    "stopReason",
    "stop_reason",
    "total_tokens",
];

/// The pending answers of one run. They follow the cassette's own entries.
#[derive(Default)]
pub(crate) struct PendingAnswers {
    /// The position of the first.
    start: usize,
    /// For each that only reads, how many writes came before it.
    writes_before: Vec<Option<usize>>,
    /// How many writes the run has made, live or not.
    writes: usize,
    /// The action and the path of the live ones. Two are as good as any more.
    written: BTreeSet<(String, String)>,
    pub(in crate::broker) taken: usize,
}

impl PendingAnswers {
    /// Adds to `cassette` the answers of `pending` that it lacks, and that may be taken.
    pub(in crate::broker) fn add(
        cassette: &mut Cassette,
        pending: &[Entry],
        policy: &Policy,
    ) -> Self {
        let mut answers = Self {
            start: cassette.entries.len(),
            ..Self::default()
        };
        let mut stored =
            Vec::from_iter(cassette.entries.iter().map(|own| own.match_digest.clone()));
        let (mut writes, calls) = (0, Calls::of(pending));
        for entry in pending {
            let is_write = is_write(&entry.known_request());
            if let Some(at) = stored.iter().position(|own| *own == entry.match_digest) {
                stored.swap_remove(at);
            } else if entry.is_current(policy) && calls.is_reusable(entry) {
                answers.writes_before.push((!is_write).then_some(writes));
                cassette.entries.push(unplaced(entry));
            }
            writes += usize::from(is_write);
        }
        answers
    }

    pub(in crate::broker) fn holds(&self, position: usize) -> bool {
        (self.start..self.start + self.writes_before.len()).contains(&position)
    }

    /// Whether the entry at this position must not answer, since the service may have changed.
    pub(in crate::broker) fn is_outdated(&self, position: usize, entry: &Entry) -> bool {
        self.holds(position)
            && (self.is_overtaken(entry)
                || self.writes_before[position - self.start].is_some_and(|own| own != self.writes))
    }

    /// Notes a call that the entry at `position` answers, or else the service.
    pub(in crate::broker) fn note_call(&mut self, request: &Request, position: Option<usize>) {
        self.taken += usize::from(position.is_some_and(|own| self.holds(own)));
        if self.written.len() < 2 && is_write(request) {
            self.writes += 1;
            self.written
                .extend(position.is_none().then(|| endpoint(request)));
        }
    }

    /// The answers of an older pending recording that a failed run with these calls has not
    /// reached. Those that only read go, since their place among the writes is lost.
    pub(super) fn left_over(
        &self,
        older: &[Entry],
        calls: &[Entry],
        policy: &Policy,
    ) -> Vec<Entry> {
        let mut answered = Cassette::default();
        answered
            .entries
            .extend(calls.iter().filter(|own| !has_failed(own)).cloned());
        let start = Self::add(&mut answered, older, policy).start;
        let mut left = answered.entries.split_off(start);
        left.retain(|own| is_write(&own.known_request()) && !self.is_overtaken(own));
        left
    }

    /// A live write may change any answer, but for those of calls like itself, such as other prompts.
    fn is_overtaken(&self, entry: &Entry) -> bool {
        let request = entry.known_request();
        let is_alike = |own: &(String, String)| *own == endpoint(&request);
        !self.written.is_empty()
            && (!self.written.iter().all(is_alike) || !is_write(&request) || may_read(&request))
    }
}

fn is_write(request: &Request) -> bool {
    request.rules().effect(request) == Effect::Write
}

/// GraphQL and JSON-RPC send reads and writes to one endpoint.
fn may_read(request: &Request) -> bool {
    let tree = Tree::of_body(&request.body, Media::of(&request.headers));
    request.rules().repetition(request) == Repetition::Harmless
        || tree.is_ok_and(|tree| tree.values().any(json_rpc::is_request_id))
}

fn is_from_a_model(response: &Response) -> bool {
    let body = plain_body(response);
    let is_known = |name: &[u8]| MODEL_FIELDS.iter().any(|own| own.as_bytes() == name);
    Tree::of_body(&body, Media::of(&response.headers))
        .is_ok_and(|tree| tree.values().any(|own| own.name().is_some_and(is_known)))
}

fn endpoint(request: &Request) -> (String, String) {
    (
        request.action.clone(),
        request.target_parts().path.to_owned(),
    )
}

fn unplaced(entry: &Entry) -> Entry {
    let mut entry = entry.clone();
    (entry.placement, entry.line) = (Placement::default(), None);
    entry
}

fn has_failed(entry: &Entry) -> bool {
    entry.rules().is_failure(&entry.response)
}

/// What the calls of a pending recording show of each other.
#[derive(Default)]
struct Calls {
    /// The service and the path of each thing that a call reads, or names a part of.
    collections: BTreeSet<(String, String)>,
    /// The placeholders of the issued secrets that calls send.
    sent_secrets: BTreeSet<Vec<u8>>,
}

impl Calls {
    fn of(entries: &[Entry]) -> Self {
        let mut calls = Self::default();
        for request in entries.iter().filter_map(Entry::request) {
            let path = request.target_parts().path.trim_end_matches('/');
            let parents = path.match_indices('/').map(|(end, _)| &path[..end]);
            let paths = parents.chain((!is_write(request)).then_some(path));
            calls
                .collections
                .extend(paths.map(|own| (request.service(), own.to_owned())));
            let headers = request.headers.iter().map(|(_, value)| value);
            let texts = headers.chain([request.target.as_bytes(), &request.body]);
            calls.sent_secrets.extend(texts.flat_map(issued_secrets));
        }
        calls
    }

    fn is_reusable(&self, entry: &Entry) -> bool {
        entry.placement.usage == Usage::Once
            && entry.placement.conversation.is_none()
            && entry.rules().allows_auto()
            && !has_failed(entry)
            && !self.leaves_state(&entry.known_request(), &entry.response)
            && !self.issues_secret(&entry.response)
    }

    /// Whether an HTTP call may have changed something. That may be gone by now, and its id be
    /// another's. Of the writes, only a search and a prompt to a model are known not to.
    fn leaves_state(&self, request: &Request, response: &Response) -> bool {
        let path = request.target_parts().path.trim_end_matches('/');
        request.rules().is_http()
            && is_write(request)
            && (request.action != "POST"
                || response.status != Some(200)
                || !(path.ends_with("/search") || is_from_a_model(response))
                || response.headers.get("location").is_some()
                || self
                    .collections
                    .contains(&(request.service(), path.to_owned())))
    }

    /// A live call would need the real secret. One in a header, such as a CDN's cookie, may go unused.
    fn issues_secret(&self, response: &Response) -> bool {
        let mut in_headers = response
            .headers
            .iter()
            .flat_map(|(_, value)| issued_secrets(value));
        issued_secrets(&response.body()).next().is_some()
            || in_headers.any(|own| self.sent_secrets.contains(&own))
    }
}

fn issued_secrets(text: &[u8]) -> impl Iterator<Item = Vec<u8>> + use<> {
    let secrets = placeholder::secrets(text).into_iter().map(|own| own.plain);
    secrets.filter(|own| placeholder::redacted::is_numbered(own))
}
