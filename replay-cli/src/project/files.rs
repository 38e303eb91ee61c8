//! Finding and loading cassettes and their settings.

use std::path::{Path, PathBuf};

use replay_runtime::{Cassette, CassetteStore, FileStore, Settings};

use crate::failure::{Failure, Result};
use crate::output::terminal;
use crate::project::paths;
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

/// The settings of the project that holds the file, or else of the one that holds the current
/// folder.
pub(crate) fn settings_for(file: &Path) -> Result<Settings> {
    let is_project = |folder: &&Path| {
        ["cassette.toml", "Cargo.toml"]
            .iter()
            .any(|name| folder.join(name).is_file())
    };
    let file = paths::absolute(file)?;
    let current = paths::absolute(Path::new("."))?;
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

/// The named files, and the JSON files in the named folders. With no paths, those of the current
/// package.
pub(crate) fn cassettes(named: &[PathBuf]) -> Result<Vec<Result<PathBuf>>> {
    let places = match named {
        [] => Workspace::cassette_folders()?,
        _ => named.to_vec(),
    };
    let mut files = Vec::new();
    for place in places {
        if place.is_dir() {
            files.extend(paths::json_files(&place));
        } else {
            files.push(Ok(place));
        }
    }
    if files.is_empty() {
        terminal::warning("found no cassettes; name a file or a folder, or set CASSETTE_DIR");
    }
    Ok(files)
}

pub(crate) fn refuse_overwrite(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(Failure::misuse("exists already; pass --force to replace it").in_file(path));
    }
    Ok(())
}

/// Loads a cassette in order to print it. A hand edit may have put a secret in, and output ends up
/// in logs.
pub(crate) fn load_vetted(path: &Path) -> Result<Cassette> {
    let settings = settings_for(path)?;
    vet(load(path)?, path, &settings)
}

/// The cassette that was read from `path`, with no secret in it.
pub(crate) fn vet(cassette: Cassette, path: &Path, settings: &Settings) -> Result<Cassette> {
    if cassette.check(settings).is_empty() {
        return Ok(cassette);
    }
    let withheld = "not shown, since it may hold a secret; `cargo cassette check` says where";
    let (scrubbed, _) = cassette
        .scrub(settings)
        .map_err(|_| Failure::finding(withheld).in_file(path))?;
    terminal::warning(format!(
        "{}: holds secrets, replaced here; run `cargo cassette scrub`",
        path.display()
    ));
    Ok(scrubbed)
}
