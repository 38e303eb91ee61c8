//! A cassette in a file.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{self, Component, Path, PathBuf};

use super::atomic;
use super::interface::CassetteStore;
use super::set_up_folder::{self, is_set_up_file};
use super::side_folder::SideFolder;
use crate::cassette::format::side_file::Message;
use crate::cassette::format::{self, LargeBodies, Written};
use crate::cassette::model::Cassette;
use crate::exchange::{Error, ErrorKind};

thread_local! {
    /// While [`stores_reached`] runs, the stores that this thread has called.
    static REACHED: RefCell<Option<Vec<FileStore>>> = const { RefCell::new(None) };
}

/// Runs `call`, and gives each [`FileStore`] that it asked for a cassette or a location.
pub(super) fn stores_reached<T>(call: impl FnOnce() -> T) -> (T, Vec<FileStore>) {
    let outer = REACHED.replace(Some(Vec::new()));
    let output = call();
    (output, REACHED.replace(outer).unwrap_or_default())
}

/// A cassette in a file, with its bodies over 1 MiB in the folder `FILE.bodies` beside it.
///
/// The statements that build a database's schema go in a file that cassettes share, in the folder
/// `set-up`. That is in `tests/cassettes` for a cassette below there, and otherwise beside it.
///
/// A save is atomic: whatever happens, the old cassette or the new one is there, whole.
///
/// ```no_run
/// use replay_runtime::{Broker, FileStore};
///
/// let broker = Broker::builder(FileStore::new("tests/cassettes/checkout.json")).build()?;
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FileStore {
    path: PathBuf,
    location: String,
    /// Where `cargo cassette prune` learns which files the tests open.
    usage_log: Option<PathBuf>,
    /// The folder of all the package's cassettes, if this one is below it.
    root: Option<PathBuf>,
}

impl FileStore {
    pub(crate) fn logging_to(usage_log: Option<PathBuf>, path: PathBuf) -> Self {
        Self {
            location: path.display().to_string(),
            path,
            usage_log,
            root: None,
        }
    }

    /// Shares set-ups with the other cassettes in `folder`, which may be relative to any package.
    pub(crate) fn sharing_within(mut self, folder: &Path) -> Self {
        let folder =
            PathBuf::from_iter(folder.components().filter(|own| *own != Component::CurDir));
        let root = self
            .path
            .ancestors()
            .skip(1)
            .find(|own| own.ends_with(&folder));
        self.root = root.map(Path::to_owned);
        self
    }

    /// Names the file from `folder` in reports, if it is inside.
    pub(crate) fn shown_from(mut self, folder: &Path) -> Self {
        let shown = self.path.strip_prefix(folder).unwrap_or(&self.path);
        self.location = shown.display().to_string();
        self
    }

    /// The cassette with its large responses left in their side files, for replay to read.
    pub(super) fn load_lazily(&self) -> Result<Option<Cassette>, Error> {
        let fetch = |name: &str| set_up_folder::read(&self.real_path(), name);
        let mut loaded =
            self.load_with(|file| format::read_shared(file, &self.location, &fetch))?;
        if let Some(cassette) = &mut loaded
            && !cassette.unread.is_empty()
        {
            cassette.side_folder = Some(SideFolder::of(&self.real_path(), &self.location));
            // A request is needed for its key.
            cassette.read_side_files(Message::Request)?;
        }
        Ok(loaded)
    }

    /// The cassette with a description in the place of each side file and shared set-up.
    pub(crate) fn load_without_side_files(&self) -> Result<Option<Cassette>, Error> {
        self.load_with(|file| format::read_outline(file, &self.location))
    }

    fn load_with(
        &self,
        read: impl FnOnce(&[u8]) -> Result<Cassette, Error>,
    ) -> Result<Option<Cassette>, Error> {
        self.note_reached();
        self.log_usage()?;
        match self.read() {
            Ok(Some(bytes)) => read(&bytes).map(Some),
            Ok(None) => Err(format::file_too_large(&self.location)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => {
                let report = format!("can't read {}: {error}", self.location);
                Err(Error::new(ErrorKind::Io, report))
            }
        }
    }

    /// The side files that the cassette does not name, as a merge leaves them.
    pub(crate) fn unused_side_files(&self) -> Vec<PathBuf> {
        let folder = SideFolder::of(&self.real_path(), &self.location);
        if folder.names().is_empty() {
            return Vec::new();
        }
        // A save writes side files before the cassette that names them.
        let _locks = atomic::lock([self.real_path()].into_iter());
        let Ok(Some(cassette)) = self.load_without_side_files() else {
            return Vec::new();
        };
        folder.unused(|name| cassette.unread.iter().any(|body| body.file.name == *name))
    }

    fn note_reached(&self) {
        REACHED.with_borrow_mut(|reached| {
            if let Some(stores) = reached {
                stores.push(self.clone());
            }
        });
    }

    fn log_usage(&self) -> Result<(), Error> {
        let Some(log) = &self.usage_log else {
            return Ok(());
        };
        let append = || {
            let line = format!("{}\n", path::absolute(&self.path)?.display());
            let mut file = File::options().create(true).append(true).open(log)?;
            file.write_all(line.as_bytes())
        };
        append().map_err(|error| {
            let report = format!("can't write CASSETTE_USAGE_LOG, {}: {error}", log.display());
            Error::new(ErrorKind::Io, report)
        })
    }

    /// The file's bytes, or `None` if it is past the size limit.
    fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let file = File::open(&self.path)?;
        let length = file.metadata()?.len();
        let limit = format::MAX_FILE as u64;
        if length > limit {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(length as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// The file that a save replaces, so that a link stays a link.
    pub(super) fn real_path(&self) -> PathBuf {
        let real = fs::canonicalize(&self.path).or_else(|_| path::absolute(&self.path));
        real.unwrap_or_else(|_| self.path.clone())
    }

    /// Side files are named by their content, so the new ones can be there before the cassette
    /// changes, and the old ones until it has.
    fn replace(&self, written: Written) -> io::Result<()> {
        let path = self.real_path();
        let folder = SideFolder::of(&path, &self.location);
        atomic::remove_abandoned(&path.with_file_name(""));
        let old_names = folder.names();
        let replaced = folder.add(&written.side_files).and_then(|()| {
            // A link may lead out of the root, and a cassette that is yet to be made has no real path.
            let real_folder = atomic::make_folder(&path)?.canonicalize()?;
            let real = real_folder.join(path.file_name().unwrap_or_default());
            let root = self.root.as_ref().and_then(|own| own.canonicalize().ok());
            let root = root.filter(|own| real.starts_with(own));
            let replace = || atomic::replace(&path, &[written.file.into()]);
            set_up_folder::update(&real, root.as_deref(), &written.set_ups, replace)
        });
        match replaced {
            Ok(()) => folder.retain(|name| written.side_files.contains_key(name)),
            Err(_) => folder.retain(|name| old_names.contains(name)),
        }
        replaced
    }
}

impl CassetteStore for FileStore {
    fn load(&self) -> Result<Option<Cassette>, Error> {
        let mut loaded = self.load_lazily()?;
        if let Some(cassette) = &mut loaded {
            cassette.read_side_files(Message::Response)?;
        }
        Ok(loaded)
    }

    fn save(&self, cassette: &Cassette) -> Result<(), Error> {
        self.log_usage()?;
        if is_set_up_file(&self.path) {
            let report = format!(
                "{} is a set-up that cassettes share. It changes when they are recorded or scrubbed.",
                self.location
            );
            return Err(Error::new(ErrorKind::Settings, report));
        }
        let written = format::share_set_ups(cassette, cassette.write(LargeBodies::InSideFiles)?);
        self.replace(written).map_err(|error| {
            let report = format!(
                "can't write {}: {error}\nAny old cassette is unchanged. Check that the folder \
                 can be written and that the disk has room.",
                self.location
            );
            Error::new(ErrorKind::Io, report)
        })
    }

    fn location(&self) -> String {
        self.note_reached();
        self.location.clone()
    }
}
