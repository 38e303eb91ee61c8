use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::format;
use super::model::Cassette;
use super::store::CassetteStore;
use crate::exchange::{Error, ErrorKind};

/// A cassette in a file. A save is atomic: whatever happens, the old file or the new one is there,
/// whole.
#[derive(Clone, Debug)]
pub struct FileStore {
    path: PathBuf,
    location: String,
    /// Where `cargo cassette prune` learns which files the tests open.
    usage_log: Option<PathBuf>,
}

impl FileStore {
    pub(crate) fn logging_to(usage_log: Option<PathBuf>, path: PathBuf) -> Self {
        Self {
            location: path.display().to_string(),
            path,
            usage_log,
        }
    }

    fn log_usage(&self) -> Result<(), Error> {
        let Some(log) = &self.usage_log else {
            return Ok(());
        };
        let append = || {
            let line = format!("{}\n", std::path::absolute(&self.path)?.display());
            File::options()
                .create(true)
                .append(true)
                .open(log)?
                .write_all(line.as_bytes())
        };
        append().map_err(|error| {
            Error::new(
                ErrorKind::Io,
                format!("can't write CASSETTE_USAGE_LOG, {}: {error}", log.display()),
            )
        })
    }

    /// Names the file from `folder` in reports, if it is inside.
    pub(crate) fn shown_from(self, folder: &Path) -> Self {
        Self {
            location: self
                .path
                .strip_prefix(folder)
                .unwrap_or(&self.path)
                .display()
                .to_string(),
            ..self
        }
    }

    fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let file = File::open(&self.path)?;
        let (length, mut bytes) = (file.metadata()?.len(), Vec::new());
        if length > format::MAX_FILE as u64 {
            return Ok(None);
        }
        bytes.reserve_exact(length as usize + 1);
        file.take(format::MAX_FILE as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// The file that a save replaces, so that a link stays a link.
    fn real_path(&self) -> io::Result<PathBuf> {
        fs::canonicalize(&self.path).or_else(|_| std::path::absolute(&self.path))
    }

    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let path = self.real_path()?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let old = fs::metadata(&path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("something other than a file is there"));
        }
        fs::create_dir_all(folder)?;
        // If the process is killed, git sees neither a file named `.git` nor the folder that holds
        // only that.
        let staging = tempfile::Builder::new()
            .prefix(".saving-")
            .tempdir_in(folder)?;
        let staged = staging.path().join(".git");
        let mut file = File::create(&staged)?;
        file.write_all(bytes)?;
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        file.sync_all()?;
        drop(file);
        fs::rename(staged, path)
    }
}

impl CassetteStore for FileStore {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        self.log_usage()?;
        match self.read() {
            Ok(Some(bytes)) => format::read(&bytes, &self.location).map(Some),
            Ok(None) => Err(format::file_too_large(&self.location)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::new(
                ErrorKind::Io,
                format!("can't read {}: {error}", self.location),
            )),
        }
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        self.log_usage()?;
        self.replace(&cassette.to_bytes()?).map_err(|error| {
            let advice =
                "Any old cassette is unchanged. Check that the folder can be written and that the disk has room.";
            Error::new(ErrorKind::Io, format!("can't write {}: {error}\n{advice}", self.location))
        })
    }

    fn location(&self) -> String {
        self.location.clone()
    }

    fn lock_for_update(&self) -> Option<File> {
        let file = open_lock(&self.real_path().ok()?).ok()?;
        // Where the file system has no locks, checking just before the save is all that we can do.
        let _ = file.lock();
        Some(file)
    }
}

/// Opens what stands for a cassette in a lock. The file itself can't, since a save replaces it.
fn open_lock(cassette: &Path) -> io::Result<File> {
    if cfg!(unix) {
        let folder = cassette.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(folder)?;
        return File::open(folder);
    }
    // Windows locks no folder.
    File::create(env::temp_dir().join("replay-runtime.lock"))
}
