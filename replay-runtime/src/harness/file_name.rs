//! From a cassette's name to its file, and to the file that it had before its test was renamed.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use super::environment::cassette_dir;
use super::markers::Marker;
use crate::cassette::side_folder;
use crate::exchange::{Error, ErrorKind, shorten};

/// The file in `folder` of the cassette `name`. A given name can't hold `::`, so one that does is a
/// test's path.
pub fn cassette_file(folder: &Path, name: &str) -> PathBuf {
    let segments = || {
        name.split("::")
            .map(|segment| segment.trim_start_matches("r#"))
    };
    if !name.contains("::") {
        return folder.join(format!("{name}.json"));
    }
    let literal = folder.join(Vec::from_iter(segments()).join("/") + ".json");
    // Other systems allow such a name, so a file that already has it stays in use.
    if !segments().any(is_windows_device) || literal.is_file() {
        return literal;
    }
    let portable = segments().map(|segment| {
        let suffix = if is_windows_device(segment) { "_" } else { "" };
        format!("{segment}{suffix}")
    });
    folder.join(Vec::from_iter(portable).join("/") + ".json")
}

/// Checks a name that is only known at run time. It must make a path on every system.
pub(super) fn check_name(name: &str) -> Result<(), Error> {
    let is_portable = |segment: &str| {
        let stem = segment.split('.').next().unwrap_or("");
        segment
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.@+ ".contains(c))
            && !stem.is_empty()
            && !is_windows_device(stem)
            && !segment.ends_with(['.', ' '])
    };
    if name.split('/').all(is_portable) && !name.ends_with(".json") {
        return Ok(());
    }
    let report = format!(
        "{:?} can't be the name of a cassette. Use letters, digits, `-` and `_`, with `/` between \
         folders and without `.json`.",
        shorten(name, 80)
    );
    Err(Error::new(ErrorKind::Settings, report))
}

/// Whether Windows allows no file or folder to have this module's name.
fn is_windows_device(module: &str) -> bool {
    let name = module.to_ascii_lowercase();
    let port = name.strip_prefix("com").or(name.strip_prefix("lpt"));
    let is_port = port.is_some_and(|number| matches!(number.as_bytes(), [b'0'..=b'9']));
    is_port || ["aux", "con", "nul", "prn"].contains(&name.as_str())
}

/// The command that renames a former cassette of the test to the missing one, `name`. It is run in
/// the package's folder.
pub(super) fn rename_command(package: &Path, name: &str) -> Option<String> {
    let folder = cassette_dir(package);
    let (old, new) = (former_file(&folder, name)?, cassette_file(&folder, name));
    let shown = |path: &Path| shell_word(path.strip_prefix(package).unwrap_or(path));
    let git_mv = |old: &Path, new: &Path| format!("git mv {} {}", shown(old), shown(new));
    let new_folder = new.parent().filter(|folder| !folder.exists());
    let mut steps = Vec::from_iter(new_folder.map(|folder| format!("mkdir -p {}", shown(folder))));
    steps.push(git_mv(&old, &new));
    if side_folder(&old).is_dir() {
        steps.push(git_mv(&side_folder(&old), &side_folder(&new)));
    }
    Some(steps.join(" && "))
}

/// A path as one word of a command, whatever a file has been named.
fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    if text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c))
    {
        return text;
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The file that is most likely to have been that of the cassette `name`: a near one in `folder`
/// that no test of this executable owns.
fn former_file(folder: &Path, name: &str) -> Option<PathBuf> {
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
