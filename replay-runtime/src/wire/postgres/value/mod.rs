//! Values as JSON that a person can read, and back.
//!
//! A value has the same JSON in the text format and the binary one, wherever its type allows. One
//! that would not come back as the same bytes is `{"base64": …}`.

mod array;
mod codec;
mod numeric;
mod record;
mod scalar;
mod time;

pub(super) use array::BinaryArray;
pub(super) use codec::Codec;
pub(super) use record::Record;
