//! Settings that are read from a `cassette.toml`.

use std::fs;
use std::path::Path;

use replay_runtime::{Error, Settings};

use crate::support::tape::Tape;

/// Writes these files into a new folder, and discovers the settings of one folder inside it.
pub fn discover_in(files: &[(&str, &str)], folder: &str) -> Result<Settings, Error> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(root.path().join(Path::new(path).parent().unwrap())).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    Settings::discover(root.path().join(folder))
}

pub fn from_toml(text: &str) -> Result<Settings, Error> {
    discover_in(
        &[
            ("Cargo.toml", "[package]\nname = \"shop\"\n[workspace]\n"),
            ("cassette.toml", text),
        ],
        "",
    )
}

pub fn under(settings: Settings) -> Tape {
    Tape::new().with(move |builder| builder.settings(settings.clone()))
}
