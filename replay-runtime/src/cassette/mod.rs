//! Cassettes: what they hold, how they are written, and where they are kept.

mod cassette;
mod changes;
mod entry;
mod file;
mod format;
mod memory;
mod recording;
mod renew;

pub use cassette::Cassette;
pub use changes::Change;
pub use entry::Entry;
pub(crate) use entry::Stored;
pub use file::FileStore;
pub use memory::MemoryStore;
pub(crate) use recording::{Exchange, Recording};

use crate::exchange::Error;

/// Where one cassette is kept.
///
/// [`Cassette::to_bytes`] is the only way to a cassette's file, and it refuses one that holds a secret.
pub trait CassetteStore: Send + Sync + 'static {
    /// The cassette, or `None` if there is none yet.
    fn load(&self) -> Result<Option<Cassette>, Error>;

    /// Replaces the cassette. If that fails, the old one must still be there.
    fn save(&self, cassette: &Cassette) -> Result<(), Error>;

    /// What reports call this store.
    fn location(&self) -> String;
}
