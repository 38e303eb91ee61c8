//! The idempotency keys of the charges that were begun. After a crash they let a charge be retried,
//! not doubled.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Mutex;

pub struct Journal(Mutex<File>);

impl Journal {
    pub fn new(file: File) -> Self {
        Self(Mutex::new(file))
    }

    /// Returns once the key is on disk.
    pub fn save(&self, key: &str) -> io::Result<()> {
        let mut file = self.0.lock().expect("no writer panics");
        file.seek(SeekFrom::End(0))?;
        writeln!(file, "{key}")?;
        file.sync_data()
    }

    #[cfg(test)]
    pub fn contains(&self, key: &str) -> io::Result<bool> {
        let mut file = self.0.lock().expect("no writer panics");
        file.rewind()?;
        Ok(io::read_to_string(&*file)?.lines().any(|line| line == key))
    }
}
