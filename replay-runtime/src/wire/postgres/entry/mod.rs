//! How statements and their results are written in a cassette, and read back.

mod columns;
mod copy;
mod diagnostic;
mod load;
mod parameters;
mod row;
mod store;
mod vocabulary;

pub(super) use columns::types_text;
pub(super) use copy::CopyLayout;
pub(super) use load::{Formats, Loader};
pub(super) use parameters::Parameters;
pub(super) use store::{Recorder, notification_chunk};
pub(super) use vocabulary::TRANSACTION;
