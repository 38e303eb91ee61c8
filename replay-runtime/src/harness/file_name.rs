//! From a cassette's name to its file.

use std::path::{Path, PathBuf};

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
    // A file that a system other than Windows has let be written stays in use.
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
    matches!(
        module.to_ascii_lowercase().as_bytes(),
        b"aux"
            | b"con"
            | b"nul"
            | b"prn"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}
