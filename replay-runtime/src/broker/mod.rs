//! The one path that every call takes: guard, normalise, look up or go live, filter, scan, store.

mod answer;
mod builder;
#[cfg(feature = "_duplex")]
pub(crate) mod duplex;
mod finish;
mod guards;
mod hooks;
mod journal;
mod ledger;
mod live;
mod mode;
mod outcome;
mod playback;
mod report;
mod route;
mod shelf;
mod sieve;
mod stub;
mod timer;
mod verify;
mod watchlist;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub(crate) use answer::{Answer, Source, ready_answer};
pub use builder::BrokerBuilder;
pub(crate) use hooks::Responders;
pub(crate) use live::LiveCall;
pub use mode::Mode;
pub use outcome::Outcome;
pub(crate) use playback::Playback;
pub(crate) use route::Route;
pub use stub::Stub;
pub(crate) use timer::{Timer, Wait};

use self::hooks::Hooks;
use self::journal::Journal;
use self::ledger::Ledger;
use self::report::Context;
use self::shelf::ReplayIndex;
use self::watchlist::OutboundSecretGuard;
use crate::cassette::{Cassette, CassetteStore, Entry};
use crate::exchange::Error;
use crate::matching::origins::Origins;
use crate::secrets::{Originals, SecretRegistry, placeholder};
use crate::settings::Policy;

/// Answers one test's calls from its cassette, or records them.
///
/// `#[cassette]` makes one for its test. Without the macro:
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode, Request, ResponseChunk};
///
/// let store = MemoryStore::new();
/// for mode in [Mode::Record, Mode::Replay] {
///     let broker = Broker::builder(store.clone()).mode(mode).responder(|_| Ok([ResponseChunk::data("PONG")])).build()?;
///     assert_eq!(broker.client().send(Request::new("redis", "PING", ""))?.body(), "PONG");
///     broker.finish()?;
/// }
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Broker {
    run: Arc<Run>,
    /// Calls through this handle are made by another call's live responder. Replay never makes them, so they are not stored.
    is_nested: bool,
}

struct Run {
    mode: Mode,
    policy: Policy,
    hooks: Hooks,
    store: Box<dyn CassetteStore>,
    context: Context,
    /// What the store held at the start.
    cassette: Option<Cassette>,
    state: Mutex<State>,
}

/// No closure of the user's runs, and nothing waits, while this is locked.
struct State {
    registry: SecretRegistry,
    origins: Origins,
    shelf: ReplayIndex,
    journal: Journal,
    ledger: Ledger,
    watchlist: OutboundSecretGuard,
    originals: Originals,
    stubs: Vec<Arc<Stub>>,
    /// The names and values that `secret` has given out.
    variables: Vec<(String, String)>,
    calls: usize,
    is_finished: bool,
    /// Dropped when the run ends, which stops its listeners.
    resources: Vec<Box<dyn Send>>,
}

/// A handle that does not keep its broker alive.
#[derive(Clone)]
pub(crate) struct WeakBroker {
    run: Weak<Run>,
    is_nested: bool,
}

impl Broker {
    /// Starts to describe a broker for the cassette in `store`.
    pub fn builder(store: impl CassetteStore) -> BrokerBuilder {
        BrokerBuilder::new(Box::new(store))
    }

    /// The mode of this run.
    pub fn mode(&self) -> Mode {
        self.run.mode
    }

    /// Adds a hand-written answer. Stubs are asked in the order they were added.
    pub fn stub(&self, stub: Stub) {
        self.state().stubs.push(Arc::new(stub));
    }

    /// What `secret(name)` gives. `value` is the variable's, and is absent if the run must do without.
    pub(crate) fn issue_secret(&self, name: &str, value: Option<String>) -> String {
        let (state, given) = (
            &mut *self.state(),
            value
                .clone()
                .unwrap_or_else(|| placeholder::for_variable(name)),
        );
        state.watchlist.add_variable(name, &given, value.is_none());
        match value {
            None => state.registry.add_absent_variable(name),
            Some(value) if state.variables.iter().all(|(known, _)| known != name) => {
                state.registry.add_variable(name, &value);
                state.variables.push((name.to_owned(), value));
            }
            Some(_) => {}
        }
        given
    }

    /// Notes a fault, which fails the run whatever the caller does with the error.
    pub(crate) fn fault(&self, error: Error) -> Error {
        self.state().ledger.add(&error);
        error
    }

    pub(crate) fn has_noted(&self, error: &Error) -> bool {
        self.state().ledger.holds(error)
    }

    /// Keeps `resource` until the run ends.
    pub(crate) fn hold(&self, resource: impl Send + 'static) {
        let mut state = self.state();
        if !state.is_finished {
            state.resources.push(Box::new(resource));
        }
    }

    pub(crate) fn goes_live(&self) -> bool {
        self.run.mode != Mode::Replay
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.state().is_finished
    }

    pub(crate) fn is(&self, other: &WeakBroker) -> bool {
        std::ptr::eq(Arc::as_ptr(&self.run), other.run.as_ptr())
    }

    pub(crate) fn downgrade(&self) -> WeakBroker {
        WeakBroker {
            run: Arc::downgrade(&self.run),
            is_nested: self.is_nested,
        }
    }

    pub(crate) fn nested(&self) -> Self {
        Self {
            run: self.run.clone(),
            is_nested: true,
        }
    }

    pub(crate) fn responders(&self) -> &Responders {
        &self.run.hooks.responders
    }

    pub(crate) fn extra_roots(&self) -> &[String] {
        &self.run.policy.settings.extra_roots
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.run
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl WeakBroker {
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.run.ptr_eq(&other.run)
    }

    pub(crate) fn upgrade(&self) -> Option<Broker> {
        Some(Broker {
            run: self.run.upgrade()?,
            is_nested: self.is_nested,
        })
    }

    /// Whether both are handles of one run, and both nested or both not.
    pub(crate) fn is_like(&self, other: &Broker) -> bool {
        other.is(self) && other.is_nested == self.is_nested
    }
}

impl Run {
    fn entries(&self) -> &[Entry] {
        self.cassette.as_ref().map_or(&[], Cassette::entries)
    }
}

impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Broker")
            .field("mode", &self.run.mode)
            .field("cassette", &self.run.context.location)
            .finish_non_exhaustive()
    }
}
