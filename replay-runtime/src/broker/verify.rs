//! `verify`: the caller gets the recorded answer, so the test takes its recorded path, while the live one is read beside it.

use futures_util::stream::{self, StreamExt};

use super::journal::{Slot, Stage};
use super::{Answer, Run, ready_answer};
use crate::cassette::{Change, Recording};
use crate::exchange::{Error, Response, TransportErrorKind};

pub(super) fn alongside(recorded: Response, live: Answer) -> Answer {
    let is_whole = recorded
        .error()
        .is_none_or(|error| error.kind() != TransportErrorKind::Incomplete);
    // A stream may wait for the test's next call, or never end, so it is read in step with the recording.
    let is_stream = recorded.chunks.len() > 1 || !is_whole;
    let steps = (ready_answer(recorded), live.fuse());
    let answer = stream::unfold(steps, move |(mut recorded, mut live)| async move {
        let item = recorded.next().await;
        match item {
            Some(Ok(_)) if is_stream => drop(live.next().await),
            _ if is_whole => while live.next().await.is_some() {},
            _ => {}
        }
        Some((item?, (recorded, live)))
    });
    answer.fuse().boxed()
}

impl Run {
    pub(super) fn drift(
        &self,
        slots: Vec<Slot>,
        recording: &mut Recording<'_>,
    ) -> Result<Vec<Change>, Error> {
        let compared: Vec<_> = slots
            .iter()
            .map(|slot| slot.entry.map(|entry| (entry, slot.stage == Stage::Ended)))
            .collect();
        let live = recording.redact(slots.into_iter().map(Slot::into_exchange).collect(), None)?;
        let mut changes = Vec::new();
        for (live, (entry, has_ended)) in live
            .entries
            .into_iter()
            .zip(compared)
            .filter_map(|(live, entry)| Some((live, entry?)))
        {
            let (old, mut response) = (&self.entries()[entry], live.response);
            let was_dropped = old
                .response
                .error()
                .is_some_and(|error| error.kind() == TransportErrorKind::Incomplete);
            if !has_ended && !was_dropped {
                response = Response {
                    status: response.status,
                    headers: response.headers,
                    ..old.response.clone()
                };
            } else if was_dropped && response.error.is_none() {
                response.error = old.response.error.clone();
            }
            changes.extend(Change::between(
                old,
                &response,
                &self.policy,
                &mut recording.registry,
            ));
        }
        Ok(changes)
    }
}
