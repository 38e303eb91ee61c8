//! The end of a run.

use super::journal::{Reader, Slot, Stage};
use super::{Broker, Mode, Outcome, Run, State};
use crate::cassette::{Cassette, Change, Entry, Recording};
use crate::exchange::Error;

impl Broker {
    /// Ends a test that has passed so far, and gives the verdict: any fault, any unused entry, any drift.
    /// If there is none, a recording is scanned and saved.
    ///
    /// Later calls are refused. A broker that is dropped without this writes nothing.
    pub fn finish(&self) -> Result<Outcome, Error> {
        let slots = self.close()?;
        let mut results = Vec::new();
        let (outcome, cassette) = self.conclude(slots, &mut results)?;
        for (reader, entry) in results {
            let error = reader(&entry.response.body()).err();
            error.map_or(Ok(()), |error| Err(self.explain(&entry, &error)))?;
        }
        cassette.map_or(Ok(()), |cassette| self.run.store.save(&cassette))?;
        Ok(outcome)
    }

    /// Ends a test that has failed, writes nothing, and gives the faults that may have caused it.
    pub(crate) fn abandon(&self) -> Result<(), Error> {
        self.close().map(drop)
    }

    /// The outcome, and the cassette if it has changed. `results` gets those of functions that redaction has changed.
    fn conclude(
        &self,
        slots: Vec<Slot>,
        results: &mut Vec<(Reader, Entry)>,
    ) -> Result<(Outcome, Option<Cassette>), Error> {
        let (run, state) = (&*self.run, &mut *self.state());
        let mut outcome = Outcome::new(run.mode, &run.context.location);
        outcome.unused = run.unused(state)?;
        if run.mode == Mode::Replay {
            return Ok((outcome, None));
        }
        let mut recording = Recording::new(&run.policy, &state.origins);
        state
            .variables
            .iter()
            .for_each(|(name, value)| recording.registry.add_variable(name, value));
        if run.mode == Mode::Verify {
            outcome.calls = slots.len();
            outcome.changes = run.drift(slots, &mut recording)?;
            let has_drifted = outcome.changes.iter().any(Change::is_breaking);
            return if has_drifted {
                Err(run.context.drift(&outcome.changes))
            } else {
                Ok((outcome, None))
            };
        }
        let (mut stored, mut calls, mut readers) = (slots, Vec::new(), Vec::new());
        if run.policy.settings.allow_unused == Some(true) {
            stored.extend(
                state
                    .shelf
                    .unused()
                    .map(|index| Slot::new(run.entries()[index].clone().into(), Stage::Ended)),
            );
        }
        for slot in stored {
            if slot.is_stored {
                readers.extend(
                    slot.reader
                        .map(|reader| (calls.len(), reader, slot.exchange.response.body())),
                );
                calls.push(slot.close());
            } else {
                recording.nested.push(slot.exchange);
            }
        }
        let approved = recording
            .redact(calls, None)
            .and_then(|redacted| recording.approve(redacted));
        let mut cassette = approved.map_err(|error| run.context.locate(&error))?;
        for (index, reader, live) in readers {
            let entry = &cassette.entries()[index];
            if entry.response.body() != live {
                let mut entry = entry.clone();
                state.origins.restore(&mut entry.response)?;
                results.push((reader, entry));
            }
        }
        if let Some(old) = &run.cassette {
            cassette = recording.renew(old, cassette);
        }
        (outcome.calls, outcome.saved) = (
            cassette.entries().len(),
            run.cassette.as_ref() != Some(&cassette),
        );
        let changed = outcome.saved.then_some(cassette);
        Ok((outcome, changed))
    }

    /// Refuses further calls and stops the listeners. Gives the journal, or the faults if there were any.
    fn close(&self) -> Result<Vec<Slot>, Error> {
        let mut state = self.state();
        let was_finished = std::mem::replace(&mut state.is_finished, true);
        let (journal, resources) = (
            std::mem::take(&mut state.journal),
            std::mem::take(&mut state.resources),
        );
        let verdict = if was_finished {
            Err(self.run.context.ended())
        } else {
            state.ledger.verdict()
        };
        // A listener that is stopping may still need the lock.
        drop(state);
        drop(resources);
        verdict.map(|()| journal.slots)
    }
}

impl Run {
    fn unused(&self, state: &mut State) -> Result<Vec<String>, Error> {
        let unused: Vec<usize> = state.shelf.unused().collect();
        match (self.policy.settings.allow_unused, self.mode) {
            (Some(true), _) => Ok(unused
                .into_iter()
                .map(|index| self.title_of(state, index))
                .collect()),
            (_, Mode::Replay | Mode::Verify) if !unused.is_empty() => {
                Err(self.left_unused(state, &unused))
            }
            _ => Ok(Vec::new()),
        }
    }
}
