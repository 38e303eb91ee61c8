//! The handles through which tests and adapters reach a run.

use std::fmt;
use std::sync::{Arc, Weak};

use super::conversation::history::History;
use super::finish;
use super::hooks::Responders;
use super::mode::Mode;
use super::outcome::Outcome;
use super::record::save;
use super::route::{self, Call, Caller, Route};
use super::run::Run;
#[cfg(any(feature = "_wire", feature = "intercept"))]
use super::servers::{self, KnownServer};
use super::stub::Stub;
use crate::cassette::Usage;
use crate::exchange::{Error, Request};

/// Answers one test's calls from its cassette, or records them.
///
/// `#[cassette]` makes one for its test. Without the macro:
///
/// ```
/// use replay_runtime::{Broker, MemoryStore, Mode, Request, ResponseChunk};
///
/// let store = MemoryStore::new();
/// for mode in [Mode::Record, Mode::Replay] {
///     let broker = Broker::builder(store.clone())
///         .mode(mode)
///         .responder(|_| Ok([ResponseChunk::data("PONG")]))
///         .build()?;
///     let response = broker.client().send(Request::new("queue", "PING", ""))?;
///     assert_eq!(response.body(), "PONG");
///     broker.finish()?;
/// }
/// # Ok::<(), replay_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Broker {
    run: Arc<Run>,
    caller: Caller,
}

/// A handle that does not keep its broker alive.
#[derive(Clone)]
pub(crate) struct WeakBroker {
    run: Weak<Run>,
    caller: Caller,
}

impl Broker {
    pub(super) fn new(run: Run) -> Self {
        Self {
            run: Arc::new(run),
            caller: Caller::Test,
        }
    }

    /// The mode of this run.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// assert_eq!(broker.mode(), Mode::Record);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn mode(&self) -> Mode {
        self.run.mode
    }

    /// Adds a hand-written answer. Stubs are asked in the order they were added.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let broker = Broker::builder(MemoryStore::new()).mode(Mode::Record).build()?;
    /// broker.stub(Stub::new(|_| true, Response::new().with_status(429)));
    /// let response = broker.client().send(Request::new("http", "GET", "https://shop.test/tea"))?;
    /// assert_eq!(response.status(), Some(429));
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn stub(&self, stub: Stub) {
        self.run.state().stubs.push(Arc::new(stub));
    }

    /// Ends a test that has passed so far, and gives the verdict: any fault, any unused entry, any
    /// drift. If there is none, a recording is scanned and saved.
    ///
    /// Later calls are refused. A broker that is dropped without this writes nothing.
    ///
    /// ```
    /// # use replay_runtime::*;
    /// # let store = MemoryStore::new();
    /// # let broker = Broker::builder(store.clone()).mode(Mode::Record).build()?;
    /// # let entered = broker.enter();
    /// # call("stock", "tea", || [9]);
    /// # drop(entered);
    /// # broker.finish()?;
    /// // The cassette has a call that this run does not make.
    /// let broker = Broker::builder(store).build()?;
    /// assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Unused);
    /// # Ok::<(), replay_runtime::Error>(())
    /// ```
    pub fn finish(&self) -> Result<Outcome, Error> {
        finish::finish(&self.run)
    }

    /// Saves what a shared set-up has recorded, which [`Self::finish`] does not.
    pub(crate) fn save_set_up(&self, test: Option<&Self>) -> Result<Outcome, Error> {
        save::save_set_up(&self.run, test.map(|test| &*test.run))
    }

    /// Whether the cassette existed when the run began.
    pub(crate) fn was_stored(&self) -> bool {
        self.run.was_stored
    }

    /// Ends a test that has failed, and gives the faults that may have caused it. Its cassette stays.
    pub(crate) fn abandon(&self) -> Result<(), Error> {
        finish::abandon(&self.run)
    }

    /// Whether calls may be sent before they are routed: each will go live, and no guard counts
    /// them or runs a closure.
    #[cfg(feature = "redis")]
    pub(crate) fn may_send_ahead(&self) -> bool {
        let hooks = &self.run.hooks;
        !self.run.mode.replays()
            && self.run.policy.settings.max_calls.is_none()
            && hooks.admit.is_empty()
            && hooks.checkpoint.is_none()
            && self.run.state().stubs.is_empty()
    }

    /// Decides what answers a call. An error has been noted as a fault.
    pub(crate) fn route(&self, request: &Request) -> Result<Route, Error> {
        self.route_turn(request, &mut History::default(), Usage::Once)
    }

    /// Routes a call that a driver makes as often as it likes. It is stored once, and counts neither
    /// in the order of calls nor for `max_calls`.
    #[cfg(feature = "_wire")]
    pub(crate) fn route_repeatable(&self, request: &Request) -> Result<Route, Error> {
        self.route_turn(request, &mut History::default(), Usage::Repeatable)
    }

    /// Runs the guards on a call that must be sent before it can be routed. An error has been
    /// noted as a fault.
    #[cfg(feature = "_wire")]
    pub(crate) fn admit(&self, request: &Request) -> Result<(), Error> {
        route::admit(&self.run, request).map_err(|error| self.fault_in(request, &error))
    }

    /// What to send for a login. Under `verify` it names today's database, where a service has
    /// issued the recorded one's name.
    #[cfg(feature = "_sql")]
    pub(crate) fn with_todays_ids(&self, request: &Request) -> Result<Request, Error> {
        super::verify::unrouted_request(&self.run, request)
    }

    /// Runs only the guard `secret_origins`, on something that is no call, such as a password.
    #[cfg(feature = "_wire")]
    pub(crate) fn admit_secrets(&self, request: &Request) -> Result<(), Error> {
        route::check_secrets(&self.run, request).map_err(|error| self.fault_in(request, &error))
    }

    pub(super) fn route_turn(
        &self,
        request: &Request,
        history: &mut History,
        usage: Usage,
    ) -> Result<Route, Error> {
        let call = Call {
            request,
            caller: self.caller,
            history,
            usage,
        };
        route::route(&self.run, call)
    }

    /// Notes that a client has connected to a listener, so that a call is on its way.
    #[cfg(feature = "_net")]
    pub(crate) fn expect_call(&self) {
        self.run.pacer.expect_call();
    }

    #[cfg(feature = "intercept")]
    pub(crate) fn note_own_connection(&self) {
        self.run.pacer.note_own_connection();
    }

    #[cfg(feature = "_net")]
    pub(crate) fn note_closed_connection(&self) {
        self.run.pacer.note_closed_connection();
    }

    /// Notes a server, by what it may be called on any machine, the best name first.
    #[cfg(feature = "_wire")]
    pub(crate) fn see_server(
        &self,
        protocol: &str,
        address: Option<String>,
        names: &[String],
    ) -> KnownServer {
        let recorded = match self.run.mode.replays() {
            false => &[][..],
            true => &self.run.cassette.surroundings.servers,
        };
        let seen = &mut self.run.state().servers;
        let position = servers::see(seen, recorded, protocol, address, names);
        let is_told_apart = self.run.mode.records()
            || self.run.mode == Mode::Live
            || recorded.iter().any(|own| own.protocol == protocol);
        KnownServer {
            position,
            label: seen[position].label.clone().filter(|_| is_told_apart),
            is_told_apart,
            needs_login: seen[position]
                .recorded
                .is_some_and(|own| recorded[own].has_login),
        }
    }

    /// Notes whether the client of a call has logged in. Replay refuses one that should have.
    #[cfg(feature = "_wire")]
    pub(crate) fn see_login(
        &self,
        server: &KnownServer,
        request: &Request,
        has_login: bool,
    ) -> Result<(), Error> {
        if self.run.mode.records() {
            let seen = &mut self.run.state().servers[server.position];
            seen.server.has_login |= has_login;
            seen.has_anonymous_call |= !has_login;
        } else if server.needs_login && !has_login && !self.goes_live() {
            return Err(self.refuse_missing_login(request));
        }
        Ok(())
    }

    /// Fails the test for a client that was recorded with a password, and now has none.
    #[cfg(feature = "_wire")]
    pub(crate) fn refuse_missing_login(&self, request: &Request) -> Error {
        let refusal = crate::report::Refusal::NoLogin;
        self.run
            .fault_of(request, &mut self.run.state(), |evidence| {
                evidence.refused(request, refusal)
            })
    }

    /// Whether the cassette would show that its recording tried a closed port.
    #[cfg(feature = "intercept")]
    pub(crate) fn has_conditions(&self) -> bool {
        self.run.cassette.format.has_conditions()
    }

    /// Whether the recording has met a server of a socket protocol, be it without a call.
    #[cfg(feature = "intercept")]
    pub(crate) fn has_recorded_servers(&self) -> bool {
        self.run.mode.replays() && !self.run.cassette.surroundings.servers.is_empty()
    }

    /// Whether the guard `origins` would let some call to this `host:port` through.
    #[cfg(feature = "intercept")]
    pub(crate) fn may_reach(&self, address: &str) -> bool {
        let origins = &self.run.policy.settings.origins;
        origins.is_empty() || self.run.policy.has_address(origins, address)
    }

    /// Notes that the calling thread and its runtime work for the test. A listener can't see them.
    pub(crate) fn see_thread(&self) {
        self.run.pacer.see_thread();
    }

    /// Has `action` run when the test ends, while calls can still be made.
    #[cfg(feature = "_net")]
    pub(crate) fn before_finish(&self, action: impl FnOnce() + Send + 'static) {
        self.run.state().last_actions.push(Box::new(action));
    }

    /// What `secret(name)` gives. `value` is the variable's, unless the run must do without.
    pub(crate) fn issue_secret(&self, name: &str, value: Option<String>) -> String {
        self.run.state().issue_secret(name, value)
    }

    /// Notes a fault, which fails the run whatever the caller does with the error.
    pub(crate) fn fault(&self, error: Error) -> Error {
        self.run.note_fault(&mut self.run.state(), error)
    }

    /// Notes a fault that arose in the course of a call, unless it has been noted.
    pub(crate) fn fault_in(&self, request: &Request, error: &Error) -> Error {
        self.run.fault_in(request, error)
    }

    /// The line that names a call, with no secret in it.
    #[cfg(feature = "_net")]
    pub(crate) fn title(&self, request: &Request) -> String {
        self.run.evidence(&mut self.run.state()).title(request)
    }

    /// A text with no secret in it.
    pub(crate) fn mask(&self, text: &str) -> String {
        self.run.mask(text)
    }

    /// Keeps `resource` until the run ends.
    pub(crate) fn hold(&self, resource: impl Send + 'static) {
        let mut state = self.run.state();
        if !state.is_finished {
            state.resources.push(Box::new(resource));
        }
    }

    pub(crate) fn goes_live(&self) -> bool {
        self.run.mode.goes_live()
    }

    /// Whether any call may need a connection, be it only one that passes through.
    #[cfg(feature = "_listener")]
    pub(crate) fn may_dial(&self) -> bool {
        self.goes_live() || !self.run.policy.settings.pass_through.is_empty()
    }

    /// Whether `pass_through` names this `host:port`, with any scheme.
    #[cfg(feature = "intercept")]
    pub(crate) fn passes_through_at(&self, address: &str) -> bool {
        let policy = &self.run.policy;
        policy.has_address(&policy.settings.pass_through, address)
    }

    /// For how long no overlapping call has begun, and no answer has moved.
    #[cfg(feature = "proxy")]
    pub(crate) fn quiet_for(&self) -> std::time::Duration {
        self.run.pacer.quiet_for()
    }

    #[cfg(feature = "_wire")]
    pub(crate) fn generated(&self) -> &crate::settings::Generated {
        &self.run.policy.generated
    }

    pub(super) fn run(&self) -> &Run {
        &self.run
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.run.state().is_finished
    }

    /// Whether both are handles of one run.
    pub(crate) fn is(&self, other: &WeakBroker) -> bool {
        std::ptr::eq(Arc::as_ptr(&self.run), other.run.as_ptr())
    }

    pub(crate) fn downgrade(&self) -> WeakBroker {
        WeakBroker {
            run: Arc::downgrade(&self.run),
            caller: self.caller,
        }
    }

    /// The handle for the calls that a live responder makes in turn.
    pub(crate) fn nested(&self) -> Self {
        Self {
            run: self.run.clone(),
            caller: Caller::Responder,
        }
    }

    pub(crate) fn responders(&self) -> &Responders {
        &self.run.hooks.responders
    }

    pub(crate) fn settings(&self) -> &crate::settings::Settings {
        &self.run.policy.settings
    }

    /// The entries that may answer a call of this run.
    #[cfg(any(feature = "intercept", feature = "_starttls"))]
    pub(crate) fn replayable_entries(&self) -> &[crate::cassette::Entry] {
        match self.run.mode.replays() {
            false => &[],
            true => self.run.entries(),
        }
    }

    /// The cassette that answers come from. A recording has none.
    #[cfg(feature = "_wire")]
    pub(crate) fn replayed_cassette(&self) -> Option<&crate::cassette::Cassette> {
        self.run.mode.replays().then(|| &self.run.cassette)
    }

    /// Whether this is a rehearsal, in which a call may find an entry that differs from it.
    #[cfg(feature = "postgres")]
    pub(crate) fn is_learning(&self) -> bool {
        self.run.state().learning.is_some()
    }

    pub(crate) fn extra_roots(&self) -> &[String] {
        &self.run.policy.settings.extra_roots
    }
}

impl WeakBroker {
    /// Whether both are handles of one run.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.run.ptr_eq(&other.run)
    }

    /// Whether both are handles of one run, and both nested or both not.
    #[cfg(feature = "reqwest")]
    pub(crate) fn is_like(&self, other: &Broker) -> bool {
        other.is(self) && other.caller == self.caller
    }

    pub(crate) fn upgrade(&self) -> Option<Broker> {
        Some(Broker {
            run: self.run.upgrade()?,
            caller: self.caller,
        })
    }
}

impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Broker")
            .field("mode", &self.run.mode)
            .field("cassette", &self.run.info.location)
            .finish_non_exhaustive()
    }
}
