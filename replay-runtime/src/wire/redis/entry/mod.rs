//! How commands and their replies are written in a cassette, and read back.

mod members;
pub(super) mod reply;
pub(super) mod request;
pub(super) mod round_trip;
mod stored;

pub(super) use stored::Form;
