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
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// assert_eq!(store.load()?.unwrap().entries().len(), 1);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    fn load(&self) -> Result<Option<Cassette>, Error>;

    /// Replaces the cassette. If that fails, the old one must still be there.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let (cassette, _) = Cassette::from_exchanges([(Request::new("http", "GET", "https://shop.test/tea"), Response::new().with_status(200).with_chunk(r#"{"price":250}"#))], &Settings::default())?;
    /// let store = MemoryStore::new();
    /// store.save(&cassette)?;
    /// assert_eq!(store.load()?, Some(cassette));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    fn save(&self, cassette: &Cassette) -> Result<(), Error>;

    /// What reports call this store.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert_eq!(MemoryStore::new().location(), "(in memory)");
    /// ```
    fn location(&self) -> String;
}
