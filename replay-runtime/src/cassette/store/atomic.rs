//! Changing files so that a crash, or another process, never finds half of a change.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use std::time::{Duration, UNIX_EPOCH};

use bytes::Bytes;

/// Starts the name of the folder in which a file is written before it is moved into place.
const STAGING_PREFIX: &str = ".saving-";
/// If the process is killed, git sees neither a file of this name nor a folder that holds only it.
const STAGED_FILE: &str = ".git";
const LONGEST_SAVE: Duration = Duration::from_secs(10 * 60);

/// Writes `chunks` to `path`. Whatever happens, the old file or the new one is there, whole.
pub(crate) fn replace(path: &Path, chunks: &[Bytes]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("something other than a file is there"));
    }
    let staging = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .tempdir_in(make_folder(path)?)?;
    // The lock tells `remove_abandoned` that this save is still going on.
    let _lock = File::open(staging.path()).and_then(|folder| folder.lock().map(|()| folder));
    let staged = staging.path().join(STAGED_FILE);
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

/// Removes what killed processes were writing in `folder`.
pub(super) fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        remove_if_abandoned(&entry.path());
    }
}

pub(super) fn remove_if_abandoned(path: &Path) {
    if is_abandoned(path) {
        let _ = fs::remove_file(path.join(STAGED_FILE));
        let _ = fs::remove_dir(path);
    }
}

/// Whether this is named like the folder of a save.
pub(super) fn is_staging(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with(STAGING_PREFIX)
}

/// Whether this is the folder of a save that was killed. A running one holds its lock once it has a
/// file. Before that, or on Windows, which can't lock a folder, only its age tells.
pub(super) fn is_abandoned(path: &Path) -> bool {
    let metadata = is_staging(path)
        .then(|| path.symlink_metadata().ok())
        .flatten();
    let Some(metadata) = metadata.filter(fs::Metadata::is_dir) else {
        return false;
    };
    let changed = metadata
        .modified()
        .ok()
        .and_then(|own| own.duration_since(UNIX_EPOCH).ok());
    let is_old = changed
        .is_some_and(|own| ((own + LONGEST_SAVE).as_millis() as i64) < crate::host::unix_millis());
    let has_file = path.join(STAGED_FILE).is_file();
    match File::open(path) {
        Ok(folder) => (has_file || is_old) && folder.try_lock().is_ok(),
        Err(_) => is_old,
    }
}

/// Waits until no other process is updating any of `paths`. A lock lasts until its file is closed.
pub(super) fn lock(paths: impl Iterator<Item = PathBuf>) -> Vec<File> {
    // Each is taken once, and in the same order by all, so that none waits for ever.
    let targets: BTreeSet<_> = paths.flat_map(|path| lock_target(&path)).collect();
    let files: Vec<File> = targets.iter().flat_map(File::open).collect();
    for file in &files {
        // Where the file system has no locks, checking just before the save is all that we can do.
        let _ = file.lock();
    }
    files
}

/// The file itself can't be locked, since a save replaces it. On Windows, nor can its folder.
fn lock_target(path: &Path) -> io::Result<PathBuf> {
    if cfg!(unix) {
        return make_folder(path)?.canonicalize();
    }
    let shared = env::temp_dir().join("replay-runtime.lock");
    File::create(&shared).map(|_| shared)
}

/// Makes the folder that is to hold `path`.
pub(super) fn make_folder(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    Ok(folder)
}
