//! What the connections to one stand-in server share.

use super::encryption::Encryption;
use super::real_server::RealServer;
use super::url::Url;
use crate::broker::servers::KnownServer;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, Request, Response, shorten};
use crate::harness::no_broker;
use crate::net::{Backlog, Observer};
use crate::protocol::names::SERVER;

/// Stands in for one real server, whether its clients come from a listener or from `intercept`.
pub(crate) struct StandIn {
    broker: WeakBroker,
    pub(super) server: KnownServer,
    /// Replay has none.
    pub(super) real_server: Option<RealServer>,
    /// The real server's URL. There is none under `intercept`, and replay may do without.
    pub(super) url: Option<Url>,
    /// Its clients believe that they have reached the real server.
    pub(super) is_intercepted: bool,
    /// They have begun with TLS, which has been ended for them.
    pub(super) has_tls: bool,
    /// Unset if clients were given its URL, which says nothing of the real server's TLS.
    pub(super) encryption: Option<Encryption>,
    /// The names that clients know it by.
    pub(super) names: Vec<String>,
    pub(super) backlog: Backlog,
    pub(super) observer: Option<Observer>,
}

impl StandIn {
    pub(super) fn new(
        broker: &Broker,
        names: Vec<String>,
        server: KnownServer,
        real_server: Option<RealServer>,
    ) -> Self {
        Self {
            broker: broker.downgrade(),
            server,
            real_server,
            url: None,
            is_intercepted: false,
            has_tls: false,
            encryption: None,
            names,
            backlog: Backlog::of(broker),
            observer: None,
        }
    }

    /// Says in a request which server it is for.
    pub(super) fn labelled(&self, request: Request) -> Request {
        match &self.server.label {
            Some(label) => request.with_header(SERVER, label),
            None => request,
        }
    }

    /// What a condition calls this server of `protocol`.
    pub(super) fn label(&self, protocol: &str) -> String {
        match &self.server.label {
            Some(label) => format!("{protocol} {label}"),
            None => protocol.to_owned(),
        }
    }

    /// Fails once the test has ended.
    pub(super) fn broker(&self) -> Result<Broker, Error> {
        self.broker.upgrade().ok_or_else(|| no_broker("this call"))
    }

    /// Fails the test, unless that has been done for this error, or the test has ended.
    pub(super) fn fault(&self, error: Error) -> Error {
        match self.broker.upgrade() {
            Some(broker) if !error.is_noted() && !broker.is_finished() => broker.fault(error),
            _ => error,
        }
    }

    /// Notes whether the client of `request` has logged in. Replay refuses one that should have.
    pub(super) fn see_login(&self, request: &Request, has_login: bool) -> Result<(), Error> {
        self.broker()?.see_login(&self.server, request, has_login)
    }

    /// Notes whether a client has TLS. Replay fails the test for one that should have.
    pub(super) fn see_tls(&self, has_tls: bool) {
        if let (Some(encryption), Ok(broker)) = (&self.encryption, self.broker()) {
            encryption.see_client(&broker, has_tls);
        }
    }

    /// Logs a call by its outcome.
    pub(super) fn log_result(
        &self,
        call: impl FnOnce() -> Request,
        result: &Result<Response, Error>,
    ) {
        match result
            .as_ref()
            .map(|own| own.error.clone().map(Error::from))
        {
            Ok(None) => self.log(call, Ok("answered")),
            Ok(Some(error)) => self.log(call, Err(&error)),
            Err(error) => self.log(call, Err(error)),
        }
    }

    /// Logs how a call ended. A failure of the server is always told, since all that the client
    /// learns is that its connection has closed.
    pub(super) fn log(&self, call: impl FnOnce() -> Request, outcome: Result<&str, &Error>) {
        let failure = outcome.err().and_then(Error::transport);
        let is_wanted = self.observer.is_some() || failure.is_some();
        let Some(broker) = self.broker.upgrade().filter(|_| is_wanted) else {
            return;
        };
        let outcome = match failure {
            Some(failure) => {
                let message = shorten(&broker.mask(failure.message()), 400);
                &format!("{} ({message})", failure.kind().as_str())
            }
            None => outcome.unwrap_or_else(|error| error.kind().as_str()),
        };
        self.tell(&format!("{} -> {outcome}", broker.title(&call())));
    }

    /// Reports what a client can't be told in full. With no observer, it is the test's output.
    pub(super) fn tell(&self, line: &str) {
        match &self.observer {
            Some(observer) => observer(line),
            None => eprintln!("{line}"),
        }
    }
}
