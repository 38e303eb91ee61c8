//! The setting `intercept`: recording what a test connects to, with no adapter in its code.
//!
//! | Part | Job |
//! |---|---|
//! | `process` | Gives each test a process of its own |
//! | `filter` | On Linux, leads every connection to our listener, and answers DNS |
//! | `session` | Starts the filter or, without one, a proxy |
//! | `traffic` | Gives each connection to the adapter for its protocol, or blocks it |

mod blocked;
mod endpoint;
#[cfg_attr(not(target_os = "linux"), path = "no_filter.rs")]
mod filter;
mod process;
mod program;
mod rules;
mod session;
mod traffic;
mod tree;
mod variables;

pub(crate) use process::run_test;
pub use program::{intercepts, run_program};
