//! From a cassette's name to its file.

use std::path::{Path, PathBuf};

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
