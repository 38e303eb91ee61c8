//! One module a subcommand: its arguments, its help and what it does.

pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod diff;
pub(crate) mod exec;
pub(crate) mod export;
pub(crate) mod faults;
pub(crate) mod import;
pub(crate) mod list;
pub(crate) mod prune;
pub(crate) mod review;
pub(crate) mod scrub;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod trust;
