//! How commands and their replies are written in a cassette, and read back.

pub(super) mod reply;
pub(super) mod request;
pub(super) mod round_trip;
mod stored;
