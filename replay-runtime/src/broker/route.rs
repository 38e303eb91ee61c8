//! Deciding what answers a call.

use std::borrow::Cow;

use super::Playback;
use super::journal::{Slot, Stage};
use super::shelf::Lookup;
use super::{Broker, LiveCall, Mode, Run, State};
use crate::cassette::{Exchange, Stored};
use crate::exchange::{Error, ErrorKind, Request, TransportErrorKind};
use crate::matching::decoded;
use crate::secrets::{Originals, without_dummies};

pub(crate) enum Route {
    /// From a stub or the cassette.
    Replay(Playback),
    /// The adapter makes the call, and gives its answer to the live_call.
    Live(Box<LiveCall>),
}

impl Broker {
    pub(crate) fn route(&self, request: &Request) -> Result<Route, Error> {
        self.try_route(request).map_err(|error| match error.kind() {
            // The layers below know neither the test nor the call.
            ErrorKind::Limit => self.fault_in(request, &error),
            _ => self.fault(error),
        })
    }

    /// Whether an unused entry fits a request. None is used up, and no guard is asked.
    pub(crate) fn awaits(&self, request: &Request) -> bool {
        let run = &*self.run;
        let normal = run
            .hooks
            .normalizers
            .iter()
            .fold(request.clone(), |request, normalizer| normalizer(request));
        let state = &mut *self.state();
        let key = state.origins.hide_in_request(&normal).and_then(|named| {
            run.policy.key(
                &*state
                    .registry
                    .redact_call(state.calls, &named, &run.policy)?,
            )
        });
        run.mode != Mode::Record && key.is_ok_and(|key| state.shelf.has_unused(&key))
    }

    fn try_route(&self, request: &Request) -> Result<Route, Error> {
        let run = &*self.run;
        let (earlier, stubs) = {
            let mut state = self.state();
            if state.is_finished {
                return Err(run.context.ended());
            }
            state.calls += usize::from(!self.is_nested);
            (
                state.calls.saturating_sub(1),
                (!state.stubs.is_empty()).then(|| state.stubs.clone()),
            )
        };
        if let Err(refusal) = run.admit(request, earlier) {
            return Err(run.refused(&mut self.state(), request, refusal));
        }
        if !run.policy.settings.secret_origins.is_empty() {
            let state = &mut *self.state();
            run.check_destination(state, request)?
                .map_err(|refusal| run.refused(state, request, refusal))?;
        }
        if let Some(stubs) = stubs
            && let Some(mut response) = stubs.iter().find_map(|stub| stub.answer(request))
        {
            request.rules().repair_length(request, &mut response);
            return Ok(Route::Replay(Playback::new(response)));
        }
        let mut normal = decoded(request)?;
        for normalizer in &run.hooks.normalizers {
            normal = Cow::Owned(normalizer(normal.into_owned()));
        }
        self.look_up(&mut self.state(), request, &normal)
    }

    fn look_up(
        &self,
        state: &mut State,
        request: &Request,
        normal: &Request,
    ) -> Result<Route, Error> {
        let run = &*self.run;
        if state.is_finished {
            return Err(run.context.ended());
        }
        let named = state.origins.hide_in_request(normal)?;
        let found = if run.mode == Mode::Record || self.is_nested {
            None
        } else {
            run.find(state, &named)?
        };
        let Some((index, is_fresh)) = found else {
            if run.mode == Mode::Auto {
                let verdict = state
                    .watchlist
                    .check_placeholders(request, &run.context.command("1"))?;
                verdict.map_err(|refusal| run.refused(state, request, refusal))?;
            }
            let mut slot = Slot::new(Exchange::new(named.into_owned()), Stage::Waiting);
            slot.exchange.unnormalized =
                (!run.hooks.normalizers.is_empty()).then(|| request.clone());
            slot.is_stored = !self.is_nested;
            return Ok(Route::Live(LiveCall::new(
                self,
                state.journal.add(slot),
                self.outgoing(state, request)?,
                None,
            )));
        };
        let entry = &run.entries()[index];
        let mut response = entry.response.clone();
        state.origins.restore(&mut response)?;
        if !state.variables.is_empty() {
            // The caller holds the real values, and may compare them with what comes back.
            Originals::of_variables(&state.variables).restore_echoes(&mut response)?;
        }
        request.rules().repair_length(request, &mut response);
        let was_answered = entry
            .response
            .error()
            .is_none_or(|error| error.kind() != TransportErrorKind::Cancelled);
        match run.mode {
            Mode::Auto if is_fresh => {
                state.watchlist.add_placeholders(&entry.response)?;
                state
                    .journal
                    .add(Slot::new(entry.clone().into(), Stage::Ended));
            }
            Mode::Verify if is_fresh && was_answered => {
                let (outgoing, stored) = (
                    self.outgoing(state, request)?,
                    self.outgoing(state, &named)?,
                );
                let slot = Slot {
                    entry: Some(index),
                    ..Slot::new(Exchange::new(stored), Stage::Waiting)
                };
                return Ok(Route::Live(LiveCall::new(
                    self,
                    state.journal.add(slot),
                    outgoing,
                    Some(response),
                )));
            }
            _ => {}
        }
        Ok(Route::Replay(Playback::new(response)))
    }

    /// The request for the service. Under `verify` the caller holds placeholders, where the service expects its own values.
    fn outgoing(&self, state: &mut State, request: &Request) -> Result<Request, Error> {
        if self.run.mode != Mode::Verify {
            return Ok(request.clone());
        }
        self.run.catch_up(state);
        state.originals.restore(request)
    }
}

impl Run {
    /// The entry for a request, and whether this is its first use. Only `auto` may find none.
    fn find(&self, state: &mut State, request: &Request) -> Result<Option<(usize, bool)>, Error> {
        let redacted = state
            .registry
            .redact_call(state.calls, request, &self.policy)?;
        let key = self.policy.key(&redacted)?;
        let mut lookup = state
            .shelf
            .take(&key, &redacted, self.entries(), &self.policy);
        // In replay a test may send `test` where it had a real key, and only that key's looks made it a secret.
        if matches!(lookup, Lookup::Absent)
            && let Cow::Owned(blanked) = without_dummies(&redacted, &self.policy)?
        {
            lookup = state.shelf.take(
                &self.policy.key(&blanked)?,
                &redacted,
                self.entries(),
                &self.policy,
            );
        }
        let (index, is_fresh) = match (lookup, state.shelf.stale) {
            (Lookup::Fresh(index), _) => (index, true),
            (Lookup::Repeated(index), _) => (index, false),
            (_, Some(stale)) => return Err(self.stale(state, &redacted, stale)),
            _ if self.mode == Mode::Auto => return Ok(None),
            (
                Lookup::UsedUp {
                    recorded,
                    asked,
                    last,
                },
                _,
            ) => {
                return Err(self.used_up(state, &redacted, last, recorded, asked));
            }
            (Lookup::Absent, _) => return Err(self.miss(state, &redacted, &key)),
        };
        let (entry, settings) = (&self.entries()[index], &self.policy.settings);
        if state.shelf.stale.is_some() && !entry.is_current(&self.policy) {
            return Err(self.stale(state, &redacted, index));
        }
        if settings.ordered == Some(true) && is_fresh && self.mode != Mode::Auto {
            let expected = std::mem::replace(&mut state.shelf.next, index + 1);
            if index < expected || (index > expected && settings.allow_unused != Some(true)) {
                return Err(self.out_of_order(state, &redacted, index, expected));
            }
        }
        self.check_credentials(request, entry)
            .map_err(|refusal| self.refused(state, &redacted, refusal))?;
        Ok(Some((index, is_fresh)))
    }

    /// Learns the secrets of the live calls so far. Only reports and `verify` need them before the run ends.
    pub(super) fn catch_up(&self, state: &mut State) {
        for (index, slot) in state.journal.news() {
            // A call that can't be read is refused when the run ends.
            let _ = slot
                .exchange
                .teach(index, &mut state.registry, &self.policy);
            let _ = slot
                .exchange
                .teach_unstored(&mut state.registry, &self.policy);
            if let Stored::Open(request) = &slot.exchange.request {
                let _ = state
                    .registry
                    .redact_request(index, request, &self.policy, None);
            }
            let _ = state.registry.redact_response(
                index,
                &mut slot.exchange.response.clone(),
                &self.policy,
                None,
            );
            if let Some(entry) = slot.entry {
                let _ = state.originals.learn(
                    &self.entries()[entry].response,
                    &slot.exchange.response,
                    &self.policy,
                );
            }
        }
    }
}
