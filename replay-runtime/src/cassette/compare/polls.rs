//! Calls that are repeated until their answer changes. How often is chance.

use std::collections::BTreeMap;

use crate::cassette::entry::Entry;
use crate::exchange::Request;
use crate::order::placement::Usage;
use crate::protocol;
use crate::settings::Policy;
use crate::values::issued::Renaming;

/// A sealed entry has only its action.
pub(super) fn request_of(entry: &Entry) -> Request {
    let unknown = || protocol::guess_request(entry.action(), &entry.response);
    entry.request().cloned().unwrap_or_else(unknown)
}

/// The entries in series of equal calls, between which the test has changed nothing else.
pub(crate) fn series(entries: &[Entry]) -> Vec<Vec<usize>> {
    let mut all: Vec<Vec<usize>> = Vec::new();
    let mut open = BTreeMap::<&str, usize>::new();
    for (index, entry) in entries.iter().enumerate() {
        let placement = &entry.placement;
        let stands_alone = placement.conversation.is_none() && placement.usage == Usage::Once;
        let call = entry.match_digest.as_str();
        let own = open
            .get(call)
            .copied()
            .filter(|_| stands_alone && !call.is_empty());
        if placement.order.is_empty() && entry.rules().mutates(&request_of(entry)) {
            open.clear();
        }
        let own = own.unwrap_or_else(|| {
            all.push(Vec::new());
            all.len() - 1
        });
        all[own].push(index);
        open.extend(stands_alone.then_some((call, own)));
    }
    all
}

/// How many answers of a series came before the one that it waited for, if it is a poll. A client
/// may fetch that one again. Retries are counted by the code, and so are no poll. One about
/// something that the run has made may succeed at once.
pub(crate) fn waits(
    entries: &[Entry],
    series: &[usize],
    names_issued: bool,
    policy: &Policy,
) -> Option<usize> {
    let last = &entries[*series.last()?];
    let reads = !last.rules().mutates(&request_of(last));
    if series.len() == 1 {
        return (names_issued && reads).then_some(0);
    }
    let gist = |own: &Entry| Renaming::gist(&own.response, own.rules(), policy);
    let awaited = gist(last);
    let count = series
        .iter()
        .position(|own| gist(&entries[*own]) == awaited)?;
    let (waiting, rest) = series.split_at(count);
    let is_failure = |own: &usize| last.rules().is_failure(&entries[*own].response);
    let is_poll = ((names_issued && reads) || (count > 0 && (names_issued || reads)))
        && !waiting.iter().any(is_failure)
        && rest.iter().all(|own| gist(&entries[*own]) == awaited);
    is_poll.then_some(count)
}
