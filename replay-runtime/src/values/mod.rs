//! All that differs between a cassette and a run.
//!
//! A cassette holds a [placeholder] where a run had a random port, a new UUID, the time or a secret.
//! A run keeps one [`ValueTable`] of what each stands for today. Requests pass through it one way,
//! and responses the other.
//!
//! A value that the table does not know is [`Fresh`], and gets a provisional placeholder. Replay
//! lets it take the place of any placeholder that is still free ([`Unifier`]), so it does not
//! matter which task ran first. From then on the two are bound, and another value is a miss.
//!
//! A field has one owner. Origins are named first, then secrets are replaced, and only what still
//! holds no placeholder ([`placeholder::is_data`]) can be a made-up value or an id.

pub(crate) mod echoes;
pub(crate) mod fields;
pub(crate) mod generated;
pub(crate) mod issued;
pub(crate) mod labels;
pub(crate) mod learned;
pub(crate) mod origins;
pub(crate) mod placeholder;
pub(crate) mod responses;
mod restore;
mod table;
pub(crate) mod template;
pub(crate) mod time;
mod unifier;
pub(crate) mod uuid;
mod words;

pub(crate) use self::placeholder::{Kind, Placeholder};
pub(crate) use self::table::{Fresh, Secrets, ValueTable};
pub(crate) use self::unifier::Unifier;
