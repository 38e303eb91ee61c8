//! Linux: a seccomp filter stops the test's network calls, and a supervisor thread answers them.

mod own;
mod socket;
mod supervisor;
mod tcp;
mod udp;

use std::sync::mpsc;
use std::{io, thread};

use replay_seccomp::Filter;

use self::supervisor::Supervisor;
use super::network::Network;
use crate::exchange::{Error, ErrorKind};
use crate::host::threads;

/// Whether this system lets us install the filter.
pub(super) fn probe() -> io::Result<()> {
    Filter::probe()
}

/// Filters the calling thread and all that it starts.
pub(super) fn install(network: Network) -> Result<(), Error> {
    let supervisor = Supervisor::new(network);
    // Our own threads must be running first, or they would be filtered too.
    threads::stay_unfiltered().map_err(failed)?;
    let (send_filter, filter) = mpsc::channel();
    thread::Builder::new()
        .name("cassette-supervisor".into())
        .spawn(move || filter.recv().map(|filter| supervisor.run(&filter)))
        .map_err(failed)?;
    let _ = send_filter.send(Filter::install().map_err(failed)?);
    Ok(())
}

fn failed(error: io::Error) -> Error {
    let report = format!("`intercept` can't install its filter: {error}");
    Error::new(ErrorKind::Io, report)
}
