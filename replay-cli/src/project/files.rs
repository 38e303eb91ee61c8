//! Finding cassettes and their settings.

use std::path::{self, Path, PathBuf};

use replay_runtime::{Cassette, CassetteStore, FileStore, Settings};
use walkdir::{DirEntry, WalkDir};

use crate::failure::{Failure, Result};
use crate::output::terminal;
use crate::project::workspace::Workspace;

pub(crate) fn store(path: &Path) -> Result<FileStore> {
    if path.is_dir() {
        return Err(Failure::misuse("this is a folder; name one cassette").in_file(path));
    }
    Ok(FileStore::new(path))
}

pub(crate) fn load(path: &Path) -> Result<Cassette> {
    store(path)?
        .load()?
        .ok_or_else(|| Failure::misuse("no such file").in_file(path))
}

/// The settings of the project that holds the file, or else of the one that holds the current folder.
pub(crate) fn settings_for(file: &Path) -> Result<Settings> {
    let is_project = |folder: &&Path| {
        ["cassette.toml", "Cargo.toml"]
            .iter()
            .any(|name| folder.join(name).is_file())
    };
    let (file, current) = (absolute(file)?, absolute(Path::new("."))?);
    // A file that is yet to be written has no canonical path, but one of its folders does.
    let folder = file
        .ancestors()
        .skip(1)
        .find_map(|folder| folder.canonicalize().ok())
        .unwrap_or_default();
    let project = folder
        .ancestors()
        .chain(current.ancestors())
        .find(is_project);
    Ok(project
        .map(Settings::discover)
        .transpose()?
        .unwrap_or_default())
}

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

/// The named files, and the JSON files in the named folders. With no paths, those of the current package.
pub(crate) fn cassettes(paths: &[PathBuf]) -> Result<Vec<Result<PathBuf>>> {
    let defaults = if paths.is_empty() {
        Workspace::cassette_folders()?
    } else {
        Vec::new()
    };
    let files_of = |path: &PathBuf| {
        if path.is_dir() {
            json_files(path)
        } else {
            vec![Ok(path.clone())]
        }
    };
    let files: Vec<_> = paths.iter().chain(&defaults).flat_map(files_of).collect();
    if files.is_empty() {
        terminal::warning("found no cassettes; name a file or a folder, or set CASSETTE_DIR");
    }
    Ok(files)
}

pub(crate) fn json_files(folder: &Path) -> Vec<Result<PathBuf>> {
    let is_json = |path: &PathBuf| has_extension(path, &["json"]);
    walk(folder)
        .filter(|file| file.as_ref().map_or(true, is_json))
        .collect()
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

/// Every file below a folder, in order of name. Links to folders are not followed.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> + use<> {
    let is_generated = |entry: &DirEntry| {
        [".git", "node_modules"]
            .iter()
            .any(|name| entry.file_name() == *name)
            || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").is_file()
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    entries
        .filter_entry(move |entry| entry.depth() == 0 || !is_generated(entry))
        .filter_map(|entry| match entry {
            Ok(entry) => entry.path().is_file().then(|| Ok(entry.into_path())),
            Err(error) => Some(Err(Failure::finding(error))),
        })
}

pub(crate) fn refuse_overwrite(path: &Path, force: bool) -> Result<()> {
    if !force && path.symlink_metadata().is_ok() {
        return Err(Failure::misuse("exists already; pass --force to replace it").in_file(path));
    }
    Ok(())
}
