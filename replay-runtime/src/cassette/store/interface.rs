//! The trait of the places where a cassette can be kept.

use std::fs::File;

use crate::cassette::model::Cassette;
use crate::exchange::Error;

/// Where one cassette is kept.
///
/// [`Cassette::to_bytes`] is the only way to a cassette's file, and it refuses one that holds a
/// secret.
pub trait CassetteStore: Send + Sync + 'static {
    /// The cassette, or `None` if there is none yet.
    fn load(&self) -> Result<Option<Cassette>, Error>;

    /// Replaces the cassette. If that fails, the old one must still be there.
    fn save(&self, cassette: &Cassette) -> Result<(), Error>;

    /// What reports call this store.
    fn location(&self) -> String;

    /// Like `load`, but a large response may be left for replay to read. Not part of the API.
    #[doc(hidden)]
    fn load_lazily(&self) -> Result<Option<Cassette>, Error> {
        self.load()
    }

    /// A file whose lock keeps other processes from updating the cassette. Not part of the API.
    #[doc(hidden)]
    fn lock_for_update(&self) -> Option<File> {
        None
    }
}
