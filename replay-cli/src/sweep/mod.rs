//! Failing each recorded call in turn.
//!
//! The test's own broker fails the call that a variable names, and logs what then happens. All
//! else is done here:
//!
//! | Part | Job |
//! |---|---|
//! | `selection`, `launch`, `suite` | Build the tests, and find those that have a cassette |
//! | `choice` | Which calls are worth failing |
//! | `baseline`, `schedule` | The runs, and making them in parallel |
//! | `run`, `log` | One process, and what it tells |
//! | `judge`, `own_code` | From a run's log to its findings |
//! | `results`, `summary` | The findings, and their text |

mod baseline;
mod choice;
mod judge;
mod launch;
mod log;
mod own_code;
mod results;
mod run;
mod schedule;
mod selection;
mod suite;
pub(crate) mod summary;

pub(crate) use launch::describe;
pub(crate) use schedule::Sweep;
pub(crate) use selection::Selection;
pub(crate) use suite::Suite;
