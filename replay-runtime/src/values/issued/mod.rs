//! Issued values: those that first appear in a response, and are then sent, such as an item's id.
//!
//! A cassette stores them as they came, and each run gets others. [`Issued`] follows the calls of
//! one run beside their answers in another, and translates from the one to the other:
//!
//! - `verify` translates recorded requests, so that the service gets today's ids;
//! - a comparison translates the new run, so that only real changes are left ([`Renaming`]).

mod align;
mod field;
mod fields;
mod groups;
mod names;
mod progress;
mod renaming;
mod sources;
mod swaps;

pub(crate) use self::groups::RecordedCall;
pub(crate) use self::progress::{State, with_ids_of};
pub(crate) use self::renaming::{Renaming, changed_words, words_in};
pub(crate) use self::sources::{ChangedValue, Issued, Obstacle, Translation};
pub(crate) use self::swaps::Swaps;
