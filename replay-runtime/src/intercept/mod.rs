//! The setting `intercept`: recording what a test connects to, with no adapter in its code.
//!
//! | Part | Job |
//! |---|---|
//! | `process` | Gives each test a process of its own |
//! | `filter`, `hooks` | The two back ends, which catch the test's network calls |
//! | `network` | Leads each connection to our listener, and answers DNS |
//! | `rules`, `scopes` | Which connections are served, and for which cassette |
//! | `session` | Starts a back end and, without the filter, a proxy |
//! | `traffic` | Gives each connection to the adapter for its protocol, or blocks it |

mod blocked;
mod endpoint;
mod failure;
#[cfg(target_os = "linux")]
mod filter;
#[cfg(unix)]
mod hooks;
mod hosts;
#[cfg(unix)]
mod network;
mod owner;
mod process;
mod program;
mod roots;
mod rules;
mod scopes;
mod session;
#[cfg(target_os = "linux")]
mod table;
mod traffic;
mod tree;
mod variables;

pub(crate) use process::run_test;
pub use program::{intercepts, run_program};
