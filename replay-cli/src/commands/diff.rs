//! `cargo cassette diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use replay_runtime::__cli::{CallEdits, Pairing, edits, is_set_up_file, load_without_side_files};
use replay_runtime::{Cassette, Settings};

use crate::batch;
use crate::failure::{Failure, Result, Status};
use crate::output::page::{Layout, plain};
use crate::output::terminal::{self, BOLD, counted};
use crate::project::{files, paths};
use crate::transcript::changes;

const EXAMPLES: &str = "\
Examples:
  cargo cassette diff old.json new.json
  cargo cassette diff ../main/tests/cassettes tests/cassettes --markdown

As git's diff driver:
  echo '**/tests/cassettes/**/*.json diff=cassette' >>.gitattributes
  git config diff.cassette.command 'cargo cassette diff'";

/// On every system, git gives this name to the missing side of an added or deleted file.
const MISSING: &str = "/dev/null";

/// Say what changed in meaning between two cassettes or two folders, call by call
///
/// Exits with 1 if they differ. Changes that would fail RECORD=verify are marked with "!". Given
/// the arguments that git passes to a diff driver, it exits with 0, as git requires.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, override_usage = "cargo cassette diff [OPTIONS] <OLD> <NEW>")]
pub(crate) struct Diff {
    /// The old cassette or folder, and the new one
    #[arg(required = true, value_name = "PATH")]
    arguments: Vec<PathBuf>,
    #[command(flatten)]
    layout: Layout,
}

impl Diff {
    pub(crate) fn run(self) -> Result<Status> {
        match &self.arguments[..] {
            [old, new] if old.is_dir() && new.is_dir() => self.folders(old, new),
            [old, new] if old.is_dir() != new.is_dir() && old.exists() && new.exists() => Err(
                Failure::misuse("diff takes two cassettes or two folders, and not one of each"),
            ),
            [old, new] => self.print(&[(
                None,
                compare(old, new, &files::settings_for(new)?, files::load)?,
            )]),
            // The last two come with a rename.
            [path, old, _, _, new, _, _] | [_, old, _, _, new, _, _, path, _] => {
                terminal::line(&[(BOLD, &format!("cassette {}", path.display()))])?;
                let compared = files::settings_for(path)
                    .and_then(|settings| compare(old, new, &settings, load_from_git));
                match compared {
                    Ok(calls) if calls.is_empty() => terminal::text("no change in meaning")?,
                    Ok(calls) => self.print(&[(None, calls)]).map(drop)?,
                    Err(failure) => terminal::text(format!("can't compare: {failure}"))?,
                }
                Ok(Status::Success)
            }
            [path] if std::env::var_os("GIT_DIFF_PATH_COUNTER").is_some() => {
                terminal::line(&[(BOLD, &format!("cassette {} is unmerged", path.display()))])?;
                Ok(Status::Success)
            }
            _ => Err(Failure::misuse(
                "diff takes two cassettes or two folders: cargo cassette diff OLD NEW",
            )),
        }
    }

    /// Cassettes are paired by their paths below the folders.
    fn folders(&self, old: &Path, new: &Path) -> Result<Status> {
        let (mut names, mut unreadable) = (BTreeSet::new(), Vec::new());
        for folder in [old, new] {
            for file in paths::json_files(folder) {
                match file {
                    // Each cassette that names it is compared with what it holds.
                    Ok(file) if is_set_up_file(&file) => {}
                    Ok(file) => names.extend(file.strip_prefix(folder).map(Path::to_owned)),
                    failure => unreadable.push(failure),
                }
            }
        }
        let work = |name: &Path| {
            let sides = [old, new].map(|folder| Some(folder.join(name)).filter(|own| own.exists()));
            let remark = match sides {
                [None, _] => " (added)",
                [_, None] => " (removed)",
                _ => "",
            };
            let settings = files::settings_for(&new.join(name))?;
            let [old, new] = sides.map(|own| own.unwrap_or_else(|| MISSING.into()));
            Ok((remark, compare(&old, &new, &settings, files::load)?))
        };
        let mut changed = Vec::new();
        let all = names.into_iter().map(Ok).chain(unreadable).collect();
        let status = batch::each(all, work, |name, compared| {
            let (remark, calls) = compared?;
            if !calls.is_empty() || !remark.is_empty() {
                changed.push((Some(format!("{}{remark}", name.display())), calls));
            }
            Ok(Status::Success)
        });
        Ok(status.max(self.print(&changed)?))
    }

    /// Prints the changes of each cassette, under its name if it has one.
    fn print(&self, files: &[(Option<String>, Vec<CallEdits>)]) -> Result<Status> {
        if files
            .iter()
            .all(|(name, calls)| name.is_none() && calls.is_empty())
        {
            return Ok(Status::Success);
        }
        let items = changes::items(files.iter().map(|(_, calls)| &calls[..]));
        let mut diff = changes::lay_out(&items, self.layout.full);
        let is_folder = files[0].0.is_some();
        if !diff.shared.is_empty() {
            self.layout.print(
                is_folder.then_some("Shared by many calls"),
                "diff",
                &diff.shared,
            )?;
        }
        let mut others = Vec::new();
        for (position, (name, _)) in files.iter().enumerate() {
            match diff.own.remove(&position) {
                Some(lines) => self.layout.print(name.as_deref(), "diff", &lines)?,
                None => others.extend(name.iter().map(|name| plain(format!("  {name}")))),
            }
        }
        if !others.is_empty() {
            let title = format!("{} with no other change", counted(others.len(), "cassette"));
            self.layout.print(Some(&title), "text", &others)?;
        }
        Ok(Status::Findings)
    }
}

fn compare(
    old: &Path,
    new: &Path,
    settings: &Settings,
    load: fn(&Path) -> Result<Cassette>,
) -> Result<Vec<CallEdits>> {
    let load_vetted = |path: &Path| match path == Path::new(MISSING) {
        true => Ok(Cassette::default()),
        false => files::vet(load(path)?, path, settings),
    };
    Ok(edits(
        &load_vetted(old)?,
        &load_vetted(new)?,
        Pairing::ByRequest,
        settings,
    )?)
}

/// git hands over copies with no side files beside them, so those are compared by their names.
fn load_from_git(path: &Path) -> Result<Cassette> {
    let loaded = load_without_side_files(&files::store(path)?)?;
    loaded.ok_or_else(|| Failure::misuse("no such file").in_file(path))
}
