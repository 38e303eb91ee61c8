//! Reading a live answer beside the recorded one that the caller gets, and comparing the two.

use futures_util::stream::{self, StreamExt};

use crate::broker::answer::{Answer, ready_answer};
use crate::broker::record::journal::{JournalCall, Progress};
use crate::cassette::{Change, Entry, Recording};
use crate::exchange::{Error, Response, TransportErrorKind};
use crate::secrets;
use crate::settings::Policy;
use crate::values::Kind;
use crate::values::ValueTable;
use crate::values::issued::{Issued, Renaming, State};

/// Gives `recorded`, and reads as much of `live` as the recording had.
pub(crate) fn alongside(recorded: Response, live: Answer) -> Answer {
    let is_whole = !was_left_early(&recorded);
    let is_stream = is_read_in_step(&recorded);
    let both = (ready_answer(recorded), live.fuse());
    let answer = stream::unfold(both, move |(mut recorded, mut live)| async move {
        let item = recorded.next().await;
        if is_stream && matches!(item, Some(Ok(_))) {
            live.next().await;
        } else if is_whole {
            while live.next().await.is_some() {}
        }
        Some((item?, (recorded, live)))
    });
    answer.fuse().boxed()
}

/// A stream may wait for the test's next call, or never end, so no more of it is read than the
/// caller takes.
fn is_read_in_step(recorded: &Response) -> bool {
    recorded.chunks.len() > 1 || was_left_early(recorded)
}

/// How the live answers differ from their entries, apart from ids and the times of the run.
pub(crate) fn changes(
    calls: Vec<JournalCall>,
    entries: &[Entry],
    recording: &mut Recording<'_>,
    policy: &Policy,
) -> Result<Vec<Change>, Error> {
    let states: Vec<_> = calls
        .iter()
        .map(|call| (call.compared_with, call.progress))
        .collect();
    let exchanges = calls.into_iter().map(JournalCall::into_exchange).collect();
    let live = recording.redact(exchanges, None)?;
    // Today's answers echo today's values, and have their secrets replaced.
    let mut table = recording.matcher.table.clone();
    table.keep_only(Kind::Learned);
    let mut entries = entries.to_vec();
    for entry in entries.iter_mut().filter(|_| table.has_any(Kind::Learned)) {
        table.restore(&mut entry.response)?;
        if let Some(request) = entry.request.as_open() {
            request.rules().repair_length(request, &mut entry.response);
        }
    }

    let mut issued = Issued::default();
    let mut answers = Vec::new();
    for (number, (live, (entry, progress))) in live.entries.into_iter().zip(states).enumerate() {
        let (Some(entry), Some(request)) = (entry, live.request()) else {
            continue;
        };
        let recorded = &entries[entry];
        let names_issued = issued.send(number, request, policy)?.has_issued_value;
        let [old, new] = [&recorded.response, &live.response]
            .map(|own| State::of(own, recorded.rules(), policy));
        // The test looked at a job once, and how far that had come was chance.
        if names_issued
            && !request.rules().mutates(request)
            && old.is_unfinished()
            && old != new
            && !recorded.rules().is_failure(&live.response)
        {
            continue;
        }
        let response = comparable(live.response, progress, &recorded.response);
        issued.learn(number, &response, &recorded.response, policy);
        answers.push((number, response, recorded));
    }
    let pairs = answers
        .iter()
        .map(|(number, live, recorded)| (*number, live, &recorded.response));
    let renaming = Renaming::new(issued, pairs, Some(recording.matcher.table.started), policy);

    let mut changes = Vec::new();
    for (number, live, recorded) in &answers {
        let live = renaming.apply(*number, live, &recorded.response);
        let registry = &mut recording.matcher.registry;
        changes.extend(Change::between(recorded, &live, policy, registry));
    }
    Ok(changes)
}

/// A live response, with the recording's in the place of what was never read.
fn comparable(mut live: Response, progress: Progress, recorded: &Response) -> Response {
    if was_left_early(recorded) {
        live.error = live.error.or_else(|| recorded.error.clone());
    } else if progress != Progress::Ended {
        live.chunks = recorded.chunks.clone();
        live.trailers = recorded.trailers.clone();
        live.error = recorded.error.clone();
    }
    live
}

fn was_left_early(recorded: &Response) -> bool {
    recorded.failed_as(TransportErrorKind::Incomplete)
}

/// Learns which secrets and ids the service has given today in the place of those in `recorded`.
pub(crate) fn learn(
    table: &mut ValueTable,
    position: usize,
    call: &JournalCall,
    recorded: &Response,
    policy: &Policy,
) -> Result<(), Error> {
    let live = &call.exchange.response;
    let mut recorded = recorded.clone();
    let reissued = secrets::reissued(&recorded, live, policy);
    table.live_secrets.extend(reissued.unwrap_or_default());
    if call.progress != Progress::Ended {
        if live.is_blank() || !is_read_in_step(&recorded) {
            return Ok(());
        }
        // The caller has had no more than this.
        recorded.chunks.truncate(live.chunks.len());
    }
    table.restore(&mut recorded)?;
    table.issued.learn(position, &recorded, live, policy);
    Ok(())
}
