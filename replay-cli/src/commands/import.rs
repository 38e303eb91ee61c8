use std::collections::{HashMap, HashSet};
use std::path::{self, Path, PathBuf};

use clap::Args;
use replay_runtime::{Cassette, CassetteStore, FileStore, Finding};

use crate::batch;
use crate::document::{self, Document, Remark};
use crate::failure::{Failure, Result, Status};
use crate::formats::{self, Recording};
use crate::output::findings;
use crate::output::terminal::{self, GREEN, PLAIN, counted};
use crate::project::files;

const EXAMPLES: &str = "\
Examples:
  cargo cassette import session.har -o tests/cassettes/checkout.json
  cargo cassette import spec/vcr_cassettes -o tests/cassettes --force";

/// In a folder, a file with one of these that can't be parsed is a damaged recording, not some other file.
const RECORDING_EXTENSIONS: [&str; 5] = ["har", "json", "yaml", "yml", "zz"];

/// Turn another tool's recordings into cassettes
///
/// Reads vcrpy, Ruby VCR, go-vcr, rvcr, reqwest-vcr, HAR and interposition files, and tells them by their content. It
/// redacts as a recording would, and says what it replaced or skipped.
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

struct Imported {
    recording: Recording,
    replaced: Vec<Finding>,
    output: PathBuf,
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
        let originals: HashSet<_> = sources
            .iter()
            .flatten()
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        // In lower case, since two names that differ only in case are one file on macOS and Windows.
        let mut written = HashMap::<String, PathBuf>::new();
        let import = |source: &Path| {
            let Some(document) = self.open(source)? else {
                return Ok(None);
            };
            let output = self.output_for(source);
            if output
                .canonicalize()
                .is_ok_and(|output| originals.contains(&output))
            {
                return Err(Failure::misuse(
                    "this is a source, which is never replaced; change -o",
                )
                .in_file(&output));
            }
            if let Some(first) =
                written.insert(output.to_string_lossy().to_lowercase(), source.to_owned())
            {
                let clash = format!(
                    "{} also becomes {}; rename one",
                    first.display(),
                    output.display()
                );
                return Err(Failure::finding(clash).in_file(source));
            }
            files::refuse_overwrite(&output, self.force)?;
            convert(source, &document, output).map(Some)
        };
        let status = batch::each(sources, import, report);
        if status == Status::Success && written.is_empty() {
            return Err(Failure::finding("found no recording in this folder").in_file(&self.source));
        }
        Ok(status)
    }

    /// An output folder inside the source holds earlier imports.
    fn sources_in_folder(&self) -> Vec<Result<PathBuf>> {
        let source = self.source.canonicalize().unwrap_or_default();
        let output = self
            .output
            .canonicalize()
            .ok()
            .filter(|output| !source.starts_with(output));
        let is_output = |path: &PathBuf| {
            path.canonicalize()
                .ok()
                .zip(output.as_ref())
                .is_some_and(|(path, output)| path.starts_with(output))
        };
        files::walk(&self.source)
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
            Err(failure) if is_named || files::has_extension(source, &RECORDING_EXTENSIONS) => {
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
    if let ([], [first, ..]) = (&recording.exchanges[..], &recording.warnings[..]) {
        let remark = Remark::new(
            first.line,
            format!("no call can be imported; the first was {}", first.message),
        );
        return Err(Failure::finding(remark.in_file(source)));
    }
    let converted = Cassette::from_exchanges(
        recording.exchanges.drain(..),
        &files::settings_for(&output)?,
    );
    let (cassette, replaced) = converted.map_err(|error| Failure::from(error).in_file(source))?;
    FileStore::new(&output)
        .save(&cassette)
        .map_err(|error| Failure::from(error).in_file(source))?;
    Ok(Imported {
        recording,
        replaced,
        output,
    })
}

fn report(source: &Path, imported: Result<Option<Imported>>) -> Result<Status> {
    let Some(Imported {
        recording,
        replaced,
        output,
    }) = imported?
    else {
        terminal::log(format!(
            "{}: skipped: not another tool's recording",
            source.display()
        ));
        return Ok(Status::Success);
    };
    recording
        .warnings
        .iter()
        .for_each(|warning| terminal::warning(warning.in_file(source)));
    findings::print_replaced(source, &replaced, |entry| {
        recording.lines.get(entry).copied()
    })?;
    let (calls, format) = (counted(recording.lines.len(), "call"), recording.format);
    let summary = format!(
        "{}: {calls} from {} ({format})",
        output.display(),
        source.display()
    );
    terminal::line(&[(GREEN, "wrote "), (PLAIN, &summary)])?;
    Ok(Status::Success)
}
