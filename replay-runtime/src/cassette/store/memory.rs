//! A cassette in memory.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::interface::CassetteStore;
use crate::cassette::format;
use crate::cassette::model::Cassette;
use crate::exchange::Error;

/// A cassette's file, held in memory. Clones share it.
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode, call};
///
/// let store = MemoryStore::new();
/// for (mode, real_price) in [(Mode::Record, 250), (Mode::Replay, 0)] {
///     let broker = Broker::builder(store.clone()).mode(mode).build()?;
///     let _entered = broker.enter();
///     assert_eq!(call("price", "tea", || real_price), 250);
///     broker.finish()?;
/// }
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Option<Bytes>>>);

impl MemoryStore {
    /// A store with no cassette yet.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// assert!(MemoryStore::new().load()?.is_none());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// A store that holds this file.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// assert!(store.load()?.is_some());
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        Self(Arc::new(Mutex::new(Some(bytes.into()))))
    }

    /// The file, if there is one.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// let file = store.bytes().unwrap();
    /// assert_eq!(Cassette::from_bytes(file)?.entries().len(), 1);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn bytes(&self) -> Option<Bytes> {
        self.file().clone()
    }

    fn file(&self) -> MutexGuard<'_, Option<Bytes>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CassetteStore for MemoryStore {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        self.bytes()
            .map(|bytes| format::read(&bytes, &self.location()))
            .transpose()
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        let bytes = cassette.to_bytes()?.into();
        *self.file() = Some(bytes);
        Ok(())
    }

    fn location(&self) -> String {
        "(in memory)".into()
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore")
            .field("len", &self.bytes().map(|bytes| bytes.len()))
            .finish()
    }
}
