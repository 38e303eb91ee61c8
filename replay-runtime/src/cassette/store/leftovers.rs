//! What a killed save or a merge leaves in a folder of cassettes.

use std::fs;
use std::path::{Path, PathBuf};

use super::atomic;
use super::side_folder::{SideFolder, cassette_of};

/// The folders in `folder` that a killed save has left, or that hold the side files of a cassette
/// which is gone.
pub fn leftovers(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found = Vec::from_iter(entries.map(|entry| entry.path()));
    found.retain(|path| atomic::is_abandoned(path) || orphaned(path).is_some());
    found.sort();
    found
}

/// Removes one of the [`leftovers`], but for any file in it that is not ours.
pub fn remove_leftover(path: &Path) {
    // A first save writes side files before the cassette that names them.
    let _lock = atomic::lock([path.to_owned()].into_iter());
    match orphaned(path) {
        Some(folder) => folder.retain(|_| false),
        None => atomic::remove_if_abandoned(path),
    }
}

fn orphaned(path: &Path) -> Option<SideFolder> {
    let cassette = cassette_of(path).filter(|own| own.symlink_metadata().is_err())?;
    Some(SideFolder::of(&cassette, "")).filter(|own| !own.unused(|_| false).is_empty())
}
