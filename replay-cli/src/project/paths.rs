//! Paths, and the files below a folder.

use std::path::{self, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::failure::{Failure, Result};

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|error| Failure::misuse(error).in_file(path))
}

/// The path from the current folder, if it lies below it.
pub(crate) fn shortened(path: &Path) -> PathBuf {
    let below = std::env::current_dir()
        .ok()
        .and_then(|current| path.strip_prefix(current).ok());
    below.unwrap_or(path).to_owned()
}

pub(crate) fn json_files(folder: &Path) -> Vec<Result<PathBuf>> {
    let is_json = |path: &PathBuf| has_extension(path, &["json"]);
    walk(folder)
        .filter(|file| file.as_ref().map_or(true, is_json))
        .collect()
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let actual = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|extension| actual.eq_ignore_ascii_case(extension))
}

/// Every file below a folder, in order of name. Links to folders are not followed.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_generated(entry))
        .filter_map(|entry| match entry {
            Ok(entry) => entry.path().is_file().then(|| Ok(entry.into_path())),
            Err(error) => Some(Err(Failure::finding(error))),
        })
}

fn is_generated(entry: &DirEntry) -> bool {
    let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").is_file();
    is_cache || entry.file_name() == ".git" || entry.file_name() == "node_modules"
}
