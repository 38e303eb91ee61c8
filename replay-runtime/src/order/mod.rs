//! Keeps the order between calls that overlapped, and none of their durations.
//!
//! Replay is instant, so without this a race or a background task would take another path. An
//! answer waits until the calls that had begun before it arrived have begun again, and the answers
//! that came before it have been given.
//!
//! Calls that did not overlap must keep their order where one could change what the other does:
//! see [`Constraints`].
//!
//! Nothing here reads a clock, sleeps or knows a runtime. Events and the time go into a
//! [`Scheduler`], and releases and deadlines come out. `host::pacer` drives it.

mod constraints;
mod fan_out;
mod log;
pub(crate) mod placement;
mod schedule;
mod scheduler;
mod spacing;
#[cfg(test)]
mod tests;
mod timeline;
mod waiting;

pub(crate) use self::constraints::{Access, Constraints, Effect};
pub(crate) use self::fan_out::{Sample, fanned_out};
pub(crate) use self::log::{EventLog, StoredCall};
pub(crate) use self::schedule::Schedule;
pub(crate) use self::scheduler::{GivenUp, Scheduler, Wanted};
pub(crate) use self::waiting::{CallId, Lane, Next, Task, Time, Timer};
