//! The user's project: its packages, its cassettes and settings, and the tests that own them.

pub(crate) mod files;
pub(crate) mod flags;
pub(crate) mod owners;
pub(crate) mod paths;
pub(crate) mod workspace;
