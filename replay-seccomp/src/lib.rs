//! The system call filter and the hooks behind `replay-runtime`'s `intercept`, and its clock. Use
//! that crate instead: this one changes with it, and exists so that the others can forbid `unsafe`.
//!
//! On Linux, `Filter::install` makes the calling thread, and every thread and process that it
//! starts later, stop at each system call that names a network address. Another thread takes each
//! `Notification` and answers it. Where there is no filter, [`hooks`] see the process's own calls.
//!
//! This keeps honest code off the network. It is no sandbox: a program that rewrites an address
//! while its call is stopped gets past it.

#![cfg(unix)]

mod address;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub mod clock;
#[cfg(target_os = "linux")]
mod filter;
pub mod hooks;
mod lookup;
#[cfg(target_os = "linux")]
mod variables;

pub use address::Address;
#[cfg(target_os = "linux")]
pub use filter::{Call, Filter, Notification};
pub use lookup::{LookupError, look_up};
#[cfg(target_os = "linux")]
pub use variables::take_variables;
