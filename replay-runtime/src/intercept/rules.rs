//! Which connections are served, left alone or refused, however they are caught.
//!
//! While the test is live, the real server decides. What it did is stored as a condition, if that
//! is not to take calls, and decides in replay.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use once_cell::sync::OnceCell;

use super::endpoint::Endpoint;
use super::failure::Failure;
use super::hosts;
use crate::broker::conditions::{History, Question};
use crate::broker::{Broker, Mode, WeakBroker};
use crate::exchange::{Error, ErrorKind};
use crate::harness::LiveFunction;
use crate::host::lock;
use crate::net::{Dialer, is_behind_proxy};
use crate::syntax::url::Target;
use crate::values::origins::first_random_port;
use crate::wire;

const CONNECT: &str = "connect";
/// The outcome for a server that took a connection, and got no call.
const OPEN: &str = "open";
/// What is stored for any random port that the test has picked, and at which no server has come.
const UNUSED_PORT: &str = "localhost:unused";

/// Who listens at an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// The test's own process tree.
    Test,
    Outsider,
    /// Nobody, and the test has picked the port, as it does for a server that has yet to start.
    #[cfg_attr(not(unix), allow(dead_code))]
    Picked,
    /// Nobody that we can see. The system may still forward the port to a container.
    Nobody,
}

/// What becomes of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Admission {
    /// It goes where it was meant to, and nothing is recorded.
    Pass,
    Refuse(Failure),
    /// It is served if the real server takes a connection too.
    Dial,
    Serve(Expectation),
}

/// What may come over a connection that is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Expectation {
    Anything,
    /// Nothing listens there, but the cassette's database may have. Any other client is polling
    /// for a server that has yet to start.
    Database,
    /// Calls to the test's own server, which a sweep may fail.
    #[cfg(unix)]
    OwnServer,
}

/// What the settings and the cassette say about endpoints.
pub(super) struct Rules {
    pub(super) broker: WeakBroker,
    pub(super) mode: Mode,
    /// The origins that the cassette can answer for.
    origins: HashSet<Endpoint>,
    pub(super) has_random_port: bool,
    first_random_port: u16,
    has_sealed_entry: bool,
    pub(super) has_database: bool,
    /// By [`Endpoint::canonical`].
    visits: Mutex<HashMap<Endpoint, Visits>>,
    /// The random ports of services, in the order of their first use. A cassette numbers them so.
    random_ports: Mutex<Vec<u16>>,
    /// Made on first use, as it reads files.
    dialer: OnceCell<Dialer>,
}

/// What the test has found at one endpoint.
#[derive(Default)]
struct Visits {
    history: History,
    /// The test's own server has been there. A client may well poll for it before it starts.
    is_own: bool,
    is_called: bool,
}

impl Rules {
    pub(super) fn new(broker: &Broker) -> Self {
        let mut rules = Self {
            broker: broker.downgrade(),
            mode: broker.mode(),
            origins: HashSet::new(),
            has_random_port: false,
            first_random_port: first_random_port(broker.generated()),
            has_sealed_entry: false,
            has_database: broker.has_recorded_servers(),
            visits: Mutex::default(),
            random_ports: Mutex::default(),
            dialer: OnceCell::new(),
        };
        for entry in broker.replayable_entries() {
            match entry.request() {
                None => rules.has_sealed_entry = true,
                // Its entries say neither host nor port.
                Some(request) if wire::named(request.protocol()).is_some() => {
                    rules.has_database = true;
                }
                Some(request) if request.target().contains("://") => {
                    rules.add_origin(request.target());
                }
                Some(_) => {}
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

    /// A name in the hosts file arrives as its address.
    pub(super) fn passes_through(&self, endpoint: &Endpoint) -> bool {
        let Some(broker) = self.broker.upgrade() else {
            return false;
        };
        let passes = |endpoint: &Endpoint| broker.passes_through_at(&endpoint.to_string());
        let aliases = || hosts::names_of(&endpoint.host);
        !broker.settings().pass_through.is_empty()
            && (passes(endpoint)
                || aliases().any(|name| passes(&Endpoint::new(name, endpoint.port))))
    }

    /// Whether the cassette has calls to a host of this name, or the settings let it pass.
    #[cfg(unix)]
    pub(super) fn knows_host(&self, name: &str) -> bool {
        let passes = |broker: Broker| {
            let mut patterns = broker.settings().pass_through.iter();
            patterns.any(|pattern| pattern.split([':', '/']).any(|part| part == name))
        };
        self.origins.iter().any(|origin| origin.host == name)
            || self.broker.upgrade().is_some_and(passes)
    }

    /// Whether the cassette may hold an HTTP call to `endpoint`. Any name may have an address.
    pub(super) fn has_calls_to(&self, endpoint: &Endpoint) -> bool {
        let has_port = |origin: &Endpoint| origin.port == endpoint.port;
        self.has_sealed_entry
            || self
                .origins
                .contains(&Endpoint::new(&endpoint.host, endpoint.port))
            || (endpoint.ip().is_some() && self.origins.iter().any(has_port))
            || (self.has_random_port && self.is_random(endpoint))
    }

    /// Whether the cassette may know of a server at `endpoint`, apart from a database.
    pub(super) fn is_recorded(&self, endpoint: &Endpoint) -> bool {
        self.has_calls_to(endpoint) || self.has_condition(endpoint)
    }

    /// Whether connecting to `endpoint` did not always lead to calls.
    pub(super) fn has_condition(&self, endpoint: &Endpoint) -> bool {
        let question = Question::new(CONNECT, &self.name_of(endpoint, endpoint));
        let broker = self.broker.upgrade();
        broker.is_some_and(|broker| broker.has_condition(&question))
    }

    pub(super) fn is_random(&self, endpoint: &Endpoint) -> bool {
        endpoint.is_loopback() && endpoint.port >= self.first_random_port
    }

    fn is_numbered(&self, endpoint: &Endpoint) -> bool {
        lock(&self.random_ports).contains(&endpoint.port)
    }

    /// What a cassette calls the server at `endpoint`, which its client knows as `named`.
    pub(super) fn name_of(&self, named: &Endpoint, endpoint: &Endpoint) -> String {
        let named = named.canonical();
        if !self.is_random(endpoint) {
            return named.to_string();
        }
        let ports = lock(&self.random_ports);
        let earlier = ports.iter().take_while(|port| **port != endpoint.port);
        format!("{}:random-{}", named.host, earlier.count() + 1)
    }

    pub(super) fn admit(&self, endpoint: &Endpoint, owner: Owner) -> Admission {
        if owner == Owner::Test {
            self.visit(endpoint, |visits| visits.is_own = true);
            if let Some(broker) = self.broker.upgrade() {
                broker.note_own_connection();
            }
            return Admission::Pass;
        }
        if owner != Owner::Picked && self.is_random(endpoint) && !self.is_numbered(endpoint) {
            lock(&self.random_ports).push(endpoint.port);
        }
        if self.dials(endpoint, owner) {
            return Admission::Dial;
        }
        let admission = self.admit_by_cassette(endpoint, owner);
        match admission {
            Admission::Refuse(failure) => self.note(endpoint, self.count_calls(), Some(failure)),
            Admission::Serve(Expectation::Anything) if !self.mode.goes_live() => {
                self.note(endpoint, 0, None);
            }
            _ => {}
        }
        admission
    }

    /// Through the user's outbound proxy, nothing is known of a server before the first call.
    fn dials(&self, endpoint: &Endpoint, owner: Owner) -> bool {
        let Some(broker) = self.broker.upgrade().filter(Broker::goes_live) else {
            return false;
        };
        let may_replay = self.mode.mixes() && owner != Owner::Picked && self.is_recorded(endpoint);
        !may_replay
            && broker.may_reach(&endpoint.to_string())
            && (endpoint.is_local() || !is_behind_proxy(&endpoint.to_string()))
    }

    fn admit_by_cassette(&self, endpoint: &Endpoint, owner: Owner) -> Admission {
        let absent = match endpoint.path {
            Some(_) => Failure::at_once(std::io::ErrorKind::NotFound),
            None => Failure::REFUSED,
        };
        if owner == Owner::Picked {
            return Admission::Refuse(absent);
        }
        let question = Question::new(CONNECT, &self.name_of(endpoint, endpoint));
        let broker = self.broker.upgrade();
        let outcome = broker.and_then(|broker| broker.recorded_condition(&question));
        if let Some(failure) = outcome.as_deref().and_then(Failure::parse) {
            Admission::Refuse(failure)
        } else if owner == Owner::Outsider || outcome.is_some() || self.has_calls_to(endpoint) {
            Admission::Serve(Expectation::Anything)
        } else if self.has_database {
            Admission::Serve(Expectation::Database)
        } else {
            Admission::Refuse(absent)
        }
    }

    /// A dialer for one client, if calls may go live. A bad setting fails the test.
    pub(super) fn dialer(&self) -> Option<Dialer> {
        let broker = self.broker.upgrade().filter(Broker::may_dial)?;
        let dialer = self.dialer.get_or_try_init(|| Dialer::new(&broker, &[]));
        let mut dialer = dialer.map_err(|error| broker.fault(error)).ok()?.clone();
        dialer.opened = Default::default();
        Some(dialer)
    }

    pub(super) fn count_calls(&self) -> usize {
        let broker = self.broker.upgrade();
        broker.map_or(0, |broker| broker.count_calls())
    }

    /// Notes how a connection has fared that was begun after so many calls. Replay does not run a
    /// recorded function, so its connections don't count.
    pub(super) fn note(&self, endpoint: &Endpoint, calls: usize, failure: Option<Failure>) {
        if !LiveFunction::is_running() {
            let outcome = failure.map(|failure| failure.to_string());
            self.visit(endpoint, |visits| visits.history.add(calls, outcome));
        }
    }

    /// Notes that entries will show that there was a server at `endpoint`.
    pub(super) fn note_call(&self, endpoint: &Endpoint) {
        self.visit(endpoint, |visits| visits.is_called = true);
    }

    pub(super) fn was_called(&self, endpoint: &Endpoint) -> bool {
        let visits = lock(&self.visits);
        let own = visits.get(&endpoint.canonical());
        own.is_some_and(|own| own.is_called)
    }

    fn visit(&self, endpoint: &Endpoint, change: impl FnOnce(&mut Visits)) {
        change(lock(&self.visits).entry(endpoint.canonical()).or_default());
    }

    /// Hands the conditions to a recording. Fails a replay for each port at which it found nothing,
    /// unless its recording tried it too.
    pub(super) fn finish(&self) {
        let Some(broker) = self.broker.upgrade() else {
            return;
        };
        let mut all = Vec::from_iter(std::mem::take(&mut *lock(&self.visits)));
        all.retain(|(_, visits)| !visits.is_own && visits.history != History::default());
        all.sort_by_key(|(endpoint, _)| endpoint.port);
        for (endpoint, visits) in all {
            let was_open = visits.history.has_usual();
            let question = match self.is_random(&endpoint) && !self.is_numbered(&endpoint) {
                true => Question::new(CONNECT, UNUSED_PORT),
                false => Question::new(CONNECT, &self.name_of(&endpoint, &endpoint)),
            };
            if self.mode.goes_live() {
                let mut history = visits.history.last_attempts();
                if !visits.is_called {
                    history.replace_usual(OPEN);
                }
                broker.note_history(question, history);
            } else if !was_open
                // Libraries look for many a Unix socket that only some machines have.
                && endpoint.path.is_none()
                && broker.has_conditions()
                && !broker.has_condition(&question)
            {
                let report = format!(
                    "cassette miss: the test connected to {endpoint}, which it did not while recording\n\n  \
                     Nothing listens there. If the attempt is right, record again with RECORD=1."
                );
                broker.fault(Error::new(ErrorKind::Miss, report));
            }
        }
    }
}
