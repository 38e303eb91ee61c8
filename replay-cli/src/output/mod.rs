//! What the commands print.

pub(crate) mod findings;
pub(crate) mod page;
pub(crate) mod progress;
pub(crate) mod readable;
pub(crate) mod summary;
pub(crate) mod terminal;
