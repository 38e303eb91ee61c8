//! Whether a call has come before one that it must follow.

use std::sync::Arc;

use crate::broker::run::{Run, RunState};
use crate::cassette::Usage;
use crate::cassette::order::{are_alike, constraints};
use crate::exchange::{Error, Request};
use crate::host::Ticket;
use crate::host::durations::NOTICED_HOLD;
use crate::order::{Constraints, Timer};

/// A call that is early. The other may only be racing it, so it is held before it is judged.
pub(crate) struct EarlyCall {
    run: Arc<Run>,
    ticket: Arc<Ticket>,
    entry: usize,
    request: Request,
    is_judged: bool,
}

impl EarlyCall {
    pub(super) fn new(
        run: &Arc<Run>,
        ticket: Arc<Ticket>,
        entry: usize,
        request: &Request,
    ) -> Self {
        Self {
            run: run.clone(),
            ticket,
            entry,
            request: request.clone(),
            is_judged: false,
        }
    }

    /// Waits for the calls that must come first. It is a fault if one of them does not.
    pub(super) async fn wait(mut self) -> Result<(), Error> {
        let mut awaited = None;
        loop {
            let (missing, timer) = {
                let state = &mut *self.run.state();
                // What a rehearsal waits for in vain is only learned, so it need not be as sure.
                let timer = state
                    .learning
                    .as_ref()
                    .map_or(Timer::RequiredCall, |_| Timer::EarlierCalls);
                (first_missing(&self.run, state, self.entry), timer)
            };
            match missing {
                Some(entry) if awaited != missing => self.ticket.wait_for_entry(entry, timer).await,
                _ => return self.judge(),
            }
            awaited = missing;
        }
    }

    /// For a call whose answer is given out of turn, whatever has come before it.
    #[cfg(any(feature = "_http", feature = "_wire"))]
    pub(super) fn pardon(mut self) {
        self.is_judged = true;
    }

    fn judge(&mut self) -> Result<(), Error> {
        self.is_judged = true;
        let (run, state) = (&self.run, &mut *self.run.state());
        let Some(missing) = first_missing(run, state, self.entry) else {
            return Ok(());
        };
        let is_asked = |entry: usize| state.index.is_used(entry);
        let is_tail = |own: &Constraints| own.is_tail_of_race(missing, self.entry, is_asked);
        let is_excused =
            self.ticket.is_excused(missing) || state.constraints.as_ref().is_some_and(is_tail);
        if state.learning.is_none() && !is_excused {
            return Err(run.fault_of(&self.request, state, |evidence| {
                evidence.out_of_order(&self.request, self.entry, missing)
            }));
        }
        self.ticket.excuse();
        let RunState {
            constraints: Some(constraints),
            learning,
            ..
        } = state
        else {
            return Ok(());
        };
        let entries = run.entries();
        let freed = constraints.free(missing, self.entry, &|one, other| {
            are_alike(&entries[one], &entries[other])
        });
        if let Some(learning) = learning {
            freed
                .iter()
                .for_each(|own| learning.entries[*own].placement.is_racing = true);
        }
        Ok(())
    }
}

impl Drop for EarlyCall {
    /// A caller with a short timeout must not get away with it.
    fn drop(&mut self) {
        if !self.is_judged && self.ticket.age() >= NOTICED_HOLD {
            // The fault has been noted.
            let _ = self.judge();
        }
    }
}

/// The first entry that must come before this one, and has not been asked for.
pub(crate) fn first_missing(run: &Run, state: &mut RunState, entry: usize) -> Option<usize> {
    let settings = &run.policy.settings;
    let is_checked = state.index.first_unused() < entry
        && settings.ordered.is_none()
        && settings.allow_unused != Some(true)
        && !run.mode.goes_live()
        // After a fault, the code has left its recorded path.
        && !(state.is_past_injection() || state.is_finished || state.ledger.count() > 0);
    if !is_checked {
        return None;
    }
    let entries = state
        .learning
        .as_ref()
        .map_or(run.entries(), |own| &own.entries);
    let mutates = |entry: usize| *run.mutating_entries.get(entry)?;
    let constraints = state
        .constraints
        .get_or_insert_with(|| constraints(entries, &mutates));
    constraints.first_missing(entry, |own| state.index.is_used(own))
}

/// Under `ordered`, calls come in the cassette's order. `allow_unused` lets them skip entries.
pub(super) fn check_turn(
    run: &Run,
    state: &mut RunState,
    request: &Request,
    entry: usize,
) -> Result<(), Error> {
    let is_needed = |entry: &usize| run.entries()[*entry].placement.usage == Usage::Once;
    if !is_needed(&entry) || state.is_past_injection() {
        return Ok(());
    }
    let next = std::mem::replace(&mut state.due_entry, entry + 1);
    let due = (next..entry).find(is_needed).unwrap_or(next.max(entry));
    let may_skip = run.policy.settings.allow_unused == Some(true);
    if entry == due || (entry > due && may_skip) {
        return Ok(());
    }
    let other = if entry > due { due } else { due - 1 };
    Err(run.fault(state, |evidence| {
        evidence.out_of_order(request, entry, other)
    }))
}
