//! What surrounds a broker: the environment, which broker a call belongs to, and a test's way to its verdict.

mod binding;
mod claims;
mod current;
mod discover;
pub(crate) mod environment;
mod test;

pub(crate) use binding::{Binding, Destination, no_broker};
pub use current::{Bound, Entered, InCassette, bind, own_runtime};
pub use environment::{cassette_dir, secret};
pub use test::Test;
pub(crate) use test::message as panic_message;

/// Writes a line that shows even when the test's output is captured.
pub(crate) fn announce(message: &dyn std::fmt::Display) {
    use std::io::Write;

    let _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
}
