//! Failing each recorded call in turn.
//!
//! The test's own broker injects the fault that a variable names, and logs what then happens. All
//! else is done here:
//!
//! | Part | Job |
//! |---|---|
//! | `selection`, `suite` | Build the tests, and find those that have a cassette |
//! | `sweep` | Chooses the runs, and makes them in parallel |
//! | `run`, `log` | One process, and what it tells |
//! | `judge`, `own_code` | From a run's log to its findings |
//! | `results`, `summary` | The findings, and their text |

mod judge;
mod log;
mod own_code;
mod results;
mod run;
mod selection;
mod suite;
pub(crate) mod summary;
mod sweep;

pub(crate) use replay_runtime::__cli::InjectionPlan as Plan;
pub(crate) use selection::Selection;
pub(crate) use suite::{Suite, describe_launch};
pub(crate) use sweep::Sweep;
