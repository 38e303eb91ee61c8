//! Changing files so that a crash, or another process, never finds half of a change.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bytes::Bytes;

/// Writes `chunks` to `path`. Whatever happens, the old file or the new one is there, whole.
pub(crate) fn replace(path: &Path, chunks: &[Bytes]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("something other than a file is there"));
    }
    // If the process is killed, git sees neither a file named `.git` nor the folder that holds
    // only that.
    let staging = tempfile::Builder::new()
        .prefix(".saving-")
        .tempdir_in(make_folder(path)?)?;
    let staged = staging.path().join(".git");
    let mut writer = BufWriter::new(File::create(&staged)?);
    for chunk in chunks {
        writer.write_all(chunk)?;
    }
    let file = writer.into_inner()?;
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    file.sync_all()?;
    drop(file);
    fs::rename(staged, path)
}

/// Waits until no other process is updating `path`. The lock lasts until the file is closed.
pub(super) fn lock(path: &Path) -> io::Result<File> {
    // The file itself can't be locked, since a save replaces it. On Windows, nor can a folder.
    let file = if cfg!(unix) {
        File::open(make_folder(path)?)?
    } else {
        File::create(env::temp_dir().join("replay-runtime.lock"))?
    };
    // Where the file system has no locks, checking just before the save is all that we can do.
    let _ = file.lock();
    Ok(file)
}

/// Makes the folder that is to hold `path`.
fn make_folder(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    Ok(folder)
}
