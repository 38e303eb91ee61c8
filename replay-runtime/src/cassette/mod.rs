//! Cassettes: what they hold, how they are written, and where they are kept.

pub(crate) mod compare;
mod entry;
pub(crate) mod expiry;
mod format;
pub(crate) mod migrate;
mod model;
pub(crate) mod order;
pub(crate) mod record;
pub(crate) mod set_up;
pub(crate) mod store;
mod tools;

pub use self::compare::changes::Change;
pub(crate) use self::compare::renew::renew;
pub(crate) use self::compare::renumber::stored_placeholders;
pub use self::entry::Entry;
pub(crate) use self::entry::StoredRequest;
pub(crate) use self::migrate::{Format, OlderKeys};
pub use self::model::Cassette;
pub(crate) use self::model::{Server, Surroundings};
pub(crate) use self::record::exchange::Exchange;
pub(crate) use self::record::recording::Recording;
pub use self::store::file::FileStore;
pub use self::store::interface::CassetteStore;
pub use self::store::leftovers::{leftovers, remove_leftover};
pub use self::store::memory::MemoryStore;
pub use self::store::set_up_folder::{is_set_up_file, prune_set_up_file};
pub use self::store::side_folder::remove_side_files;
pub(crate) use self::store::side_folder::side_folder;
pub(crate) use self::store::storage::Storage;
pub(crate) use crate::order::placement::{AnswerPart, Usage, overlaps, previous_turns};
