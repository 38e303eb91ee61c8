//! What SQL protocols share.

pub(crate) mod starvation;
