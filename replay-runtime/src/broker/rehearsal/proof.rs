//! The runs that a recording must pass before it is saved.

use std::collections::BTreeSet;

use super::draft;
use super::stage::{Failure, Stage, Trial};
use crate::cassette::{Cassette, Entry, Recording, renew};
use crate::exchange::Error;
use crate::host::{self, durations};
use crate::report::rehearsal::{Cause, refusal};
use crate::values::learned::{Shape, Span};
use crate::values::{Kind, Placeholder, time};

/// How often the proofs may start again, because one of them has learned something.
const MOST_ROUNDS: usize = 6;

/// The rehearsal of one recording.
pub(crate) struct Rehearsal<'a, 'p> {
    stage: &'a dyn Stage,
    recording: &'a mut Recording<'p>,
    recorded: Span,
    pub(crate) moves_clock: bool,
}

/// The conditions of one trial.
#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    /// A second after the recording, so that every reading of the clock is another.
    Soon,
    Today,
    /// As CI will run it: without secrets and, unless the cassette has its own clock, much later.
    NextYear,
}

/// Why a cassette is not saved.
enum Refusal {
    /// With the report of the run that failed.
    Failed(Cause, String),
    Error(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl<'a, 'p> Rehearsal<'a, 'p> {
    pub(crate) fn new(stage: &'a dyn Stage, recording: &'a mut Recording<'p>) -> Self {
        Self {
            // A call that passes through meets a real server, which has the real time.
            moves_clock: stage.moves_clock() && recording.policy.settings.pass_through.is_empty(),
            recorded: recording.matcher.table.span(),
            stage,
            recording,
        }
    }

    /// The cassette to store for `draft`, which has not been scanned. It may be `old`.
    pub(crate) fn run(
        &mut self,
        draft: Cassette,
        old: &Cassette,
        asked: &[String],
    ) -> Result<Cassette, Error> {
        self.try_run(draft, old, asked)
            .map_err(|refused| match refused {
                Refusal::Error(error) => error,
                Refusal::Failed(cause, report) => refusal(
                    &cause,
                    &self.recording.matcher.registry.mask(report.as_bytes()),
                ),
            })
    }

    /// Gives `draft` the variables and the holes that are known without a trial. `asked` are the
    /// variables that the test gets from `secret`.
    pub(crate) fn prepare(
        &self,
        draft: &mut Cassette,
        old: &Cassette,
        asked: &[String],
    ) -> Result<(), Error> {
        self.name_variables(draft, asked);
        let policy = self.recording.policy;
        if policy.settings.sealed == Some(true) {
            return Ok(());
        }
        let run = (&self.recording.matcher.table, &self.recorded);
        draft::add_known_holes(draft, old, run, policy)
    }
    fn try_run(
        &mut self,
        mut new: Cassette,
        old: &Cassette,
        asked: &[String],
    ) -> Result<Cassette, Refusal> {
        self.prepare(&mut new, old, asked)?;
        if self.recording.policy.settings.sealed != Some(true)
            && let Err(refusal) = self.learn(&mut new)
        {
            // A secret that can't be stored is the graver matter, and may be the cause.
            self.recording.approve(new)?;
            return Err(refusal);
        }
        new.sort_repeatables();
        let mut new = self.recording.approve(new)?;
        // The old entries go with the old clock.
        let mut as_old = new.clone();
        as_old
            .surroundings
            .clock
            .clone_from(&old.surroundings.clock);
        self.recording.is_proved = true;
        let mut renewed = renew(self.recording, old, as_old);
        if renewed != *old {
            renewed
                .surroundings
                .clock
                .clone_from(&new.surroundings.clock);
        }
        if renewed != new {
            let mut proved = renewed.clone();
            if matches!(self.round(&mut proved), Ok(true)) && proved == renewed {
                return Ok(renewed);
            }
            // Only the clock was missing, which the old cassette never needed.
            if renewed != *old
                && proved.entries == renewed.entries
                && proved.surroundings.clock.is_some()
            {
                new.surroundings = proved.surroundings;
            }
        }
        self.prove(new)
    }

    fn name_variables(&self, cassette: &mut Cassette, asked: &[String]) {
        let brought = self.recording.matcher.registry.brought();
        let secrets: Vec<_> = brought.map(|(_, value)| value).collect();
        let requests = cassette.entries.iter().filter_map(Entry::request);
        let protocols: BTreeSet<_> = requests.map(|own| &own.protocol[..]).collect();
        let mut variables = self.stage.variables(&secrets, &Vec::from_iter(protocols));
        // A stand-in server takes the placeholder of `secret` for a URL, and a driver does not.
        let is_intercepted = self.recording.policy.settings.intercept == Some(true);
        variables.retain(|name, value| {
            !asked.contains(name) || (is_intercepted && value.contains("://"))
        });
        cassette.surroundings.variables.extend(variables);
    }

    /// The first trial, in which nearly all is learned.
    fn learn(&mut self, cassette: &mut Cassette) -> Result<(), Refusal> {
        if !self.moves_clock && cassette.entries.iter().any(sends_whole_seconds) {
            host::pause(durations::REHEARSAL_DELAY);
        }
        let refusal = match self.trial(cassette, When::Soon) {
            Err(refusal @ Refusal::Failed(..)) if self.moves_clock => refusal,
            result => return result.map(drop),
        };
        // An answer may have gone stale while the test was recorded. Chance is ruled out as the
        // cause only if today's clock fails again.
        let mut with_clock = cassette.clone();
        with_clock.surroundings.clock = Some(self.recorded.clone());
        if self.trial(&mut with_clock, When::Soon).is_err()
            || self.trial(cassette, When::Soon).is_ok()
        {
            return Err(refusal);
        }
        *cassette = with_clock;
        Ok(())
    }

    fn prove(&mut self, mut cassette: Cassette) -> Result<Cassette, Refusal> {
        for _ in 0..MOST_ROUNDS {
            let is_proved = self.round(&mut cassette)?;
            if !cassette.is_scanned() {
                cassette = self.recording.approve(cassette)?;
            }
            if is_proved {
                return Ok(cassette);
            }
        }
        Err(Refusal::Failed(Cause::Unsettled, String::new()))
    }

    /// Whether both proofs pass with the cassette as it is. If not, it has been changed.
    fn round(&mut self, cassette: &mut Cassette) -> Result<bool, Refusal> {
        let may_store_clock = self.moves_clock && cassette.surroundings.clock.is_none();
        match self.trial(cassette, When::NextYear) {
            Ok(is_proved) => Ok(is_proved && self.trial(cassette, When::Today)?),
            Err(Refusal::Failed(..)) if may_store_clock => {
                cassette.surroundings.clock = Some(self.recorded.clone());
                let before = cassette.entries.clone();
                let is_proved = self.round(cassette)?;
                // What was learned now may be all that was missing.
                if cassette.entries != before {
                    cassette.surroundings.clock = None;
                    return Ok(false);
                }
                Ok(is_proved)
            }
            Err(Refusal::Failed(cause, report)) => {
                let names = Vec::from_iter(cassette.surroundings.variables.keys().cloned());
                let needs_them = !names.is_empty() && self.trial(cassette, When::Today).is_ok();
                let cause = if needs_them {
                    Cause::Variables(names)
                } else {
                    cause
                };
                Err(Refusal::Failed(cause, report))
            }
            Err(error) => Err(error),
        }
    }

    /// Whether the test passes with nothing learned. What is learned goes into the cassette.
    fn trial(&mut self, cassette: &mut Cassette, when: When) -> Result<bool, Refusal> {
        let is_later = when == When::NextYear && cassette.surroundings.clock.is_none();
        let shift = match when {
            When::Soon => durations::REHEARSAL_DELAY,
            When::NextYear if is_later => durations::NEXT_YEAR,
            _ => std::time::Duration::ZERO,
        };
        let trial = Trial {
            cassette: cassette.clone(),
            recorded: self.recorded.clone(),
            clock_shift: if self.moves_clock {
                shift.as_millis() as i64
            } else {
                0
            },
            learns_only_times: is_later && self.moves_clock,
            is_without_secrets: when == When::NextYear,
        };
        let lessons = self
            .stage
            .perform(&trial)?
            .map_err(|failure| match failure {
                Failure::Calls(report) => Refusal::Failed(Cause::OtherCalls, report),
                Failure::Test(report) => Refusal::Failed(Cause::FailingTest, report),
            })?;
        let is_proved = lessons.cassette.is_none();
        if let Some(learned) = lessons.cassette {
            *cassette = *learned;
        }
        if when == When::Soon {
            self.shape_secrets(cassette, &lessons.secrets);
        }
        Ok(is_proved)
    }

    /// A secret that is made anew in each run keeps its shape: a hash must stay a hash.
    fn shape_secrets(&self, cassette: &mut Cassette, today: &[(usize, Vec<u8>)]) {
        let recorded = self.recording.matcher.registry.brought();
        let recorded: std::collections::BTreeMap<_, _> = recorded.collect();
        let shapes = cassette
            .entries
            .iter_mut()
            .flat_map(|own| &mut own.learned.shapes);
        for (hole, shape) in shapes.filter(|own| *own.1 == Shape::Secret) {
            let is_own = |own: &&(usize, _)| {
                *hole
                    == Placeholder {
                        kind: Kind::Secret,
                        number: own.0,
                    }
            };
            if let Some((old, (_, new))) = recorded.get(&Some(*hole)).zip(today.iter().find(is_own))
            {
                *shape = Shape::of_secret(old, new);
            }
        }
    }
}

fn sends_whole_seconds(entry: &Entry) -> bool {
    let has_time = |text: &[u8]| !time::find_all(text).is_empty();
    entry.request().is_some_and(|own| {
        let mut headers = own.headers.iter();
        has_time(own.target.as_bytes()) || has_time(&own.body) || headers.any(|own| has_time(own.1))
    })
}
