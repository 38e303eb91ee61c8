//! `cargo cassette diff`.

use std::path::{Path, PathBuf};

use clap::Args;
use replay_runtime::__cli::load_without_side_files;
use replay_runtime::{Cassette, Change, Settings};

use crate::failure::{Failure, Result, Status};
use crate::output::terminal::{self, BOLD, PLAIN, RED};
use crate::project::files;

const EXAMPLES: &str = "\
Examples:
  cargo cassette diff old.json new.json

As git's diff driver:
  echo '**/tests/cassettes/**/*.json diff=cassette' >> .gitattributes
  git config diff.cassette.command 'cargo cassette diff'";

/// Say what changed in meaning between two cassettes, call by call
///
/// Exits with 1 if they differ. Changes that would fail RECORD=verify are marked with "!". Given
/// the arguments that git passes to a diff driver, it exits with 0, as git requires.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, override_usage = "cargo cassette diff <OLD> <NEW>")]
pub(crate) struct Diff {
    /// The old cassette and the new one
    #[arg(required = true, value_name = "FILE")]
    arguments: Vec<PathBuf>,
}

impl Diff {
    pub(crate) fn run(self) -> Result<Status> {
        match &self.arguments[..] {
            [old, new] => compare(old, new, &files::settings_for(new)?, files::load),
            // The last two come with a rename.
            [path, old, _, _, new, _, _] | [_, old, _, _, new, _, _, path, _] => {
                terminal::line(&[(BOLD, &format!("cassette {}", path.display()))])?;
                let compared = files::settings_for(path)
                    .and_then(|settings| compare(old, new, &settings, load_from_git));
                match compared {
                    Ok(Status::Success) => terminal::text("no change in meaning")?,
                    Ok(_) => {}
                    Err(failure) => terminal::text(format!("can't compare: {failure}"))?,
                }
                Ok(Status::Success)
            }
            [path] if std::env::var_os("GIT_DIFF_PATH_COUNTER").is_some() => {
                terminal::line(&[(BOLD, &format!("cassette {} is unmerged", path.display()))])?;
                Ok(Status::Success)
            }
            _ => Err(Failure::misuse(
                "diff takes two cassettes: cargo cassette diff OLD NEW",
            )),
        }
    }
}

fn compare(
    old: &Path,
    new: &Path,
    settings: &Settings,
    load: fn(&Path) -> Result<Cassette>,
) -> Result<Status> {
    let load_vetted = |path: &Path| {
        // On every system, git names the missing side of an added or deleted file `/dev/null`.
        if path == Path::new("/dev/null") {
            return Ok(Cassette::default());
        }
        files::vet(load(path)?, path, settings)
    };
    let old = load_vetted(old)?;
    let new = load_vetted(new)?;
    let changes = old.diff(&new, settings);
    if changes.is_empty() {
        return Ok(Status::Success);
    }
    for call in changes.chunk_by(|one, next| one.call() == next.call()) {
        print_call(call)?;
    }
    Ok(Status::Findings)
}

/// git hands over copies with no side files beside them, so those are compared by their names.
fn load_from_git(path: &Path) -> Result<Cassette> {
    let loaded = load_without_side_files(&files::store(path)?)?;
    loaded.ok_or_else(|| Failure::misuse("no such file").in_file(path))
}

fn print_call(changes: &[Change]) -> Result<()> {
    terminal::line(&[(BOLD, changes[0].call())])?;
    changes.iter().try_for_each(|change| {
        let (style, mark) = if change.is_breaking() {
            (RED, '!')
        } else {
            (PLAIN, ' ')
        };
        terminal::line(&[(style, &format!("{mark} {change}"))])
    })
}
