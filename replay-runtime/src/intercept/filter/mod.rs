//! Linux: a seccomp filter stops the test's network calls, and a supervisor thread answers them.

mod dns;
mod names;
mod own;
mod socket;
mod stub;
mod supervisor;
mod table;
mod tcp;
mod udp;
mod unix;

use std::sync::{Arc, mpsc};
use std::{io, thread};

use replay_seccomp::Filter;
use tokio::runtime::Handle;

use self::names::Names;
use self::stub::Stub;
use self::supervisor::Supervisor;
use self::tcp::{Arrivals, Connections};
use self::udp::Datagrams;
use super::traffic::Dispatcher;
use crate::broker::Broker;
use crate::exchange::{Error, ErrorKind};
use crate::host::threads;
use crate::net::Listener;

/// Whether this system lets us install the filter.
pub(super) fn probe() -> io::Result<()> {
    Filter::probe()
}

/// Filters the calling thread and all that it starts. Gives the runtime that serves them.
pub(super) fn install(broker: &Broker, dispatcher: Arc<Dispatcher>) -> Result<Handle, Error> {
    let rules = dispatcher.rules.clone();
    let names = Arc::new(Names::default());
    let listener = Listener::bind(0)?;
    let arrivals = Arc::new(Arrivals::new(
        listener.address(),
        names.clone(),
        dispatcher.clone(),
    ));
    let connections = Connections::new(rules.clone(), names.clone(), arrivals.clone());
    let runtime = listener.serve(broker, move |stream| arrivals.clone().serve(stream))?;

    let stub = Stub::start(&runtime, rules.broker.clone(), names.clone()).map_err(failed)?;
    let datagrams = Datagrams::new(rules.clone(), names, stub);
    let unix = unix::UnixSockets::new(dispatcher, runtime.clone());
    let supervisor = Supervisor::new(rules.broker.clone(), connections, datagrams, unix);

    // Our own threads must be running first, or they would be filtered too.
    threads::stay_unfiltered().map_err(failed)?;
    let (send_filter, filter) = mpsc::channel();
    thread::Builder::new()
        .name("cassette-supervisor".into())
        .spawn(move || filter.recv().map(|filter| supervisor.run(&filter)))
        .map_err(failed)?;
    let _ = send_filter.send(Filter::install().map_err(failed)?);
    Ok(runtime)
}

fn failed(error: io::Error) -> Error {
    let report = format!("`intercept` can't install its filter: {error}");
    Error::new(ErrorKind::Io, report)
}
