//! `verify`: the caller gets the recorded answer, so that the test takes its recorded path, while
//! the live answer is read beside it and compared at the end.

use futures_util::stream::{self, StreamExt};

use crate::broker::answer::{Answer, ready_answer};
use crate::broker::record::journal::{JournalCall, Progress};
use crate::cassette::{Change, Entry, Recording};
use crate::exchange::{Error, Response, TransportErrorKind};
use crate::settings::Policy;

/// Gives `recorded`, and reads as much of `live` as the recording had.
pub(crate) fn alongside(recorded: Response, live: Answer) -> Answer {
    let is_whole = !was_left_early(&recorded);
    // A stream may wait for the test's next call, or never end, so it is read in step.
    let is_stream = recorded.chunks.len() > 1 || !is_whole;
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

/// How the live answers differ from their entries.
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

    let mut changes = Vec::new();
    for (live, (entry, progress)) in live.entries.into_iter().zip(states) {
        let Some(entry) = entry else { continue };
        let recorded = &entries[entry];
        let response = comparable(live.response, progress, &recorded.response);
        let registry = &mut recording.matcher.registry;
        changes.extend(Change::between(recorded, &response, policy, registry));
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
