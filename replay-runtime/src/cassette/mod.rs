//! Cassettes: what they hold, how they are written, and where they are kept.

mod atomic;
mod changes;
mod edited;
mod entry;
mod exchange;
pub(crate) mod expiry;
mod file;
mod format;
mod generated;
mod memory;
mod model;
mod pairing;
mod placement;
mod races;
mod recording;
mod renew;
mod scan;
mod side_file;
mod side_folder;
mod store;
mod tools;
mod turns;

pub use self::changes::Change;
pub use self::entry::Entry;
pub(crate) use self::entry::StoredRequest;
pub(crate) use self::exchange::Exchange;
pub use self::file::FileStore;
pub use self::memory::MemoryStore;
pub use self::model::Cassette;
pub(crate) use self::placement::{AnswerPart, Mark, Usage, overlaps, previous_turns};
pub(crate) use self::recording::Recording;
pub(crate) use self::renew::renew;
pub use self::side_folder::remove_side_files;
pub(crate) use self::side_folder::side_folder;
pub use self::store::CassetteStore;
