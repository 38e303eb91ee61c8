//! What Cargo says of the project around the current folder.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_config2::Config;
use cargo_metadata::{Artifact, Message, MetadataCommand, Package};

use crate::failure::{Failure, Result};
use crate::project::paths;

/// A Cargo workspace.
pub(crate) struct Workspace {
    pub(crate) packages: Vec<Package>,
    pub(crate) root: PathBuf,
    pub(crate) target: PathBuf,
    /// The folder of the nearest manifest.
    here: PathBuf,
    /// Where each package keeps its cassettes: inside it, unless this is absolute.
    pub(crate) cassette_dir: PathBuf,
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
        let metadata = MetadataCommand::new()
            .no_deps()
            .manifest_path(&manifest)
            .exec();
        let metadata = metadata.map_err(Failure::misuse)?;
        Ok(Self {
            packages: metadata.packages,
            root: metadata.workspace_root.into(),
            target: metadata.target_directory.into(),
            here: manifest.parent().unwrap_or(&manifest).to_owned(),
            cassette_dir: cassette_dir()?,
        })
    }

    /// Where commands look when they are given no path.
    pub(crate) fn cassette_folders() -> Result<Vec<PathBuf>> {
        Ok(match Self::find()? {
            Some(workspace) => workspace.folders_in_scope(),
            None => Some(cassette_dir()?)
                .into_iter()
                .filter(|folder| folder.is_dir())
                .collect(),
        })
    }

    pub(crate) fn cassette_folder(&self, package: &Package) -> PathBuf {
        package_folder(package).join(&self.cassette_dir)
    }

    /// The cassette folders of the current package and of the packages below it.
    pub(crate) fn folders_in_scope(&self) -> Vec<PathBuf> {
        let packages = self
            .packages
            .iter()
            .filter(|package| package_folder(package).starts_with(&self.here));
        let folders = packages
            .map(|package| self.cassette_folder(package))
            .filter(|folder| folder.is_dir());
        let mut folders: Vec<_> = folders.map(|folder| paths::shortened(&folder)).collect();
        folders.sort_by_cached_key(|folder| folder.canonicalize().ok());
        folders.dedup_by_key(|folder| folder.canonicalize().ok());
        folders
    }
}

pub(crate) fn package_folder(package: &Package) -> &Path {
    let manifest = package.manifest_path.as_std_path();
    manifest.parent().unwrap_or(manifest)
}

/// The cassette folder that `cargo test` would use from here. Cargo gives the `[env]` of its
/// configuration to tests, but not to a subcommand such as this one.
fn cassette_dir() -> Result<PathBuf> {
    const VARIABLE: &str = "CASSETTE_DIR";
    let configured = Config::load()
        .map_err(Failure::misuse)?
        .env
        .remove(VARIABLE);
    let is_set = env::var_os(VARIABLE).is_some();
    Ok(match configured {
        Some(folder) if !folder.value.is_empty() && (folder.force || !is_set) => {
            folder.value.into()
        }
        _ => replay_runtime::cassette_dir(""),
    })
}

/// Each executable that Cargo's JSON messages announce.
pub(crate) fn built_executables(messages: &[u8]) -> impl Iterator<Item = (PathBuf, Artifact)> {
    Message::parse_stream(messages).filter_map(|message| match message {
        Ok(Message::CompilerArtifact(artifact)) => {
            Some((artifact.executable.clone()?.into(), artifact))
        }
        _ => None,
    })
}

/// The Cargo that started this subcommand, or else the one on the path.
pub(crate) fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

pub(crate) fn cargo_missing(error: std::io::Error) -> Failure {
    Failure::misuse(format!("can't run cargo: {error}"))
}
