//! The process in which a test runs again.

use std::io::{self, Write};
use std::time::Duration;
use std::{process, thread};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::job::{Ending, Job};
use super::output::{BEGIN, RESULT};
use crate::broker::rehearsal::{Failure, Lessons};
use crate::broker::{Broker, BrokerBuilder};
use crate::exchange::Error;
use crate::harness::announce::panic_message;
use crate::harness::shared;
use crate::harness::test::{Test, Verdict};
use crate::host::{self, durations};

/// Leaves before this process's test runner adds a summary of its own.
pub(super) fn run(
    test: &Test,
    job: Job,
    builder: BrokerBuilder,
    judge: impl FnOnce(&Broker) -> Result<Verdict, Error>,
) -> ! {
    print!("{BEGIN}");
    #[cfg(unix)]
    end_with_parent();
    let ending = match job {
        Job::Replay => replay(test, builder, judge),
        Job::Rehearse(trial, set_ups) => {
            let taken = (trial.recorded.end() - trial.recorded.start()).unsigned_abs();
            give_up_after(durations::REHEARSAL_GRACE + Duration::from_millis(4 * taken));
            shared::keep_unsaved(set_ups);
            let shift = trial.clock_shift;
            builder.build_for(*trial).and_then(|broker| {
                broker.set_clock(shift);
                let verdict = judge(&broker)?;
                rehearsed(test, &broker, verdict)
            })
        }
    };
    exit_with(&ending.unwrap_or_else(failed))
}

fn replay(
    test: &Test,
    builder: BrokerBuilder,
    judge: impl FnOnce(&Broker) -> Result<Verdict, Error>,
) -> Result<Ending, Error> {
    let broker = test.broker(builder)?;
    test.enlist(&broker)?;
    broker.set_clock(0);
    super::parent::offer_rehearsal(test, &broker)?;
    Ok(match judge(&broker)? {
        Verdict::Passed => Ending::Passed(Lessons::default()),
        Verdict::Panicked(payload) => Ending::Panicked(panic_message(&*payload).to_owned()),
        Verdict::Failed(report) => Ending::Failed(Failure::Calls(report)),
    })
}

fn rehearsed(test: &Test, broker: &Broker, verdict: Verdict) -> Result<Ending, Error> {
    broker.faults()?;
    Ok(match verdict {
        verdict if test.is_passed_by(&verdict) => Ending::Passed(broker.lessons()?),
        Verdict::Failed(report) if report != Test::RETURNED_FAILURE => {
            Ending::Failed(Failure::Calls(report))
        }
        _ => Ending::Failed(Failure::Test(String::new())),
    })
}

fn failed(error: Error) -> Ending {
    Ending::Failed(Failure::Calls(error.to_string()))
}

/// A test runner that stops a test knows nothing of this process.
#[cfg(unix)]
fn end_with_parent() {
    use std::os::unix::process::parent_id;
    let parent = parent_id();
    thread::spawn(move || {
        while parent_id() == parent {
            host::pause(durations::PARENT_CHECK);
        }
        process::exit(1)
    });
}

/// A test may wait for a time of day that the moved clock has put out of reach.
fn give_up_after(limit: Duration) {
    thread::spawn(move || {
        host::pause(limit);
        let report = format!("it had not ended after {} s", limit.as_secs());
        exit_with(&Ending::Failed(Failure::Test(report)))
    });
}

fn exit_with(ending: &Ending) -> ! {
    let message = ending.to_bytes().or_else(|error| failed(error).to_bytes());
    let line = format!(
        "\n{RESULT}{}\n",
        STANDARD.encode(message.unwrap_or_default())
    );
    // Both streams may go into one pipe, and no other thread may write in between.
    let (mut output, _errors) = (io::stdout().lock(), io::stderr().lock());
    let _ = output.write_all(line.as_bytes());
    process::exit(0)
}
