//! Keeping the counts of a child that was built with `-C instrument-coverage`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::{env, path};

use tempfile::{NamedTempFile, TempPath};

const VARIABLE: &str = "LLVM_PROFILE_FILE";

/// A child's own profile. When this is dropped it is added to the user's, which may hold many.
pub(super) struct Profile {
    own: TempPath,
    users: PathBuf,
}

impl Profile {
    /// Processes that write to one file at once would damage it. With `%p` in its name each has its
    /// own, and with `%m` they merge their counts.
    pub(super) fn give_to(command: &mut Command) -> io::Result<Option<Self>> {
        let name = env::var(VARIABLE).unwrap_or_default();
        if name.is_empty() || name.contains('%') {
            return Ok(None);
        }
        let own = NamedTempFile::with_prefix("cassette-profile-")?.into_temp_path();
        command.env(VARIABLE, &own);
        let users = path::absolute(name)?;
        Ok(Some(Self { own, users }))
    }

    fn append(&self) -> io::Result<()> {
        let counts = fs::read(&self.own)?;
        if counts.is_empty() {
            return Ok(());
        }
        let mut file = File::options()
            .create(true)
            .append(true)
            .open(&self.users)?;
        file.lock()?;
        file.write_all(&counts)
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        if let Err(error) = self.append() {
            eprintln!("cassette: can't add to the file in {VARIABLE}: {error}");
        }
    }
}
