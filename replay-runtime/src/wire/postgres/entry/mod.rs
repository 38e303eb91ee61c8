//! How statements and their results are written in a cassette, and read back.

mod columns;
mod copy;
mod diagnostic;
mod flaws;
mod load;
mod parameters;
mod quoted;
mod row;
mod store;
mod vocabulary;

pub(super) use columns::{Column, columns_text, parse_columns, types_text};
pub(super) use copy::CopyLayout;
pub(super) use flaws::{flaws, tolerance_for};
pub(super) use load::{Formats, Layouts, Loader};
pub(super) use parameters::Parameters;
pub(super) use quoted::{Quotable, shows_row};
pub(super) use row::Tolerance;
pub(super) use store::{Recorder, notification_chunk};
pub(super) use vocabulary::TRANSACTION;
