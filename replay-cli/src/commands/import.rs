//! `cargo cassette import`.

use std::collections::{HashMap, HashSet};
use std::path::{self, Path, PathBuf};

use clap::Args;
use replay_runtime::__cli::from_turns;
use replay_runtime::{CassetteStore, FileStore, Finding};

use crate::batch;
use crate::document::{self, Document, Remark};
use crate::failure::{Failure, Result, Status};
use crate::formats::{self, ForeignRecording};
use crate::output::findings;
use crate::output::terminal::{self, GREEN, PLAIN, counted};
use crate::project::{files, paths};

const EXAMPLES: &str = "\
Examples:
  cargo cassette import session.har -o tests/cassettes/checkout.json
  cargo cassette import spec/vcr_cassettes -o tests/cassettes --force";

/// In a folder, a file with one of these that can't be parsed is a damaged recording, not some
/// other file.
const RECORDING_EXTENSIONS: [&str; 5] = ["har", "json", "yaml", "yml", "zz"];

/// Turn another tool's recordings into cassettes
///
/// Reads vcrpy, Ruby VCR, go-vcr, rvcr, reqwest-vcr, HAR and interposition files, and tells them by
/// their content. It redacts as a recording would, and says what it replaced or skipped.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Import {
    /// A recording, or a folder of them
    source: PathBuf,
    /// The cassette to write, or the folder for a folder's cassettes
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace cassettes that exist
    #[arg(long)]
    force: bool,
}

/// A recording that has become a cassette.
struct Imported {
    recording: ForeignRecording,
    replaced: Vec<Finding>,
    output: PathBuf,
}

/// The files that an import must not write to.
struct TakenPaths {
    sources: HashSet<PathBuf>,
    /// The source of each cassette so far. The key is in lower case, since two names that differ
    /// only in case are one file on macOS and Windows.
    outputs: HashMap<String, PathBuf>,
}

impl TakenPaths {
    fn new(sources: &[Result<PathBuf>]) -> Self {
        let sources = sources.iter().flatten();
        Self {
            sources: sources
                .filter_map(|path| path.canonicalize().ok())
                .collect(),
            outputs: HashMap::new(),
        }
    }

    fn take(&mut self, output: &Path, source: &Path) -> Result<()> {
        if output
            .canonicalize()
            .is_ok_and(|output| self.sources.contains(&output))
        {
            let cause = "this is a source, which is never replaced; change -o";
            return Err(Failure::misuse(cause).in_file(output));
        }
        let key = output.to_string_lossy().to_lowercase();
        if let Some(first) = self.outputs.insert(key, source.to_owned()) {
            let clash = format!(
                "{} also becomes {}; rename one",
                first.display(),
                output.display()
            );
            return Err(Failure::finding(clash).in_file(source));
        }
        Ok(())
    }
}

impl Import {
    pub(crate) fn run(self) -> Result<Status> {
        if self.source.is_dir() && self.output.is_file() {
            return Err(
                Failure::misuse("this is a file; to import a folder, give -o a folder")
                    .in_file(&self.output),
            );
        }
        let sources = if self.source.is_dir() {
            self.sources_in_folder()
        } else {
            vec![Ok(self.source.clone())]
        };
        let mut taken = TakenPaths::new(&sources);
        let status = batch::each(sources, |source| self.import(source, &mut taken), report);
        if status == Status::Success && taken.outputs.is_empty() {
            return Err(Failure::finding("found no recording in this folder").in_file(&self.source));
        }
        Ok(status)
    }

    fn import(&self, source: &Path, taken: &mut TakenPaths) -> Result<Option<Imported>> {
        let Some(document) = self.open(source)? else {
            return Ok(None);
        };
        let output = self.output_for(source);
        taken.take(&output, source)?;
        if !self.force {
            files::refuse_overwrite(&output)?;
        }
        convert(source, &document, output).map(Some)
    }

    /// An output folder inside the source holds earlier imports.
    fn sources_in_folder(&self) -> Vec<Result<PathBuf>> {
        let source = self.source.canonicalize().unwrap_or_default();
        let output = self
            .output
            .canonicalize()
            .ok()
            .filter(|output| !source.starts_with(output));
        let is_output = |path: &PathBuf| match (&output, path.canonicalize()) {
            (Some(output), Ok(path)) => path.starts_with(output),
            _ => false,
        };
        paths::walk(&self.source)
            .filter(|file| !file.as_ref().is_ok_and(is_output))
            .collect()
    }

    /// `None` for a file that only shares the folder with the recordings.
    fn open(&self, source: &Path) -> Result<Option<Document>> {
        let is_named = source == self.source;
        match document::open(source) {
            Ok(document) => {
                Ok((is_named || formats::is_recording(&document.root)).then_some(document))
            }
            Err(failure) if is_named || paths::has_extension(source, &RECORDING_EXTENSIONS) => {
                Err(failure)
            }
            Err(_) => Ok(None),
        }
    }

    fn output_for(&self, source: &Path) -> PathBuf {
        let is_folder =
            self.output.is_dir() || self.output.to_string_lossy().ends_with(path::is_separator);
        let name = match source.strip_prefix(&self.source) {
            Ok(below) if source != self.source => below,
            _ if is_folder => Path::new(source.file_name().unwrap_or_default()),
            _ => return self.output.clone(),
        };
        self.output.join(name.with_extension("json"))
    }
}

fn convert(source: &Path, document: &Document, output: PathBuf) -> Result<Imported> {
    let mut recording =
        formats::read(document).map_err(|remark| Failure::finding(remark.in_file(source)))?;
    if recording.exchanges.is_empty()
        && let Some(first) = recording.warnings.first()
    {
        let message = format!("no call can be imported; the first was {}", first.message);
        return Err(Failure::finding(
            Remark::new(first.line, message).in_file(source),
        ));
    }
    let in_source = |error| Failure::from(error).in_file(source);
    let settings = files::settings_for(&output)?;
    let exchanges = std::mem::take(&mut recording.exchanges);
    let (cassette, replaced) = from_turns(exchanges, &settings).map_err(in_source)?;
    FileStore::new(&output).save(&cassette).map_err(in_source)?;
    Ok(Imported {
        recording,
        replaced,
        output,
    })
}

fn report(source: &Path, imported: Result<Option<Imported>>) -> Result<Status> {
    let Some(imported) = imported? else {
        let source = source.display();
        terminal::log(format!("{source}: skipped: not another tool's recording"));
        return Ok(Status::Success);
    };
    let recording = &imported.recording;
    for warning in &recording.warnings {
        terminal::warning(warning.in_file(source));
    }
    let line_of = |entry: usize| recording.lines.get(entry).copied();
    findings::print_replaced(source, &imported.replaced, line_of)?;
    let summary = format!(
        "{}: {} from {} ({})",
        imported.output.display(),
        counted(recording.lines.len(), "call"),
        source.display(),
        recording.format
    );
    terminal::line(&[(GREEN, "wrote "), (PLAIN, &summary)])?;
    Ok(Status::Success)
}
