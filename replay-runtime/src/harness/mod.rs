//! What surrounds a broker: the environment, which broker a call belongs to, and a test's way to
//! its verdict.

mod announce;
mod binding;
mod claims;
mod current;
mod discover;
mod enclosing_test;
pub(crate) mod environment;
mod file_name;
mod live_function;
mod markers;
mod renamed;
mod shared;
mod sweep;
mod test;

pub(crate) use announce::panic_message;
#[cfg(feature = "intercept")]
pub(crate) use announce::{announce, divert_announcements};
pub(crate) use binding::{Binding, Destination, no_broker};
pub use current::{Bound, Entered, InCassette, bind, own_runtime};
pub use environment::{cassette_dir, secret};
pub use file_name::cassette_file;
pub(crate) use live_function::LiveFunction;
pub use markers::Marker;
pub use shared::{shared, shared_async};
pub use sweep::{LOG_VARIABLE, PLAN_VARIABLE};
pub use test::Test;
pub(crate) use test::Verdict;
