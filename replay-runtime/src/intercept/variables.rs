//! The environment of an intercepted process: which proxy it uses, and how it looks up names.

use std::net::SocketAddr;
use std::process::Command;
use std::{env, io};

use crate::exchange::{Error, ErrorKind};
use crate::harness::environment::{OUTBOUND_PREFIX, PROXY_VARIABLES};
use crate::net::variables::proxy_variables;

/// Makes `command` use `proxy`, or none.
pub(super) fn apply(command: &mut Command, proxy: Option<SocketAddr>) {
    // The user's own proxy is for our listeners, which reach the real services.
    for name in PROXY_VARIABLES.as_flattened() {
        let value = env::var_os(name).unwrap_or_default();
        command.env(format!("{OUTBOUND_PREFIX}{name}"), value);
        command.env_remove(name);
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

pub(super) fn unwritable(error: io::Error) -> Error {
    let report = format!(
        "`intercept` can't write to the temporary folder {}: {error}",
        env::temp_dir().display()
    );
    Error::new(ErrorKind::Io, report)
}
