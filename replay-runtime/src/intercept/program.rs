//! Intercepting a program that is not a test.

use std::process::Command;
use std::{panic, thread};

use super::roots::{self, Roots};
use super::session::{Method, Session, has_filter};
use super::variables;
use crate::broker::Broker;
use crate::exchange::Error;
use crate::net::Listener;

/// Whether the broker has the setting `intercept`.
pub fn intercepts(broker: &Broker) -> bool {
    broker.settings().intercept == Some(true)
}

/// Gives `broker` the connections of a program.
///
/// `start` gets `command` with the variables that it needs, and should start it and wait for it.
/// It runs on a thread of its own, which is filtered with all that it starts.
pub fn run_program<T: Send>(
    broker: &Broker,
    mut command: Command,
    start: impl FnOnce(Command) -> T + Send,
) -> Result<T, Error> {
    let file = tempfile::NamedTempFile::with_suffix(".pem").map_err(variables::unwritable)?;
    let file = file.into_temp_path();

    Roots::write(file.to_path_buf(), broker.may_dial())?.give_to(&mut command);
    roots::add_own(&file)?;
    let proxy = (!has_filter()).then(|| Listener::bind(0)).transpose()?;
    variables::apply(&mut command, proxy.as_ref().map(Listener::address));
    let intercepted = || {
        let _session = Session::start(broker, proxy.map_or(Method::Filter, Method::ProxyOnly))?;
        Ok(start(command))
    };
    let ending = thread::scope(|scope| scope.spawn(intercepted).join());
    ending.unwrap_or_else(|payload| panic::resume_unwind(payload))
}
