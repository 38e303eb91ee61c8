//! Making recorded calls again, and comparing their answers.

pub(crate) mod drift;
