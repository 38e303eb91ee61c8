//! Finding `cassette.toml`.

use std::path::Path;
use std::{fs, io};

use crate::exchange::{Error, ErrorKind};
use crate::settings::Settings;

impl Settings {
    /// Reads the `cassette.toml` of `folder` and of each folder above it, as far as the root of its workspace.
    ///
    /// Lists add up. Of two single values, the nearer file's stands.
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let start = std::path::absolute(Path::new(".").join(folder))
            .map_err(|error| unreadable(Path::new("."), &error))?;
        let is_package = |folder: &Path| folder.join("Cargo.toml").is_file();
        let root = start.ancestors().find(|folder| is_workspace_root(folder));
        let root = root.or_else(|| {
            start
                .ancestors()
                .find(|folder| is_package(folder) || folder.join("cassette.toml").is_file())
        });
        let mut settings = Self::default();
        for folder in start
            .ancestors()
            .take_while(|folder| folder.starts_with(root.unwrap_or(&start)))
        {
            let file = folder.join("cassette.toml");
            let mut found = match fs::read_to_string(&file) {
                Ok(text) => Self::from_toml(&text, &file.display().to_string())?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => return Err(unreadable(&file, &error)),
            };
            for path in &mut found.extra_roots {
                *path = folder.join(&path).display().to_string();
            }
            settings.lay_over(found);
        }
        Ok(settings)
    }
}

fn is_workspace_root(folder: &Path) -> bool {
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    // Parsing a manifest for each test would cost more than replaying it.
    manifest.contains("workspace")
        && manifest.lines().any(|line| {
            let header = line
                .trim_start_matches(['\u{feff}', ' ', '\t'])
                .strip_prefix('[')
                .map(str::trim_start);
            header
                .and_then(|header| header.strip_prefix("workspace"))
                .is_some_and(|rest| rest.trim_start().starts_with([']', '.']))
        })
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    let advice = if error.kind() == io::ErrorKind::InvalidData {
        ". Save it as UTF-8"
    } else {
        ""
    };
    Error::new(
        ErrorKind::Settings,
        format!("can't read {}: {error}{advice}", path.display()),
    )
}
