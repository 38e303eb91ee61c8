//! Running a test again in a process of its own: to rehearse its recording, or to replay it with
//! variables or a clock that the other tests of this process must not have.

mod child;
mod coverage;
mod job;
pub(crate) mod output;
mod parent;
pub(crate) mod program;
pub(crate) mod runner;
pub(crate) mod selection;
mod variables;

use super::test::{Test, Verdict};
use crate::broker::{Broker, BrokerBuilder, Mode};
use crate::exchange::Error;

/// Makes a test's broker, and has `judge` run the test with it, here or in another process.
pub(crate) fn run(
    test: &Test,
    builder: BrokerBuilder,
    judge: impl FnOnce(&Broker) -> Result<Verdict, Error>,
) -> Result<Verdict, Error> {
    if let Some(job) = job::receive(&test.id()) {
        child::run(test, job, builder, judge);
    }
    let broker = test.broker(builder)?;
    if broker.mode() == Mode::Replay && parent::needs_process(broker.surroundings()) {
        return parent::replay(test, broker.surroundings());
    }
    test.enlist(&broker)?;
    parent::offer_rehearsal(test, &broker)?;
    judge(&broker)
}
