//! The certificates that an intercepted process trusts.
//!
//! A client parses its roots when it is built. The public ones take it longer than all the rest of a
//! short test, and a replay reaches no server that they could certify, so it goes without them.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::variables::unwritable;
use crate::exchange::Error;
use crate::net::variables::ROOT_VARIABLES;
use crate::net::{Authority, tls};
use crate::syntax::{find, without_bom};

/// Names a folder of roots, which clients read beside the file.
const FOLDER_VARIABLE: &str = "SSL_CERT_DIR";

/// Where Debian, Fedora, Arch and SUSE keep the roots that were added to the public ones. A server
/// that the test itself starts may have its certificate from one, as with mkcert.
const LOCAL_FOLDERS: [&str; 4] = [
    "/usr/local/share/ca-certificates",
    "/etc/pki/ca-trust/source/anchors",
    "/etc/ca-certificates/trust-source/anchors",
    "/usr/share/pki/trust/anchors",
];

/// The public roots take about 200 kB, and a private one 2 kB.
const LONGEST_PRIVATE_FILE: u64 = 64 << 10;
/// There are about 150 public roots.
const MOST_PRIVATE_FILES: usize = 50;

/// A file of trusted certificates, for one process and those that it starts.
pub(super) struct Roots {
    file: PathBuf,
    has_public: bool,
}

impl Roots {
    /// Starts `file` with what clients trust now. Real servers are still checked by these.
    pub(super) fn write(file: PathBuf, reaches_network: bool) -> Result<Self, Error> {
        let named = ROOT_VARIABLES.into_iter().filter_map(env::var_os);
        let mut sources: BTreeSet<PathBuf> = named.map(PathBuf::from).collect();
        // Other systems keep added roots in one store with the public ones.
        let has_public = reaches_network || !cfg!(target_os = "linux");
        if has_public {
            // It gives the file that SSL_CERT_FILE names, or else the system's.
            sources.extend(openssl_probe::probe().cert_file);
        } else {
            sources.extend(LOCAL_FOLDERS.into_iter().flat_map(files_in));
            let is_private = |own: fs::Metadata| own.len() <= LONGEST_PRIVATE_FILE;
            sources.retain(|source| source.metadata().is_ok_and(is_private));
        }
        let mut pem = Vec::new();
        // A file that we can't read is of no use to clients either.
        for text in sources.iter().flat_map(fs::read) {
            if find(&text, b"-----BEGIN").is_some() {
                pem.extend(without_bom(&text));
                pem.push(b'\n');
            }
        }
        // macOS and Windows keep theirs in a store.
        if pem.is_empty() && has_public {
            for root in rustls_native_certs::load_native_certs().certs {
                pem.extend(tls::pem("CERTIFICATE", &root).into_bytes());
            }
        }
        fs::write(&file, pem).map_err(unwritable)?;
        Ok(Self { file, has_public })
    }

    pub(super) fn give_to(&self, command: &mut Command) {
        for name in ROOT_VARIABLES {
            command.env(name, &self.file);
        }
        let folders = env::var_os(FOLDER_VARIABLE).filter(|_| !self.has_public);
        let is_public = |folder: PathBuf| files_in(folder).nth(MOST_PRIVATE_FILES).is_some();
        if folders.is_some_and(|folders| env::split_paths(&folders).all(is_public)) {
            command.env_remove(FOLDER_VARIABLE);
        }
    }
}

/// Adds this process's certificate authority to a file of roots.
pub(super) fn add_own(file: &Path) -> Result<(), Error> {
    let pem = &Authority::get()?.pem;
    let file = File::options().append(true).open(file);
    let written = file.and_then(|mut file| file.write_all(pem.as_bytes()));
    written.map_err(unwritable)
}

fn files_in(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
