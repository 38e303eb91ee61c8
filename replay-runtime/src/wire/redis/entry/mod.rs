//! How commands and their replies are written in a cassette, and read back.

pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod round_trip;
pub(crate) mod stored;
