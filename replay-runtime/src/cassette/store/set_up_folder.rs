//! The folder of the set-up files that cassettes share. It is beside them, or beside a folder above.
//!
//! Whoever adds or removes a file holds the folder's lock until the cassette has changed too. So no
//! file goes between the moment when a save finds it there and the one when its cassette names it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::atomic;
use crate::cassette::format::MAX_FILE;
use crate::cassette::format::reference::{FOLDER, NAME_LENGTH, is_name, name_of};

/// A folder with more files than this is no folder of cassettes, and is not searched.
const MOST_SEARCHED: usize = 100_000;

/// Whether this is the path of a set-up that cassettes share.
pub fn is_set_up_file(path: &Path) -> bool {
    root_and_name(path).is_some()
}

/// Whether no cassette names this set-up file, but for those in `gone`. If so it is removed, unless
/// this `is_dry_run`.
pub fn prune_set_up_file(path: &Path, gone: &[PathBuf], is_dry_run: bool) -> io::Result<bool> {
    let path = path.canonicalize()?;
    let Some((root, name)) = root_and_name(&path) else {
        return Ok(false);
    };
    let gone = Vec::from_iter(gone.iter().flat_map(|own| own.canonicalize()));
    let _lock = atomic::lock([path.clone()].into_iter());
    let is_unused = is_named(root, &name, &gone).is_ok_and(|is_named| !is_named);
    if is_unused && !is_dry_run {
        fs::remove_file(&path)?;
    }
    Ok(is_unused)
}

fn root_and_name(path: &Path) -> Option<(&Path, String)> {
    let folder = path.parent()?;
    let name = format!(
        "{}/{}",
        folder.file_name()?.to_str()?,
        path.file_name()?.to_str()?
    );
    Some((folder.parent()?, name)).filter(|own| is_name(&own.1))
}

/// The folder above `cassette` that has the set-up file `name`.
fn root_with<'p>(cassette: &'p Path, name: &str) -> Option<&'p Path> {
    cassette
        .ancestors()
        .skip(1)
        .find(|root| root.join(name).is_file())
}

/// The content of a set-up file, or what is wrong and what to do.
pub(super) fn read(cassette: &Path, name: &str) -> Result<Vec<u8>, String> {
    let problem = "is missing: no folder above the cassette has it. Commit and copy it along with the cassettes";
    let root = root_with(cassette, name).ok_or(problem)?;
    let content = File::open(root.join(name)).and_then(read_to_limit);
    content.map_err(|error| format!("can't be read: {error}. Correct that"))
}

/// Adds `files` and has `replace` change the cassette. It then removes the files that only the old
/// cassette named. `root` is the folder of all cassettes, if that is known.
pub(super) fn update(
    cassette: &Path,
    root: Option<&Path>,
    files: &BTreeMap<String, Vec<u8>>,
    replace: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let old = names_in(
        &File::open(cassette)
            .and_then(read_to_limit)
            .unwrap_or_default(),
    );
    let old_root = old.iter().find_map(|name| root_with(cassette, name));
    if files.is_empty() && old_root.is_none() {
        return replace();
    }
    let root = root.or(old_root).or(cassette.parent()).unwrap_or(cassette);
    let folder = root.join(FOLDER);
    // The caller may hold the lock of the cassette's own folder. On Windows there is only that one.
    let needs_lock = cfg!(unix) && cassette.parent() != Some(&folder);
    let _lock = needs_lock.then(|| atomic::lock([folder.join("any")].into_iter()));
    atomic::remove_abandoned(&folder);

    let add = |(name, content): (&String, &Vec<u8>)| {
        let stored = File::open(root.join(name)).and_then(read_to_limit);
        match stored.is_ok_and(|own| name_of(&own).as_ref() == Some(name)) {
            true => Ok(()),
            false => atomic::replace(&root.join(name), &[content.clone().into()]),
        }
    };
    let replaced = files.iter().try_for_each(add).and_then(|()| replace());
    let new = BTreeSet::from_iter(files.keys().cloned());
    let unused = if replaced.is_ok() {
        &old - &new
    } else {
        &new - &old
    };
    // A file that stays does no harm, and `prune` removes it.
    for name in unused
        .iter()
        .filter(|name| matches!(is_named(root, name, &[]), Ok(false)))
    {
        let _ = fs::remove_file(root.join(name));
    }
    replaced
}

/// The set-ups that a text names, even if it does not load as a cassette.
fn names_in(file: &[u8]) -> BTreeSet<String> {
    let texts = memmem::find_iter(file, FOLDER).filter_map(|at| file.get(at..at + NAME_LENGTH));
    let names = texts.flat_map(str::from_utf8).filter(|own| is_name(own));
    names.map(str::to_owned).collect()
}

/// Whether a file below `root` names a set-up. An error means that this is not known.
fn is_named(root: &Path, name: &str, gone: &[PathBuf]) -> io::Result<bool> {
    // An editor may have escaped the slash.
    let file_name = &name.as_bytes()[FOLDER.len() + 1..];
    let mut folders = vec![root.to_owned()];
    let mut searched = 0;
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            searched += 1;
            if searched > MOST_SEARCHED {
                return Err(io::Error::other("too many files"));
            }
            if path.is_file() {
                if !gone.contains(&path)
                    && !is_set_up_file(&path)
                    && is_json_with(&path, file_name)?
                {
                    return Ok(true);
                }
            } else if path.is_dir() && !path.is_symlink() && !is_generated(&path) {
                folders.push(path);
            }
        }
    }
    Ok(false)
}

fn is_generated(folder: &Path) -> bool {
    folder.ends_with(".git") || atomic::is_staging(folder) || folder.join("CACHEDIR.TAG").exists()
}

/// A cassette may have any extension, and may start with the marker of a merge conflict.
fn is_json_with(path: &Path, text: &[u8]) -> io::Result<bool> {
    let mut file = BufReader::new(File::open(path)?);
    if !file.fill_buf()?.iter().take(256).any(|byte| *byte == b'{') {
        return Ok(false);
    }
    Ok(memmem::find(&read_to_limit(file)?, text).is_some())
}

fn read_to_limit(file: impl Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    file.take(MAX_FILE as u64 + 1).read_to_end(&mut content)?;
    Ok(content)
}
