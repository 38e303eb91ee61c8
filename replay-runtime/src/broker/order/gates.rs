//! The points at which one replayed answer waits for its turn.

use std::collections::VecDeque;
use std::sync::Arc;

use super::spacing::InFlight;
use super::timeline::Timeline;
use crate::cassette::AnswerPart;
use crate::host::timer::{Timer, Wait};

/// What an answer has still to wait for. Once it is dropped, nothing waits for that answer.
pub(crate) struct Gates {
    timeline: Arc<Timeline>,
    entry: usize,
    stragglers_before: Option<usize>,
    /// Each event, with the part of the answer at which it begins.
    ahead: VecDeque<(AnswerPart, usize)>,
    /// The event whose parts are being given.
    current: Option<usize>,
    _in_flight: InFlight,
}

impl Gates {
    /// Notes that an entry has been asked for. Gives nothing if its answer is due at once.
    pub(in crate::broker) fn begin(timeline: &Arc<Timeline>, entry: usize) -> Option<Self> {
        let waits = timeline.begin(entry)?;
        let answers = waits.events.map(|events| events.answers);
        Some(Self {
            timeline: timeline.clone(),
            entry,
            stragglers_before: waits.stragglers_before,
            ahead: answers.unwrap_or_default().into(),
            current: None,
            _in_flight: waits.in_flight,
        })
    }

    /// Waits until this part is due. `is_push` says that the service sent it of its own accord.
    pub(in crate::broker) async fn pass(
        &mut self,
        part: AnswerPart,
        is_push: bool,
        timer: &dyn Timer,
    ) {
        if let Some(before) = self.stragglers_before.take() {
            let stragglers = self.timeline.wait_for_stragglers(before, self.entry, timer);
            stragglers.await;
        }
        while self.is_before(part) {
            self.finish_current();
            self.current = self.ahead.pop_front().map(|(_, event)| event);
            if let Some(event) = self.current {
                let wait = if is_push { Wait::Push } else { Wait::Answer };
                self.timeline.wait_for_turn(event, wait, timer).await;
                self.timeline.pause(self.entry, timer).await;
            }
        }
    }

    /// Whether a gate lies before this part.
    pub(in crate::broker) fn is_before(&self, part: AnswerPart) -> bool {
        self.ahead.front().is_some_and(|(first, _)| *first <= part)
    }

    /// Lets the answers that came after the parts given so far go on.
    pub(in crate::broker) fn finish_current(&mut self) {
        if let Some(event) = self.current.take() {
            self.timeline.finish(event);
        }
    }
}

impl Drop for Gates {
    fn drop(&mut self) {
        self.finish_current();
        for (_, event) in &self.ahead {
            self.timeline.finish(*event);
        }
    }
}
