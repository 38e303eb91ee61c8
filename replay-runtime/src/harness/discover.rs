//! Finding `cassette.toml`.

use std::path::Path;
use std::{fs, io};

use crate::exchange::{Error, ErrorKind};
use crate::settings::Settings;

impl Settings {
    /// Reads the `cassette.toml` of `folder` and of each folder above it, as far as the root of its
    /// workspace.
    ///
    /// Lists add up. Of two single values, the nearer file's counts.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// # std::fs::write(folder.join("Cargo.toml"), "[workspace]")?;
    /// std::fs::write(folder.join("cassette.toml"), "read_only = true")?;
    /// assert_ne!(Settings::discover(folder)?, Settings::default());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let start = std::path::absolute(Path::new(".").join(folder))
            .map_err(|error| unreadable(Path::new("."), &error))?;
        let root = outermost_folder(&start);
        let mut settings = Self::default();
        for folder in start.ancestors().take_while(|up| up.starts_with(root)) {
            let file = folder.join("cassette.toml");
            let mut found = match fs::read_to_string(&file) {
                Ok(text) => Self::from_toml(&text, &file.display().to_string())?,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => return Err(unreadable(&file, &error)),
            };
            let roots = found.extra_roots.iter_mut();
            for path in roots.chain(&mut found.client_certificates) {
                *path = folder.join(&path).display().to_string();
            }
            settings.lay_over(found);
        }
        Ok(settings)
    }
}

/// The root of the workspace, or else the nearest folder that has a package or settings.
pub(super) fn outermost_folder(start: &Path) -> &Path {
    let has = |folder: &Path, name: &str| folder.join(name).is_file();
    let is_project = |folder: &&Path| has(folder, "Cargo.toml") || has(folder, "cassette.toml");
    let workspace = start.ancestors().find(|folder| is_workspace_root(folder));
    workspace
        .or_else(|| start.ancestors().find(is_project))
        .unwrap_or(start)
}

fn is_workspace_root(folder: &Path) -> bool {
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
    // Parsing a manifest for each test would cost more than replaying it.
    manifest.contains("workspace") && manifest.lines().any(is_workspace_header)
}

/// `[workspace]` or `[workspace.…]`, with any spacing.
fn is_workspace_header(line: &str) -> bool {
    let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
    let Some(header) = line.strip_prefix('[') else {
        return false;
    };
    let rest = header.trim_start().strip_prefix("workspace");
    rest.is_some_and(|rest| rest.trim_start().starts_with([']', '.']))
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
