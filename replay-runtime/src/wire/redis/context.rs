//! What the connections to one stand-in server share.

use std::sync::Arc;

use super::session::output::Output;
use super::session::scripts::Scripts;
use super::upstream::{RealServer, Upstream};
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, Request, shorten};
use crate::net::{Backlog, Observer};

/// The broker, the real server, and what is known of its scripts.
pub(crate) struct Context {
    pub(super) broker: WeakBroker,
    /// In replay there is none.
    pub(super) real_server: Option<Arc<RealServer>>,
    pub(super) scripts: Scripts,
    pub(super) backlog: Backlog,
    pub(super) observer: Option<Observer>,
}

impl Context {
    pub(super) fn upstream(&self) -> Upstream {
        Upstream::new(self.broker.clone(), self.real_server.clone())
    }

    /// Passes on the server's failure as a broken connection, and a fault as an error reply.
    pub(super) fn deliver(&self, error: Error, broker: &Broker, call: &Request, output: &Output) {
        let Some(failure) = error.transport() else {
            self.log(broker, call, error.kind().as_str());
            return output.report(&broker.fault_in(call, &error));
        };
        let message = shorten(&broker.mask(failure.message()), 400);
        let outcome = format!("{} ({message})", failure.kind().as_str());
        self.log(broker, call, &outcome);
        if self.observer.is_none() {
            // The client learns only that its connection closed.
            eprintln!("{} -> {outcome}", broker.title(call));
        }
        output.fail(failure.kind());
    }

    pub(super) fn log(&self, broker: &Broker, call: &Request, outcome: &str) {
        if let Some(observer) = &self.observer {
            observer(&format!("{} -> {outcome}", broker.title(call)));
        }
    }
}
