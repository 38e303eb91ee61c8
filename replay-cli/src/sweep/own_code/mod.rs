//! Whose line a panic is on: the package's, a test's or a library's.

mod modules;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Package};
use replay_runtime::__cli::SourceLine;

use self::modules::Modules;
use crate::project::paths;
use crate::project::workspace::{Workspace, package_folder};

/// Who a line of source belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// The package, or a member of its workspace that it depends on outside tests.
    Package,
    Test,
    Library,
}

/// The source of one package and of the members that it depends on.
pub(super) struct OwnCode {
    /// What the compiler's paths are relative to.
    workspace_root: PathBuf,
    /// The root of each crate, and whether all of that crate is test code.
    roots: Vec<(PathBuf, bool)>,
    /// Read at the first panic.
    modules: OnceCell<Modules>,
}

impl OwnCode {
    pub(super) fn of(workspace: &Workspace, manifest: &Path) -> Self {
        let shipped = manifest
            .parent()
            .map(|folder| shipped_with(workspace, folder));
        let shipped = shipped.unwrap_or_default();
        let mut roots = Vec::new();
        for package in &workspace.packages {
            for target in &package.targets {
                let is_shipped = shipped.contains(package_folder(package));
                let is_test = !is_shipped || target.is_test() || target.is_bench();
                roots.push((target.src_path.clone().into(), is_test));
            }
        }
        Self {
            workspace_root: workspace.root.clone(),
            roots,
            modules: OnceCell::new(),
        }
    }

    pub(super) fn owner(&self, place: &SourceLine) -> Owner {
        let modules = self.modules.get_or_init(|| Modules::read(&self.roots));
        match modules.is_test(&self.workspace_root.join(&place.file), place.line) {
            Some(true) => Owner::Test,
            Some(false) => Owner::Package,
            None => Owner::Library,
        }
    }

    /// As an editor that was started here can open it.
    pub(super) fn show(&self, place: &SourceLine) -> String {
        let file = paths::shortened(&self.workspace_root.join(&place.file));
        format!("{}:{}", file.display(), place.line)
    }
}

/// The folders of a package and of the members that it depends on outside tests.
fn shipped_with<'w>(workspace: &'w Workspace, folder: &'w Path) -> HashSet<&'w Path> {
    let mut shipped = HashSet::new();
    let mut pending = vec![folder];
    while let Some(folder) = pending.pop() {
        let is_there = |package: &&Package| package_folder(package) == folder;
        if let Some(package) = workspace.packages.iter().find(is_there)
            && shipped.insert(folder)
        {
            let dependencies = package.dependencies.iter();
            let normal =
                dependencies.filter(|dependency| dependency.kind == DependencyKind::Normal);
            pending.extend(
                normal.filter_map(|dependency| Some(dependency.path.as_ref()?.as_std_path())),
            );
        }
    }
    shipped
}
