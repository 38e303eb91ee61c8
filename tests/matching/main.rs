//! Which recorded entry answers a call, and which changes make it a miss.

#[path = "../support/mod.rs"]
mod support;

mod index;
mod key;
mod mutations;
