//! A broker's part in a rehearsal, as the harness sees it.

use std::sync::Arc;

use super::learning;
use super::stage::{Lessons, Stage, Trial};
use crate::broker::builder::BrokerBuilder;
use crate::broker::handle::Broker;
use crate::broker::mode::Mode;
use crate::cassette::{Cassette, Surroundings};
use crate::exchange::Error;
use crate::host;

impl Broker {
    /// Has the recording rehearsed before it is saved.
    pub(crate) fn rehearse_on(&self, stage: Arc<dyn Stage>) {
        self.run().state().stage = Some(stage);
    }

    /// What the process of a replay needs.
    pub(crate) fn surroundings(&self) -> &Surroundings {
        &self.run().cassette.surroundings
    }

    /// Gives the whole process the cassette's clock, if it has one, and moves that on by `shift`.
    pub(crate) fn set_clock(&self, shift: i64) {
        let start = self.surroundings().clock.as_ref().map(|own| *own.start());
        let shift = shift + start.map_or(0, |start| start - host::unix_millis());
        host::clock::move_by(shift);
        let mut state = self.run().state();
        state.matcher.table.started += shift;
        state.has_recorded_clock = start.is_some();
    }

    /// What a rehearsal that has passed has learned.
    pub(crate) fn lessons(&self) -> Result<Lessons, Error> {
        learning::lessons(self.run())
    }

    /// The faults of the run's calls, even once it has ended.
    pub(crate) fn faults(&self) -> Result<(), Error> {
        self.run().state().ledger.verdict()
    }

    /// Whether a shared set-up has had all of its answers from another process.
    pub(crate) fn was_answered_before(&self) -> bool {
        self.run().state().earlier_answers.were_enough()
    }

    /// A shared set-up's recording, until it is saved.
    pub(crate) fn unsaved(&self) -> Option<Cassette> {
        self.run().state().unsaved.clone()
    }
}

impl BrokerBuilder {
    /// A broker that replays the trial's cassette, and learns.
    pub(crate) fn build_for(self, trial: Trial) -> Result<Broker, Error> {
        let broker = self.replaying(trial.cassette).mode(Mode::Replay).build()?;
        learning::begin(broker.run(), trial.recorded, trial.learns_only_times);
        Ok(broker)
    }
}
