//! `cargo cassette prune`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use replay_runtime::__cli::{
    is_set_up_file, leftovers, prune_set_up_file, remove_leftover, remove_side_files,
    unused_side_files,
};
use walkdir::WalkDir;

use crate::batch;
use crate::failure::{Failure, Result, Status};
use crate::output::terminal::{self, DIM, PLAIN, RED, counted};
use crate::project::flags::Features;
use crate::project::owners::{Owners, Ownership};
use crate::project::workspace::Workspace;
use crate::project::{files, paths};

const EXAMPLES: &str = "\
Examples:
  cargo cassette prune --dry-run
  cargo cassette prune --features postgres";

/// Run the test suite, then remove the cassettes that no test owns
///
/// The whole workspace is tested, in replay, and nothing is removed unless it passes. Ignored tests
/// keep their cassettes. So do tests behind a feature or a cfg that is off: they are found in the
/// source. Set-up files and side files that no cassette names go too, and what a killed save has left.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Prune {
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    features: Features,
    /// Taken only to explain why it is refused.
    #[arg(hide = true)]
    filter: Vec<String>,
}

impl Prune {
    pub(crate) fn run(self) -> Result<Status> {
        if !self.filter.is_empty() {
            return Err(Failure::misuse(
                "nothing was removed: a filtered run can't tell which cassettes are unused\n\
                 prune runs the whole suite, and passes on only --features, \
                 --all-features and --no-default-features",
            ));
        }
        let workspace = Workspace::find()?
            .ok_or_else(|| Failure::misuse("run prune inside a Cargo package"))?;
        // Listed first, so that a cassette which is recorded while the suite runs is left alone.
        let folders = workspace.folders_in_scope();
        let (set_ups, cassettes): (Vec<_>, Vec<_>) = folders
            .iter()
            .flat_map(|path| paths::json_files(path))
            .partition(|file| file.as_ref().is_ok_and(|path| is_set_up_file(path)));
        let owners = Owners::find(&workspace, &self.features.flags())?;

        let total = cassettes.len();
        let mut removed = Vec::new();
        let verb = self.verb();
        let prune = |path: &Path| self.prune(path, &owners);
        let status = batch::each(cassettes, prune, |path, outcome| {
            let outcome = outcome?;
            if !matches!(outcome, PruneOutcome::Removed) {
                for file in unused_side_files(&files::store(path)?) {
                    if !self.dry_run {
                        fs::remove_file(&file).map_err(|error| Failure::io(&file, &error))?;
                    }
                    self.print_removed(&file)?;
                }
            }
            let shown = path.display().to_string();
            match outcome {
                PruneOutcome::Owned => {}
                PruneOutcome::Kept(reason) => {
                    terminal::line(&[(DIM, &format!("kept {shown}: {reason}"))])?
                }
                PruneOutcome::Removed => {
                    removed.push(path.to_owned());
                    terminal::line(&[(RED, verb), (PLAIN, &shown)])?;
                }
            }
            Ok(Status::Success)
        });
        for file in set_ups.iter().flatten() {
            let is_unused = prune_set_up_file(file, &removed, self.dry_run);
            if is_unused.map_err(|error| Failure::io(file, &error))? {
                self.print_removed(file)?;
            }
        }
        self.remove_leftovers(&folders)?;
        terminal::text(format!(
            "{verb}{} of {}",
            removed.len(),
            counted(total, "file")
        ))?;
        Ok(status)
    }

    fn remove_leftovers(&self, folders: &[PathBuf]) -> Result<()> {
        let below = folders.iter().flat_map(WalkDir::new).flatten();
        let below = Vec::from_iter(below.filter(|entry| entry.file_type().is_dir()));
        for path in below.iter().flat_map(|folder| leftovers(folder.path())) {
            if !self.dry_run {
                remove_leftover(&path);
            }
            self.print_removed(&path)?;
        }
        Ok(())
    }

    fn verb(&self) -> &'static str {
        if self.dry_run {
            "would remove "
        } else {
            "removed "
        }
    }

    fn print_removed(&self, path: &Path) -> Result<()> {
        let path = paths::shortened(path).display().to_string();
        terminal::line(&[(RED, self.verb()), (PLAIN, &path)])
    }

    fn prune(&self, path: &Path, owners: &Owners) -> Result<PruneOutcome> {
        Ok(match owners.of(path) {
            Ownership::Owned => PruneOutcome::Owned,
            Ownership::Named(place) => PruneOutcome::Kept(format!("{place} may use it")),
            Ownership::None if path.is_symlink() => PruneOutcome::Kept("it is a link".to_owned()),
            Ownership::None if files::load(path).is_err() => {
                PruneOutcome::Kept("it does not load as a cassette".to_owned())
            }
            Ownership::None if self.dry_run => PruneOutcome::Removed,
            Ownership::None => {
                fs::remove_file(path).map_err(|error| Failure::io(path, &error))?;
                remove_side_files(path);
                PruneOutcome::Removed
            }
        })
    }
}

/// What became of one file.
enum PruneOutcome {
    Owned,
    /// No test is known to own it, but it stays for this reason.
    Kept(String),
    Removed,
}
