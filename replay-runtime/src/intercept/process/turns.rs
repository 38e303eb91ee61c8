//! One live test at a time.
//!
//! Tests that share a service often take turns on a `static` lock, which excludes nobody once each
//! has a process. So they also take turns on a lock of one file, which their parent gives them all.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use tempfile::NamedTempFile;

use crate::host::lock;

/// The file of all of this process's children. It is removed when the last of them has ended.
pub(super) struct Turns {
    _file: Arc<NamedTempFile>,
}

impl Turns {
    /// Gives the file another name, by which one child knows it.
    pub(super) fn link_at(path: &Path) -> io::Result<Self> {
        static SHARED: Mutex<Weak<NamedTempFile>> = Mutex::new(Weak::new());

        let mut shared = lock(&SHARED);
        let file = match shared.upgrade() {
            Some(file) => file,
            None => Arc::new(NamedTempFile::with_prefix("cassette-turns-")?),
        };
        *shared = Arc::downgrade(&file);
        fs::hard_link(file.path(), path)?;
        Ok(Self { _file: file })
    }
}

/// A child's turn. It also ends with the process, however that ends.
pub(super) struct Turn(File);

impl Turn {
    pub(super) fn wait_at(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        file.lock()?;
        Ok(Self(file))
    }
}

impl Drop for Turn {
    /// Closing is not enough: a process that the test has forked may have the file open too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
