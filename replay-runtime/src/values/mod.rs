//! The two-way substitution of values that change between runs.
//!
//! A cassette holds a [`Placeholder`] where a run had a random port, a new UUID or the time. A run
//! keeps one table, [`ValueTable`], of what each placeholder stands for today. Requests pass
//! through it one way and responses the other.
//!
//! A value that the table does not know is [`Fresh`], and gets a provisional placeholder. Replay
//! lets it take the place of any placeholder that is still free ([`Unifier`]), so it does not
//! matter which task ran first. From then on the two are bound, and another value is a miss.

pub(crate) mod echoes;
pub(crate) mod generated;
pub(crate) mod origins;
pub(crate) mod placeholder;
pub(crate) mod responses;
mod sites;
mod table;
pub(crate) mod time;
mod unifier;
pub(crate) mod uuid;
mod words;

pub(crate) use self::placeholder::{Kind, Placeholder};
pub(crate) use self::table::{Fresh, ValueTable};
pub(crate) use self::unifier::Unifier;
