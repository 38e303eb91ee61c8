//! How statements and their results are written in a cassette, and read back.

mod columns;
mod load;
mod parameters;
mod store;
mod time;
mod value;
mod vocabulary;

pub(super) use load::{
    Layouts, flaws, load_answer, load_description, load_greeting, tolerance_for,
};
pub(super) use parameters::Parameters;
pub(super) use store::{store_answer, store_description, store_greeting};
pub(super) use vocabulary::GREETING;
