//! The trait of the places where a cassette can be kept.

use crate::cassette::model::Cassette;
use crate::exchange::Error;

/// Where one cassette is kept.
///
/// [`Cassette::to_bytes`] is the only way to a cassette's file, and it refuses one that holds a
/// secret.
///
/// A store may wrap a [`FileStore`](crate::FileStore), and needs only these three methods for that.
/// While a broker updates the cassette, it locks the file of each `FileStore` that `load` or
/// `location` has called on the same thread.
///
/// ```
/// use replay_runtime::{Cassette, CassetteStore, Error, ErrorKind};
///
/// /// A cassette that is compiled into the test.
/// struct Embedded(&'static [u8]);
///
/// impl CassetteStore for Embedded {
///     fn load(&self) -> Result<Option<Cassette>, Error> {
///         Cassette::from_bytes(self.0).map(Some)
///     }
///
///     fn save(&self, _: &Cassette) -> Result<(), Error> {
///         Err(Error::new(ErrorKind::Io, "an embedded cassette can't be recorded"))
///     }
///
///     fn location(&self) -> String {
///         "(embedded)".into()
///     }
/// }
/// ```
pub trait CassetteStore: Send + Sync + 'static {
    /// The cassette, or `None` if there is none yet.
    fn load(&self) -> Result<Option<Cassette>, Error>;

    /// Replaces the cassette. If that fails, the old one must still be there.
    fn save(&self, cassette: &Cassette) -> Result<(), Error>;

    /// What reports call this store.
    fn location(&self) -> String;
}
