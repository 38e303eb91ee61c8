//! Errors, which the caller gets alike in every mode.

use std::error::Error;
use std::io;

use replay_runtime::replayable;
use serde::{Deserialize, Serialize};

use super::{in_both_modes, real};

#[derive(Serialize, Deserialize)]
enum StoredIo {
    NotFound,
    Other(String),
}

impl From<io::Error> for StoredIo {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound {
            Self::NotFound
        } else {
            Self::Other(error.to_string())
        }
    }
}

impl From<StoredIo> for io::Error {
    fn from(stored: StoredIo) -> Self {
        match stored {
            StoredIo::NotFound => io::ErrorKind::NotFound.into(),
            StoredIo::Other(message) => Self::other(message),
        }
    }
}

type Fallible<T> = io::Result<T>;

#[replayable(error_as = StoredIo)]
trait Disk {
    fn read(&self, name: &str) -> io::Result<String>;
    #[replayable(error_from = Into::into)]
    fn parse(&self, text: &str) -> Result<u8, Box<dyn Error + Send + Sync + 'static>>;
    #[replayable(error_from = io::Error::other)]
    fn remove(&self) -> Fallible<()>;
    fn exists(&self) -> bool;
}

#[replayable]
trait Checked {
    fn halve(&self, number: u8) -> Result<u8, (u8, String)>;
}

impl Disk for tempfile::TempDir {
    fn read(&self, name: &str) -> io::Result<String> {
        std::fs::read_to_string(self.path().join(name))
    }

    fn parse(&self, text: &str) -> Result<u8, Box<dyn Error + Send + Sync>> {
        Ok(text.parse()?)
    }

    fn remove(&self) -> Fallible<()> {
        Err(io::Error::new(io::ErrorKind::ResourceBusy, "in use"))
    }

    fn exists(&self) -> bool {
        self.path().exists()
    }
}

impl Checked for () {
    fn halve(&self, number: u8) -> Result<u8, (u8, String)> {
        if number.is_multiple_of(2) {
            Ok(number / 2)
        } else {
            Err((number, "is odd".into()))
        }
    }
}

#[test]
fn error_as_keeps_what_the_stored_type_keeps() {
    let (result, _) = in_both_modes(|| {
        let disk = ReplayableDisk::new(real(tempfile::tempdir().unwrap()));
        let error = disk.read("absent").unwrap_err();
        (disk.exists(), error.kind(), error.raw_os_error())
    });
    assert_eq!(result, (true, io::ErrorKind::NotFound, None));
}

#[test]
fn error_from_rebuilds_an_error_from_its_message() {
    let (result, _) = in_both_modes(|| {
        let disk = ReplayableDisk::new(real(tempfile::tempdir().unwrap()));
        let error = disk.parse("x").unwrap_err();
        (
            disk.parse("7").unwrap(),
            error.to_string(),
            error.is::<std::num::ParseIntError>(),
        )
    });
    assert_eq!(result, (7, "invalid digit found in string".into(), false));
}

#[test]
fn an_option_on_the_method_reaches_an_alias_of_any_name() {
    let (result, _) = in_both_modes(|| {
        let error = ReplayableDisk::new(real(tempfile::tempdir().unwrap()))
            .remove()
            .unwrap_err();
        (error.kind(), error.to_string())
    });
    assert_eq!(result, (io::ErrorKind::Other, "in use".into()));
}

#[test]
fn a_serde_error_needs_no_option() {
    let (result, _) =
        in_both_modes(|| [4, 5].map(|number| ReplayableChecked::new(real(())).halve(number)));
    assert_eq!(result, [Ok(2), Err((5, "is odd".into()))]);
}
