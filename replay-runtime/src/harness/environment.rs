//! The variables that the library reads, but for those of `intercept`. It sets none in its own
//! process.

use std::env::{self, VarError};
use std::path::{Path, PathBuf};

use super::binding::no_broker;
use crate::broker::{Broker, Mode};
use crate::cassette::FileStore;
use crate::exchange::{Error, ErrorKind, shorten};

impl Mode {
    /// The mode that `RECORD` names.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// let builder = Broker::builder(FileStore::new("checkout.json")).mode(Mode::from_env()?);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn from_env() -> Result<Self, Error> {
        env::var_os("RECORD")
            .unwrap_or_default()
            .to_string_lossy()
            .parse()
    }
}

/// Names the test that a process runs again.
pub(super) const RERUN_VARIABLE: &str = "CASSETTE_RERUN";

/// Whether this process runs a test again, or was started by one that does.
pub(crate) fn is_rerun() -> bool {
    env::var_os(RERUN_VARIABLE).is_some()
}

/// Whether the test with this id is the one that is run again.
pub(crate) fn is_rerun_of(test: &str) -> bool {
    env::var_os(RERUN_VARIABLE).is_some_and(|own| own == test)
}

/// The mode of a test. One that is run again is offline, even if it sets `RECORD` itself.
pub(super) fn test_mode() -> Result<Mode, Error> {
    if is_rerun() {
        Ok(Mode::Replay)
    } else {
        Mode::from_env()
    }
}

/// How the tests were started, for the commands that reports give.
pub(super) fn cargo_test() -> &'static str {
    match env::var_os("CASSETTE_TRUST_FOLDER") {
        Some(_) => "cargo cassette trust -- cargo test",
        None => "cargo test",
    }
}

impl FileStore {
    /// The cassette at `path`. Its folder is made when it is saved.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let folder = tempfile::tempdir()?;
    /// let file = folder.path().join("shop/checkout.json");
    /// Broker::builder(FileStore::new(&file)).mode(Mode::Record).build()?.finish()?;
    /// assert!(file.exists());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::logging_to(path_in("CASSETTE_USAGE_LOG"), path.into())
            .sharing_within(&cassette_dir(""))
    }
}

/// Where a package keeps its cassettes: `tests/cassettes`, or `CASSETTE_DIR`, which may be relative
/// to the package.
///
/// ```
/// let folder = replay_runtime::cassette_dir(env!("CARGO_MANIFEST_DIR"));
/// let store = replay_runtime::FileStore::new(folder.join("checkout.json"));
/// ```
pub fn cassette_dir(package_folder: impl AsRef<Path>) -> PathBuf {
    package_folder
        .as_ref()
        .join(path_in("CASSETTE_DIR").unwrap_or_else(|| Path::new("tests").join("cassettes")))
}

/// Where a package is now, which is not where it was built if its tests were moved.
pub(super) fn package_folder(package: &str, built_in: &str) -> PathBuf {
    let is_running = env::var_os("CARGO_PKG_NAME").is_some_and(|running| running == package);
    path_in("CARGO_MANIFEST_DIR")
        .filter(|_| is_running)
        .unwrap_or_else(|| built_in.into())
}

/// The package whose tests Cargo is running, or else the current folder.
pub(super) fn running_package_folder() -> PathBuf {
    path_in("CARGO_MANIFEST_DIR").unwrap_or_default()
}

/// Each in upper case, which wins, and in lower case.
#[cfg(feature = "_listener")]
pub(crate) const PROXY_VARIABLES: [[&str; 2]; 4] = [
    ["ALL_PROXY", "all_proxy"],
    ["HTTP_PROXY", "http_proxy"],
    ["HTTPS_PROXY", "https_proxy"],
    ["NO_PROXY", "no_proxy"],
];

/// In an intercepted process, the user's own proxy variables have this in front of their names.
#[cfg(feature = "_listener")]
pub(crate) const OUTBOUND_PREFIX: &str = "CASSETTE_OUTBOUND_";

pub(super) fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
}

/// The environment variable `name` when the test goes live, and a placeholder in replay.
///
/// Its value is replaced wherever it appears in the cassette.
///
/// ```no_run
/// let authorization = format!("Bearer {}", replay_runtime::secret("SHOP_TOKEN"));
/// ```
///
/// # Panics
///
/// Outside a test with a cassette, and when recording if the variable is not set.
#[track_caller]
pub fn secret(name: &str) -> String {
    let broker = Broker::current().ok_or_else(|| no_broker("`secret`"));
    match broker.and_then(|broker| broker.secret(name)) {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

impl Broker {
    /// Like [`secret`], for this broker.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::from_bytes(r#"{"format": 3, "entries": []}"#);
    /// # let broker = Broker::builder(store).build()?;
    /// # let _entered = broker.enter();
    /// // In replay:
    /// assert_eq!(broker.secret("SHOP_TOKEN")?, "REDACTED_SHOP_TOKEN");
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn secret(&self, name: &str) -> Result<String, Error> {
        // Under `intercept` a driver reads the value itself, so it must be a URL.
        let url = self.surroundings().variables.get(name);
        if let Some(url) = url.filter(|url| !self.goes_live() && url.contains("://")) {
            return Ok(url.clone());
        }
        let value = match self.mode() {
            Mode::Replay => None,
            // Only a call that goes live needs it, and that call is refused.
            Mode::Auto => env::var(name).ok(),
            _ => Some(env::var(name).map_err(|error| self.unusable_variable(name, &error))?),
        };
        Ok(self.issue_secret(name, value))
    }

    fn unusable_variable(&self, name: &str, error: &VarError) -> Error {
        let problem = match error {
            VarError::NotPresent => "is not set",
            VarError::NotUnicode(_) => "is not valid Unicode",
        };
        let name = shorten(&self.mask(name), 80);
        let report = format!(
            "the environment variable {name} {problem}. Set it, or unset RECORD to replay \
             without it."
        );
        self.fault(Error::new(ErrorKind::Settings, report))
    }
}
