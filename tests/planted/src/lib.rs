//! A flaw of each kind that `cargo cassette faults` knows, each beside its corrected twin.
//!
//! All tests pass. `findings.txt` lists what a sweep must find, and it must find nothing else.

pub mod bank;
pub mod counter;
pub mod retry;
pub mod shop;
pub mod ticker;

#[cfg(test)]
mod adapters;
#[cfg(all(test, target_os = "linux"))]
mod own_servers;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
