//! Keeping two tests from recording to one file.
//!
//! The tests may be in different processes, so a claim is a file beside the test's executable. It
//! lapses when the executable or the source of the test that made it changes.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use crate::exchange::{Error, ErrorKind, digest};

/// Fails if another test records to `cassette`.
///
/// `source` is the test's `file!()`, which is relative to the workspace of `package`.
pub(super) fn claim(
    cassette: &Path,
    test: &str,
    package: &Path,
    source: &str,
) -> Result<(), Error> {
    let mut candidates = package.ancestors().map(|folder| folder.join(source));
    let source = candidates.find(|path| path.is_file()).unwrap_or_default();
    let holder = try_claim(cassette, test, &source).map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("can't note beside the test's executable which cassette it records: {error}"),
        )
    })?;
    let Some((holder, path)) = holder else {
        return Ok(());
    };
    let report = format!(
        "two tests record to one cassette\n\n  {holder}\n    {path}\n  {test}\n    {}\n\n  \
         Names that differ only in letter case are one file on macOS and Windows. Give each \
         test its own name;\n  \
         `{{test}}` in a name is replaced by the test function's, which differs for each case \
         of a parameterised test.",
        cassette.display()
    );
    Err(Error::new(ErrorKind::Settings, report))
}

/// The other test that holds the claim, and the path as it spells it.
fn try_claim(cassette: &Path, test: &str, source: &Path) -> io::Result<Option<(String, String)>> {
    let executable = std::env::current_exe()?;
    let path = cassette.display().to_string();
    let folder = executable.with_file_name("cassette-claims");
    fs::create_dir_all(&folder)?;
    let name = digest(path.to_lowercase().as_bytes());
    let mut file = File::options()
        .create(true)
        .truncate(false)
        .read(true)
        .write(true)
        .open(folder.join(name))?;
    file.lock()?;
    let mut held = String::new();
    file.read_to_string(&mut held)?;
    if let [holder, held_path, held_executable, held_source, held_stamp] =
        held.lines().collect::<Vec<_>>()[..]
        && holder != test
        && held_stamp == stamp(held_executable.as_ref(), held_source.as_ref())
    {
        return Ok(Some((holder.into(), held_path.into())));
    }
    file.set_len(0)?;
    file.rewind()?;
    write!(
        file,
        "{test}\n{path}\n{}\n{}\n{}\n",
        executable.display(),
        source.display(),
        stamp(&executable, source)
    )?;
    Ok(None)
}

/// Changes when either file does.
fn stamp(executable: &Path, source: &Path) -> String {
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    format!("{:?}", [modified(executable), modified(source)])
}
