//! A broker's store, and the locks that keep two runs from updating one file at once.
//!
//! Locking is not part of [`CassetteStore`], since a wrapper could then forget to forward it.
//! Instead, each [`FileStore`] that is reached through the store notes its file, and we lock those.

use std::any::Any;
use std::fs::File;
use std::sync::{Mutex, PoisonError};

use super::atomic;
use super::file::{FileStore, stores_reached};
use super::interface::CassetteStore;
use crate::cassette::model::Cassette;
use crate::exchange::Error;

/// The store that a broker was given.
pub(crate) struct Storage {
    store: Box<dyn CassetteStore>,
    /// The store again, if it is a `FileStore` with no wrapper.
    unwrapped: Option<FileStore>,
    reached: Mutex<Vec<FileStore>>,
}

impl Storage {
    pub(crate) fn new(store: impl CassetteStore) -> Self {
        Self {
            unwrapped: (&store as &dyn Any).downcast_ref().cloned(),
            store: Box::new(store),
            reached: Mutex::default(),
        }
    }

    pub(crate) fn location(&self) -> String {
        self.watch(|| self.store.location())
    }

    pub(crate) fn load(&self) -> Result<Option<Cassette>, Error> {
        self.watch(|| self.store.load())
    }

    /// Leaves large responses in their side files, unless a wrapper might look at them.
    pub(crate) fn load_lazily(&self) -> Result<Option<Cassette>, Error> {
        match &self.unwrapped {
            Some(file) => self.watch(|| file.load_lazily()),
            None => self.load(),
        }
    }

    pub(crate) fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        self.store.save(cassette)
    }

    /// Waits until no other run is updating the store's files, and keeps others out until the
    /// result is dropped. `None` if the store has no file that can be locked.
    pub(crate) fn lock_for_update(&self) -> Option<Vec<File>> {
        let reached = self.reached.lock().unwrap_or_else(PoisonError::into_inner);
        let locks = atomic::lock(reached.iter().map(FileStore::real_path));
        (!locks.is_empty()).then_some(locks)
    }

    fn watch<T>(&self, call: impl FnOnce() -> T) -> T {
        let (output, stores) = stores_reached(call);
        let mut reached = self.reached.lock().unwrap_or_else(PoisonError::into_inner);
        reached.extend(stores);
        output
    }
}
