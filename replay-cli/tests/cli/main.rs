//! Runs `cargo-cassette` as a user would, in a folder of its own.

mod check_and_scrub;
mod conventions;
mod diff;
#[cfg(unix)]
mod exec;
mod export;
mod faults;
#[cfg(unix)]
mod flags;
mod import_dirty;
mod import_files;
mod import_formats;
mod import_limits;
mod import_losses;
mod import_replays;
mod list_and_show;
mod prune;
#[cfg(unix)]
mod review;
#[cfg(unix)]
mod serve;
mod set_up;
mod side_files;
#[cfg(unix)]
mod sockets;
mod support;
mod transcripts;
#[cfg(unix)]
mod trust;
