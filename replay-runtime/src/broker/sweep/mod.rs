//! Failing one call of a replay, for `cargo cassette faults`.
//!
//! Until the planned call comes, the run is an ordinary replay. After it, the code takes paths that
//! were never recorded. So nothing waits for its turn any more, a call that is made again gets its
//! answer again, and a new one is refused and is no miss. Each call is logged, and the command line
//! judges the log.

mod decide;
pub(crate) mod event;
mod handle;
mod injector;
mod likeness;
#[cfg(all(feature = "intercept", unix))]
mod own_server;
mod plan;

pub(super) use self::decide::{Decision, SweptCall};
pub(crate) use self::injector::Orders;
pub(super) use self::injector::{Injector, TurnId};
pub use self::plan::InjectionPlan;
