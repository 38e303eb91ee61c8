//! Which connections are served, left alone or refused, with the filter and without it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use super::endpoint::Endpoint;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::{Error, ErrorKind};
use crate::host::lock;
use crate::syntax::url::Target;
use crate::values::origins::first_random_port;
use crate::wire;

/// Who listens on a loopback port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// The test's own process tree.
    Test,
    Outsider,
    Nobody,
}

/// What becomes of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admission {
    /// It goes where it was meant to, and nothing is recorded.
    Pass,
    Refuse,
    Serve(Expectation),
}

/// What may come over a connection that is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expectation {
    Anything,
    /// Nothing listens there, but the cassette's database may have. Any other client is polling
    /// for a server that has yet to start.
    Database,
}

/// What the settings and the cassette say about endpoints.
pub(super) struct Rules {
    pub(super) broker: WeakBroker,
    /// The origins that the cassette can answer for.
    origins: HashSet<Endpoint>,
    has_random_port: bool,
    first_random_port: u16,
    has_sealed_entry: bool,
    has_database: bool,
    /// The loopback ports that have been connected to, each with whether one has ever
    /// been accepted. A client may well poll for a server that has yet to start.
    ports: Mutex<BTreeMap<u16, bool>>,
}

impl Rules {
    pub(super) fn new(broker: &Broker) -> Self {
        let mut rules = Self {
            broker: broker.downgrade(),
            origins: HashSet::new(),
            has_random_port: false,
            first_random_port: first_random_port(broker.generated()),
            has_sealed_entry: false,
            has_database: false,
            ports: Mutex::default(),
        };
        for entry in broker.replayable_entries() {
            match entry.request() {
                None => rules.has_sealed_entry = true,
                // Its entries say neither host nor port.
                Some(request) if wire::named(request.protocol()).is_some() => {
                    rules.has_database = true;
                }
                Some(request) => rules.add_origin(request.target()),
            }
        }
        if !broker.replayable_entries().is_empty() {
            for (_, origin) in &broker.settings().origin_names {
                rules.add_origin(origin);
            }
        }
        rules
    }

    fn add_origin(&mut self, url: &str) {
        let target = Target::web(url);
        let is_secure = matches!(target.scheme, "https" | "wss");
        self.has_random_port |= target.host.starts_with("loopback-");
        let origin = Endpoint::parse(target.host, if is_secure { 443 } else { 80 });
        self.origins.extend(origin);
    }

    pub(super) fn passes_through(&self, endpoint: &Endpoint) -> bool {
        let broker = self.broker.upgrade();
        broker.is_some_and(|broker| broker.passes_through_at(&endpoint.to_string()))
    }

    /// Whether the cassette may hold an HTTP call to `endpoint`. Any name may have an address.
    pub(super) fn is_recorded(&self, endpoint: &Endpoint) -> bool {
        let has_port = |origin: &Endpoint| origin.port == endpoint.port;
        let is_random = endpoint.is_loopback() && endpoint.port >= self.first_random_port;
        self.has_sealed_entry
            || self
                .origins
                .contains(&Endpoint::new(&endpoint.host, endpoint.port))
            || (endpoint.ip().is_some() && self.origins.iter().any(has_port))
            || (self.has_random_port && is_random)
    }

    /// Notes a connection to a loopback port, and whether anything has answered there.
    pub(super) fn note_port(&self, port: u16, is_open: bool) {
        *lock(&self.ports).entry(port).or_default() |= is_open;
    }

    /// Fails the test for each port at which it found nothing, unless its recording did too.
    pub(super) fn check_closed_ports(&self) {
        let Some(broker) = self.broker.upgrade() else {
            return;
        };
        for (port, _) in lock(&self.ports).iter().filter(|(_, was_open)| !**was_open) {
            let address = format!("localhost:{port}");
            if !broker.see_closed_port((*port < self.first_random_port).then(|| address.clone())) {
                let report = format!(
                    "cassette miss: the test connected to {address}, which it did not while recording\n\n  \
                     Nothing listens there. If the attempt is right, record again with RECORD=1."
                );
                broker.fault(Error::new(ErrorKind::Miss, report));
            }
        }
    }

    /// The test's own port is left alone. Any other is a service, if it listens or was recorded.
    pub(super) fn admit_loopback(&self, endpoint: &Endpoint, owner: Owner) -> Admission {
        let admission = match owner {
            Owner::Test => Admission::Pass,
            Owner::Outsider => Admission::Serve(Expectation::Anything),
            Owner::Nobody if self.is_recorded(endpoint) => Admission::Serve(Expectation::Anything),
            Owner::Nobody if self.has_database => Admission::Serve(Expectation::Database),
            Owner::Nobody => Admission::Refuse,
        };
        // A name such as `localhost` has two addresses, and a server may listen at only one.
        if endpoint.path.is_none() && admission != Admission::Serve(Expectation::Database) {
            self.note_port(endpoint.port, admission != Admission::Refuse);
        }
        admission
    }
}
