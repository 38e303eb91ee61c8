//! From a request to its key.

pub(crate) mod bytes;
pub(crate) mod codings;
pub(crate) mod normal_fields;
pub(crate) mod normalize;
pub(crate) mod prepare;
pub(crate) mod prepared;
pub(crate) mod rules;
pub(crate) mod upload;
