//! Finding the cassette that a test had before it was renamed or moved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use super::file_name::cassette_file;
use super::markers::Marker;

/// The file that is most likely to have been that of the cassette `name`: a near one in `folder`
/// that no test of this executable owns.
pub(super) fn former_file(folder: &Path, name: &str) -> Option<PathBuf> {
    let missing = cassette_file(folder, name);
    let mut files = Vec::new();
    if name.contains("::") {
        // Everything below the crate's own folder belongs to this executable, or to nothing.
        let crate_folder = missing.strip_prefix(folder).ok()?.iter().next()?;
        collect_below(&folder.join(crate_folder), &mut files);
    } else {
        files.extend(entries(missing.parent()?));
    }
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    if files.is_empty() {
        return None;
    }
    let owned: HashSet<_> = owned_names()
        .iter()
        .map(|name| cassette_file(folder, name))
        .collect();
    files.retain(|file| !owned.contains(file));
    files.sort();
    files.into_iter().min_by_key(|file| {
        let is_moved = file.file_name() == missing.file_name();
        let distance = strsim::levenshtein(&file.to_string_lossy(), &missing.to_string_lossy());
        (!is_moved, distance)
    })
}

fn owned_names() -> &'static [String] {
    static NAMES: OnceLock<Vec<String>> = OnceLock::new();
    NAMES.get_or_init(|| {
        let executable = env::current_exe().and_then(fs::read).unwrap_or_default();
        Marker::Cassette
            .find_in(&executable)
            .map(str::to_owned)
            .collect()
    })
}

fn collect_below(folder: &Path, files: &mut Vec<PathBuf>) {
    for path in entries(folder) {
        if path.is_dir() && !path.is_symlink() {
            collect_below(&path, files);
        } else {
            files.push(path);
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}
