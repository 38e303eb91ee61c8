//! From the calls of a run to the entries of a cassette.

pub(crate) mod exchange;
pub(crate) mod generated;
pub(crate) mod recording;
pub(crate) mod scan;
mod session_names;
