//! The Linux system call filter behind `replay-runtime`'s `intercept`, and its clock. Use that crate
//! instead: this one changes with it, and exists so that the others can forbid `unsafe`.
//!
//! [`Filter::install`] makes the calling thread, and every thread and process that it starts
//! later, stop at each system call that names a network address. Another thread takes each
//! [`Notification`] and answers it.
//!
//! This keeps honest code off the network. It is no sandbox: a program that rewrites an address
//! while its call is stopped gets past it.

#![cfg(target_os = "linux")]

mod address;
#[cfg(target_pointer_width = "64")]
pub mod clock;
mod filter;
mod memory;
mod message;
mod notification;
mod program;
mod sys;

pub use address::Address;
pub use filter::Filter;
pub use notification::{Call, Notification};
