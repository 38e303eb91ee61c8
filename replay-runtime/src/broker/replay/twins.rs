//! Equal calls that overlapped, of which one was answered and another given up.
//!
//! Nothing in their requests says which is which. In replay the caller that needs the answer may
//! come second, and be left with the entry that has none.

use std::sync::Arc;

use super::lookup;
use crate::broker::run::Run;
use crate::cassette::Entry;
use crate::exchange::{Error, Request, Response};
use crate::host::timer::{Timer, Wait};

/// A call whose entry was given up before any of its answer arrived.
pub(crate) struct Unanswered {
    pub(crate) run: Arc<Run>,
    pub(crate) entry: usize,
    pub(crate) request: Request,
}

impl Unanswered {
    /// The answer of an equal call that another caller has made meanwhile, for a caller that still
    /// has not given up. If there is none, this never completes.
    pub(super) async fn answer_of_twin(self, timer: &dyn Timer) -> Result<Response, Error> {
        loop {
            timer.sleep(timer.limit(Wait::Answer)).await;
            let state = &mut *self.run.state();
            let mut entries = self.run.entries().iter().enumerate();
            let is_taken_twin = |(position, entry): &(usize, &Entry)| {
                self.is_twin(*position, entry) && state.index.is_used(*position)
            };
            if let Some((twin, _)) = entries.find(is_taken_twin) {
                return lookup::response_for(&self.run, state, &self.request, twin);
            }
        }
    }

    fn is_twin(&self, position: usize, entry: &Entry) -> bool {
        let was_still_open = position.saturating_add(entry.placement.reach()) >= self.entry;
        was_still_open
            && entry.match_digest == self.run.entries()[self.entry].match_digest
            && entry.placement.conversation.is_none()
            && !entry.response.was_given_up()
    }
}
