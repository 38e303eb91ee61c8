//! The order between calls that overlapped.

pub(crate) mod placement;
