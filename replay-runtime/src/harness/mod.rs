//! What surrounds a broker: the environment, which broker a call belongs to, and a test's way to
//! its verdict.

mod announce;
mod binding;
mod claims;
mod current;
mod discover;
pub(crate) mod environment;
mod file_name;
mod markers;
pub(crate) mod rerun;
pub(crate) mod review;
mod shared;
mod sweep;
mod test;

pub(crate) use announce::panic_message;
#[cfg(feature = "intercept")]
pub(crate) use announce::{announce, divert_announcements};
pub(crate) use binding::{Binding, Destination, no_broker};
pub(crate) use current::LiveFunction;
#[cfg(all(feature = "intercept", feature = "reqwest"))]
pub(crate) use current::has_had_inner_run;
pub use current::{Bound, Entered, InCassette, bind, own_runtime};
#[cfg(feature = "intercept")]
pub(crate) use current::{InnerRun, innermost};
pub use environment::{cassette_dir, secret};
pub use file_name::cassette_file;
pub use markers::Marker;
#[cfg(feature = "intercept")]
pub(crate) use shared::is_inside_test;
pub use shared::{shared, shared_async};
pub use sweep::{LOG_VARIABLE, OWN_SERVERS_VARIABLE, PATIENCE_VARIABLE, PLAN_VARIABLE};
pub use test::Test;
pub(crate) use test::Verdict;
