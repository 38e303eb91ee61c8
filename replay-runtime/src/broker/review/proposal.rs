//! Cassettes that wait for a person's decision, and the folders that hold them.
//!
//! Each is two files: a cassette like any other, and a note that says what it is for.

use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};

use serde_json::{Value, json};

use crate::cassette::store::atomic;
use crate::cassette::{Cassette, Entry};
use crate::exchange::{Error, ErrorKind, digest};

const NOTE: &str = "note";
const ORDER_TO_RECORD: &str = "record";

/// Why a proposal was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProposalKind {
    /// Its recording failed.
    Pending,
    /// It is a pending recording with which the test now passes.
    Passing,
    /// The test passes with other requests and the old answers.
    Changed,
    /// The test fails with the answers that there are. It comes with no calls.
    Failing,
}

impl ProposalKind {
    const ALL: [Self; 4] = [Self::Pending, Self::Passing, Self::Changed, Self::Failing];

    fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Passing => "passing",
            Self::Changed => "changed",
            Self::Failing => "failing",
        }
    }
}

/// What could take the place of one cassette.
#[derive(Clone, Debug)]
pub struct Proposal {
    /// Why it was made.
    pub kind: ProposalKind,
    /// The cassette that it would replace, which need not exist.
    pub cassette: PathBuf,
    /// The cassette of the test that made it. Only a shared set-up's is another.
    pub test_cassette: PathBuf,
    /// The package of that test.
    pub package: PathBuf,
    /// The name of that test.
    pub test: String,
    /// The report of its failure, if it failed.
    pub report: String,
    /// The file that holds its calls.
    pub file: PathBuf,
    /// The digest of the cassette's file at the time.
    base: String,
    /// How many entries are its own. The rest are answers that earlier failed runs got.
    calls: usize,
}

/// The test that proposals are about.
#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub(crate) cassette: PathBuf,
    pub(crate) test_cassette: PathBuf,
    pub(crate) package: PathBuf,
}

/// A folder with at most one proposal for each cassette. It need not exist.
#[derive(Clone, Debug)]
pub struct Proposals(pub PathBuf);

impl Proposals {
    /// Those whose cassettes have not changed since, in the order of their cassettes.
    pub fn all(&self) -> Vec<Proposal> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let notes = files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|own| own == NOTE));
        let mut all = Vec::from_iter(notes.filter_map(|note| Proposal::read(&note)));
        all.sort_by(|one, other| one.cassette.cmp(&other.cassette));
        all
    }

    pub(crate) fn get(&self, cassette: &Path) -> Option<Proposal> {
        Proposal::read(&self.path(cassette, NOTE))
    }

    /// Removes the proposal for this cassette, if there is one.
    pub fn remove(&self, cassette: &Path) -> io::Result<()> {
        remove(&self.path(cassette, NOTE))?;
        remove(&self.path(cassette, "json"))
    }

    /// Has the test of this cassette go live in its next run under review.
    pub fn order_recording(&self, cassette: &Path) -> io::Result<()> {
        fs::write(self.path(cassette, ORDER_TO_RECORD), "")
    }

    /// Whether that order stands. A recording that is saved takes it away.
    pub fn awaits_recording(&self, cassette: &Path) -> bool {
        self.path(cassette, ORDER_TO_RECORD).exists()
    }

    pub(crate) fn note_recorded(&self, cassette: &Path) -> io::Result<()> {
        remove(&self.path(cassette, ORDER_TO_RECORD))
    }

    /// Gives the file that now holds `content`. Its first `calls` entries are the run's own.
    pub(crate) fn put(
        &self,
        kind: ProposalKind,
        (subject, test): (&Subject, &str),
        report: &str,
        (content, calls): (&Cassette, usize),
    ) -> Result<PathBuf, Error> {
        let cassette = &subject.cassette;
        let (file, bytes) = (self.path(cassette, "json"), content.to_bytes()?);
        let note = json!({
            "kind": kind.name(),
            "cassette": cassette.to_string_lossy(),
            "test_cassette": subject.test_cassette.to_string_lossy(),
            "package": subject.package.to_string_lossy(),
            "test": test,
            "report": report,
            "base": digest_of(cassette),
            "calls": calls,
        });
        let write = || {
            fs::create_dir_all(&self.0)?;
            // Cargo may have been told to build elsewhere, and git to ignore only that folder.
            fs::write(self.0.join(".gitignore"), "*\n")?;
            remove(&self.path(cassette, NOTE))?;
            atomic::replace(&file, &[bytes.into()])?;
            atomic::replace(&self.path(cassette, NOTE), &[format!("{note:#}\n").into()])
        };
        write().map_err(|error| unusable("write", &file, &error))?;
        Ok(file)
    }

    /// Workspaces may share a target folder, so the name depends on the cassette's whole path.
    fn path(&self, cassette: &Path, extension: &str) -> PathBuf {
        let whole = path::absolute(cassette).unwrap_or_else(|_| cassette.into());
        let stem = whole.file_stem().unwrap_or_default().to_string_lossy();
        let stem = String::from_iter(stem.chars().take(48));
        let digest = digest(whole.as_os_str().as_encoded_bytes());
        self.0.join(format!("{stem}-{}.{extension}", &digest[..12]))
    }
}

impl Proposal {
    /// A damaged note counts as none, since anything under `target` can be made again.
    fn read(path: &Path) -> Option<Self> {
        let note: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        let text = |key: &str| note[key].as_str().map(str::to_owned);
        let mut kinds = ProposalKind::ALL.into_iter();
        let proposal = Self {
            kind: kinds.find(|kind| note["kind"] == kind.name())?,
            cassette: text("cassette")?.into(),
            test_cassette: text("test_cassette")?.into(),
            package: text("package")?.into(),
            test: text("test")?,
            report: text("report")?,
            file: path.with_extension("json"),
            base: text("base")?,
            calls: note["calls"].as_u64()?.try_into().ok()?,
        };
        proposal.is_current().then_some(proposal)
    }

    /// Whether the cassette is still as it was when this was made.
    pub fn is_current(&self) -> bool {
        self.base == digest_of(&self.cassette)
    }

    /// The cassette that it proposes.
    pub fn load(&self) -> Result<Cassette, Error> {
        Ok(self.load_all()?.0)
    }

    /// That cassette, and the answers of earlier runs.
    pub(super) fn load_all(&self) -> Result<(Cassette, Vec<Entry>), Error> {
        let bytes = fs::read(&self.file).map_err(|error| unusable("read", &self.file, &error))?;
        let mut cassette = Cassette::from_bytes(bytes)?;
        let own = self.calls.min(cassette.entries.len());
        let earlier = cassette.entries.split_off(own);
        Ok((cassette, earlier))
    }
}

/// Empty if there is no such file.
fn digest_of(file: &Path) -> String {
    fs::read(file).map_or_else(|_| String::new(), |bytes| digest(&bytes))
}

fn remove(file: &Path) -> io::Result<()> {
    match fs::remove_file(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn unusable(verb: &str, file: &Path, error: &io::Error) -> Error {
    let report = format!("can't {verb} {}: {error}", file.display());
    Error::new(ErrorKind::Io, report)
}
