//! The folder that holds one cassette's side files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::atomic;
use crate::cassette::format::side_file::SideFile;
use crate::exchange::{Error, ErrorKind};

const SUFFIX: &str = ".bodies";
/// Keeps git from changing the line ends of side files, and from showing them in a diff.
const ATTRIBUTES: &str = "*.bin binary\n";
const ATTRIBUTES_FILE: &str = ".gitattributes";
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// The content of side files, by name.
pub(crate) type SideContents = BTreeMap<String, Vec<Bytes>>;

/// Where the side files of the cassette at `cassette` are.
pub(crate) fn side_folder(cassette: &Path) -> PathBuf {
    let mut folder = cassette.as_os_str().to_owned();
    folder.push(SUFFIX);
    folder.into()
}

/// The cassette whose side files a folder of this name would hold.
pub(super) fn cassette_of(folder: &Path) -> Option<PathBuf> {
    let name = folder.file_name()?.to_str()?.strip_suffix(SUFFIX)?;
    Some(folder.with_file_name(name))
}

/// Removes a cassette's side files, but nothing else that their folder may hold.
pub fn remove_side_files(cassette: &Path) {
    SideFolder::of(cassette, "").retain(|_| false);
}

/// The folder beside one cassette. It need not exist.
#[derive(Clone, Debug)]
pub(crate) struct SideFolder {
    path: PathBuf,
    /// What reports call the cassette.
    location: String,
}

impl SideFolder {
    pub(crate) fn of(cassette: &Path, location: &str) -> Self {
        Self {
            path: side_folder(cassette),
            location: location.to_owned(),
        }
    }

    /// The chunks that a file holds.
    pub(crate) fn read(&self, file: &SideFile) -> Result<Vec<Bytes>, Error> {
        let content = match read_at_most(&self.path.join(&file.name), file.size + 1) {
            Ok(content) => content,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let problem =
                    "is missing. Commit, copy and rename that folder along with its cassette";
                return Err(self.flaw(ErrorKind::Corrupt, file, problem));
            }
            Err(error) => {
                let problem = format!("can't be read: {error}. Correct that");
                return Err(self.flaw(ErrorKind::Io, file, &problem));
            }
        };
        let problem = if content.starts_with(LFS_POINTER) {
            "is a Git LFS pointer. Run `git lfs pull`"
        } else {
            "has been altered. Restore it"
        };
        file.chunks(content.into())
            .ok_or_else(|| self.flaw(ErrorKind::Corrupt, file, problem))
    }

    /// Whether reading a file would give these chunks.
    pub(crate) fn has(&self, file: &SideFile, chunks: &[Bytes]) -> bool {
        file.fits(chunks) && holds(&self.path.join(&file.name), chunks).unwrap_or(false)
    }

    fn flaw(&self, kind: ErrorKind, file: &SideFile, problem: &str) -> Error {
        let report = format!(
            "the side file {}{SUFFIX}/{} {problem}, or record again with RECORD=1.",
            self.location, file.name
        );
        Error::new(kind, report)
    }

    /// Writes the files that the folder lacks, or has with other content.
    pub(crate) fn add(&self, contents: &SideContents) -> io::Result<()> {
        for (name, chunks) in contents {
            let path = self.path.join(name);
            if !holds(&path, chunks).unwrap_or(false) {
                atomic::replace(&path, chunks)?;
            }
        }
        let attributes = self.path.join(ATTRIBUTES_FILE);
        if !contents.is_empty() && !attributes.exists() {
            atomic::replace(&attributes, &[ATTRIBUTES.into()])?;
        }
        Ok(())
    }

    /// The names of the side files that it holds.
    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| SideFile::is_name(name)).collect()
    }

    /// The paths of the side files that are not needed.
    pub(crate) fn unused(&self, is_needed: impl Fn(&String) -> bool) -> Vec<PathBuf> {
        // The folder that a link leads to may serve other cassettes too.
        let is_unused = |name: &String| !is_needed(name) && !self.path.is_symlink();
        let names = self.names().into_iter().filter(is_unused);
        names.map(|name| self.path.join(name)).collect()
    }

    /// Removes the other side files, and the folder once it is empty. A file that can't be removed
    /// does no harm, and goes with a later save.
    pub(crate) fn retain(&self, is_needed: impl Fn(&String) -> bool) {
        atomic::remove_abandoned(&self.path);
        for path in self.unused(is_needed) {
            let _ = fs::remove_file(path);
        }
        if self.names().is_empty() && !self.path.is_symlink() {
            let attributes = self.path.join(ATTRIBUTES_FILE);
            let is_ours = |text: String| text.trim_end() == ATTRIBUTES.trim_end();
            if fs::read_to_string(&attributes).is_ok_and(is_ours) {
                let _ = fs::remove_file(attributes);
            }
            let _ = fs::remove_dir(&self.path);
        }
    }
}

fn read_at_most(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut content = Vec::with_capacity(most);
    file.take(most as u64).read_to_end(&mut content)?;
    Ok(content)
}

/// Whether a file has exactly this content. It is never in memory as a whole.
fn holds(path: &Path, chunks: &[Bytes]) -> io::Result<bool> {
    let mut file = BufReader::new(File::open(path)?);
    let mut buffer = [0; 1 << 14];
    for chunk in chunks {
        for piece in chunk.chunks(buffer.len()) {
            let stored = &mut buffer[..piece.len()];
            file.read_exact(stored)?;
            if stored != piece {
                return Ok(false);
            }
        }
    }
    Ok(file.read(&mut buffer)? == 0)
}
