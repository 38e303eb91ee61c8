//! Which cassettes have an owner. Building and running the suite shows most; the source shows those
//! of code that is not compiled here. In doubt, a cassette has an owner.

mod mentions;
mod source;
mod suite;
mod tokens;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use mentions::Mentions;
use source::PackageSource;

use crate::failure::Result;
use crate::project::workspace::Workspace;

/// Everything in a workspace that may own a cassette.
pub(crate) struct Owners {
    owned: HashSet<String>,
    /// Each package's cassette folder and source.
    packages: Vec<(PathBuf, PackageSource)>,
    mentions: Mentions,
}

/// Whether one cassette has an owner.
pub(crate) enum Ownership {
    Owned,
    /// No compiled test owns it, but the code at this place may.
    Named(String),
    None,
}

impl Owners {
    /// Fails unless the suite passes.
    pub(crate) fn find(workspace: &Workspace, cargo_arguments: &[String]) -> Result<Self> {
        let mut owned = suite::compiled_in(&workspace.cassette_dir, cargo_arguments)?;
        owned.extend(suite::opened_by_run(
            &workspace.cassette_dir,
            cargo_arguments,
        )?);
        let packages = workspace.packages.iter().map(|package| {
            Ok((
                workspace.cassette_folder(package),
                PackageSource::read(package)?,
            ))
        });
        Ok(Self {
            owned: owned.iter().map(|path| identity(path)).collect(),
            packages: packages.collect::<Result<_>>()?,
            mentions: Mentions::read(&workspace.root)?,
        })
    }

    pub(crate) fn of(&self, cassette: &Path) -> Ownership {
        let path = identity(cassette);
        if self.owned.contains(&path) {
            return Ownership::Owned;
        }
        let place = self.packages.iter().find_map(|(folder, source)| {
            let name = path
                .strip_prefix(&identity(folder))?
                .strip_prefix('/')?
                .strip_suffix(".json")?;
            source.owner_of(name).or_else(|| self.mentions.of(name))
        });
        place.map_or(Ownership::None, |place| Ownership::Named(place.to_owned()))
    }
}

/// A text that is equal for all names of one file, through links or in another letter case.
fn identity(path: &Path) -> String {
    let path = resolve_links(path).unwrap_or_else(|| path.to_owned());
    path.to_string_lossy().replace('\\', "/").to_lowercase()
}

/// Canonicalises as much of the path as exists.
fn resolve_links(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(
            existing
                .canonicalize()
                .ok()?
                .join(rest)
                .components()
                .collect(),
        )
    })
}
