//! The environment of an intercepted process: whom it trusts, and which proxy it uses.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use crate::exchange::{Error, ErrorKind};
use crate::harness::environment::{OUTBOUND_PREFIX, PROXY_VARIABLES};
use crate::net::variables::{ROOT_VARIABLES, proxy_variables};
use crate::net::{Authority, tls};

/// Makes `command` trust the file `roots`, and use `proxy` or none.
pub(super) fn apply(command: &mut Command, roots: &Path, proxy: Option<SocketAddr>) {
    // The user's own proxy is for our listeners, which reach the real services.
    for name in PROXY_VARIABLES.as_flattened() {
        let value = env::var_os(name).unwrap_or_default();
        command.env(format!("{OUTBOUND_PREFIX}{name}"), value);
        command.env_remove(name);
    }
    for name in ROOT_VARIABLES {
        command.env(name, roots);
    }
    if let Some(address) = proxy {
        command.envs(proxy_variables(&format!("http://{address}")));
        return;
    }
    // In replay every name resolves, so a search domain that is tried first would become part of the host.
    let mut options = env::var_os("RES_OPTIONS").unwrap_or_default();
    options.push(" ndots:0");
    command.env("RES_OPTIONS", options);
}

/// Starts the file `roots` with what clients trust now. Real servers are still checked by these.
pub(super) fn write_real_roots(roots: &Path) -> Result<(), Error> {
    let named = ROOT_VARIABLES.into_iter().filter_map(env::var_os);
    let mut files: BTreeSet<PathBuf> = named.map(PathBuf::from).collect();
    // It gives the file that SSL_CERT_FILE names, or else the system's.
    files.extend(openssl_probe::probe().cert_file);
    let mut pem = Vec::new();
    // A file that we can't read is of no use to clients either.
    for text in files.iter().filter_map(|file| fs::read(file).ok()) {
        pem.extend(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
        pem.push(b'\n');
    }
    // macOS and Windows keep theirs in a store.
    if pem.is_empty() {
        let stored = rustls_native_certs::load_native_certs().certs;
        pem.extend(
            stored
                .iter()
                .flat_map(|root| tls::pem("CERTIFICATE", root).into_bytes()),
        );
    }
    fs::write(roots, pem).map_err(unwritable)
}

/// Adds this process's certificate authority to the file `roots`.
pub(super) fn add_own_root(roots: &Path) -> Result<(), Error> {
    let pem = &Authority::get()?.pem;
    let file = File::options().append(true).open(roots);
    let written = file.and_then(|mut file| file.write_all(pem.as_bytes()));
    written.map_err(unwritable)
}

pub(super) fn unwritable(error: io::Error) -> Error {
    let report = format!(
        "`intercept` can't write to the temporary folder {}: {error}",
        env::temp_dir().display()
    );
    Error::new(ErrorKind::Io, report)
}
