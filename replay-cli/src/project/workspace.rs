//! The packages of the Cargo workspace around the current folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::project::{cargo_config, paths};

/// What `cargo metadata` says of the workspace.
#[derive(Deserialize)]
pub(crate) struct Workspace {
    pub(crate) packages: Vec<Package>,
    pub(crate) workspace_root: PathBuf,
    /// The folder of the nearest manifest.
    #[serde(skip)]
    here: PathBuf,
    /// Where each package keeps its cassettes: inside it, unless this is absolute.
    #[serde(skip)]
    pub(crate) cassette_dir: PathBuf,
}

/// A member of the workspace.
#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) manifest_path: PathBuf,
    pub(crate) targets: Vec<Target>,
    pub(crate) dependencies: Vec<Dependency>,
}

/// A package that a member depends on.
#[derive(Deserialize)]
pub(crate) struct Dependency {
    /// `dev` or `build`, unless it is a normal one.
    pub(crate) kind: Option<String>,
    pub(crate) path: Option<PathBuf>,
}

/// A crate of a package: its library, a binary, a test.
#[derive(Deserialize)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) kind: Vec<String>,
    pub(crate) src_path: PathBuf,
}

impl Package {
    pub(crate) fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

impl Workspace {
    pub(crate) fn find() -> Result<Option<Self>> {
        let current = paths::absolute(Path::new("."))?;
        let Some(here) = current
            .ancestors()
            .find(|folder| folder.join("Cargo.toml").is_file())
        else {
            return Ok(None);
        };
        Self::of(&here.join("Cargo.toml")).map(Some)
    }

    /// The workspace of the package that has this manifest.
    pub(crate) fn of(manifest: &Path) -> Result<Self> {
        let manifest = paths::absolute(manifest)?;
        let output = cargo()
            .args([
                "metadata",
                "--no-deps",
                "--format-version=1",
                "--manifest-path",
            ])
            .arg(&manifest)
            .output()
            .map_err(cargo_missing)?;
        if !output.status.success() {
            return Err(Failure::misuse(format!(
                "cargo metadata failed\n{}",
                String::from_utf8_lossy(&output.stderr)
            )));
        }
        let workspace = serde_json::from_slice(&output.stdout).map_err(Failure::finding)?;
        Ok(Self {
            here: manifest.parent().unwrap_or(&manifest).to_owned(),
            cassette_dir: cargo_config::cassette_dir()?,
            ..workspace
        })
    }

    /// Where commands look when they are given no path.
    pub(crate) fn cassette_folders() -> Result<Vec<PathBuf>> {
        Ok(match Self::find()? {
            Some(workspace) => workspace.folders_in_scope(),
            None => Some(cargo_config::cassette_dir()?)
                .into_iter()
                .filter(|folder| folder.is_dir())
                .collect(),
        })
    }

    pub(crate) fn cassette_folder(&self, package: &Package) -> PathBuf {
        package.folder().join(&self.cassette_dir)
    }

    /// The cassette folders of the current package and of the packages below it.
    pub(crate) fn folders_in_scope(&self) -> Vec<PathBuf> {
        let packages = self
            .packages
            .iter()
            .filter(|package| package.folder().starts_with(&self.here));
        let folders = packages
            .map(|package| self.cassette_folder(package))
            .filter(|folder| folder.is_dir());
        let mut folders: Vec<_> = folders.map(|folder| paths::shortened(&folder)).collect();
        folders.sort_by_cached_key(|folder| folder.canonicalize().ok());
        folders.dedup_by_key(|folder| folder.canonicalize().ok());
        folders
    }
}

/// The Cargo that started this subcommand, or else the one on the path.
pub(crate) fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

pub(crate) fn cargo_missing(error: std::io::Error) -> Failure {
    Failure::misuse(format!("can't run cargo: {error}"))
}
