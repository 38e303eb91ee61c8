//! One test's use of one cassette: what is fixed at its start, and what changes as calls are made.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::conversation::history::Conversations;
use super::hooks::Hooks;
use super::ledger::Ledger;
use super::mode::Mode;
use super::outbound::OutboundSecretGuard;
use super::record::journal::Journal;
use super::record::reuse::EarlierAnswers;
use super::review::reuse::PendingAnswers;
use super::review::state::{Review, ReviewState};
use super::servers::SeenServer;
use super::stub::Stub;
use super::sweep::Injector;
use super::verify::drift;
use crate::cassette::{Cassette, Entry, OlderKeys, Storage, Usage};
use crate::exchange::{Error, Request};
use crate::host::Pacer;
use crate::matching::{self, Matcher, ReplayIndex};
use crate::order::placement::overlaps;
use crate::order::{Constraints, Sample, Schedule, Scheduler};
use crate::report::{Evidence, Fault, Refusal, RunInfo};
use crate::settings::Policy;
use crate::syntax::url::{is_loopback, split_port};
use crate::values::issued::{RecordedCall, Swaps};
use crate::values::placeholder::redacted;

use super::rehearsal::Stage;
use crate::values::learned::Learner;

/// What all handles of a broker share.
pub(crate) struct Run {
    pub(super) mode: Mode,
    pub(super) policy: Policy,
    pub(super) hooks: Hooks,
    pub(super) store: Storage,
    pub(super) info: RunInfo,
    /// What answers calls. It is [`Self::stored`], unless a pending recording has a part in it.
    pub(super) cassette: Cassette,
    /// What the store held, if `cassette` has pending answers besides.
    without_pending: Option<Cassette>,
    pub(super) review: Option<Review>,
    /// Whether the store held one.
    pub(super) was_stored: bool,
    /// An entry that was recorded under other settings. They may have changed its key, so a miss
    /// must name them.
    pub(super) stale_entry: Option<usize>,
    /// Whether [`RunState::older_keys`] is set.
    has_older_keys: bool,
    /// The name of the shared set-up that this is a run of.
    pub(super) set_up: Option<String>,
    pub(super) conversations: Conversations,
    /// What a `mutating` closure says of each entry. Empty if there is none.
    pub(super) mutating_entries: Vec<Option<bool>>,
    pub(super) pacer: Arc<Pacer>,
    state: Mutex<RunState>,
}

/// The part of a run that calls change. While it is locked, nothing waits and no closure of the
/// user's runs.
pub(crate) struct RunState {
    pub(super) matcher: Matcher,
    pub(super) index: ReplayIndex,
    pub(super) older_keys: Option<OlderKeys>,
    pub(super) journal: Journal,
    pub(super) ledger: Ledger,
    pub(super) outbound: OutboundSecretGuard,
    pub(super) stubs: Vec<Arc<Stub>>,
    /// The names and values that `secret` has given out.
    pub(super) variables: Vec<(String, String)>,
    /// The names for which it has given out a placeholder.
    pub(super) absent_variables: BTreeSet<String>,
    /// How many of the process's handovers the run has received.
    pub(super) handovers: usize,
    /// A set-up's recording, until it is known to be good.
    pub(super) unsaved: Option<Cassette>,
    pub(super) earlier_answers: EarlierAnswers,
    pub(super) pending_answers: PendingAnswers,
    pub(super) review: ReviewState,
    pub(super) calls: usize,
    /// The entries that the test needs, in the order in which it has asked for them.
    pub(super) asked: Vec<usize>,
    /// Made when a call first comes before an earlier entry's.
    pub(super) constraints: Option<Constraints>,
    /// Set if equal calls raced for their ids.
    pub(super) swaps: Option<Box<Swaps>>,
    pub(super) idempotency_keys: super::replay::idempotency::IdempotencyKeys,
    pub(super) field_names: super::field_names::FieldNames,
    pub(super) servers: Vec<SeenServer>,
    #[cfg(feature = "_wire")]
    pub(super) conditions: super::conditions::Conditions,
    /// Whether a call has waited in vain for calls to other servers.
    #[cfg(feature = "_http")]
    pub(super) has_missed_servers: bool,
    /// Under `ordered`, the entry whose turn it is.
    pub(super) due_entry: usize,
    /// The replayed calls to loopback that other calls began during, each with its host.
    pub(super) enclosing: Vec<(usize, String)>,
    /// Run when the test ends, before the run does.
    pub(super) last_actions: Vec<Box<dyn FnOnce() + Send>>,
    /// Made when it is first needed.
    #[cfg(feature = "_http")]
    pub(super) previous: Option<super::record::previous::PreviousCalls>,
    /// Set if the run is part of a sweep of `cargo cassette faults`.
    pub(super) injector: Option<Box<Injector>>,
    pub(super) missed_migration: Option<super::replay::migration::MissedMigration>,
    pub(super) polls: super::verify::polls::Polls,
    /// Whether some entry's request has holes, or is getting them.
    pub(super) has_patterns: bool,
    /// Set if the run is a rehearsal.
    pub(super) learning: Option<Box<Learning>>,
    /// Whether a rehearsal has found a difference, so that it will likely find more.
    pub(super) has_learned: bool,
    /// Set if the run's recording is to be rehearsed.
    pub(super) stage: Option<Arc<dyn Stage>>,
    /// Whether the process has the cassette's clock.
    pub(super) has_recorded_clock: bool,
    pub(super) is_finished: bool,
    /// Dropped when the run ends, which stops its listeners.
    pub(super) resources: Vec<Box<dyn Send>>,
}

/// What a rehearsal has learned so far.
pub(crate) struct Learning {
    pub(super) learner: Learner,
    /// The cassette's entries, with the holes that they have been given.
    pub(super) entries: Vec<Entry>,
}

impl Run {
    /// Loads and indexes the cassette.
    pub(super) fn start(
        mode: Mode,
        policy: Policy,
        hooks: Hooks,
        store: Storage,
        info: RunInfo,
        review: Option<Review>,
    ) -> Result<Self, Error> {
        let is_under_review = is_under_review(mode, review.as_ref());
        let pending = review.as_ref().filter(|_| is_under_review || mode.mixes());
        let mut pending = pending.and_then(Review::load_pending);
        let tries_pending = is_under_review && pending.is_some();
        let loaded = match mode {
            Mode::Live => Ok(None),
            _ if tries_pending => Ok(pending.take().map(|(own, _)| own)),
            _ if is_under_review => store.load(),
            _ => load(&store, mode),
        };
        let loaded = match loaded {
            Ok(None) if mode.replays() && !mode.records() => {
                let error = Fault::MissingCassette.into_error(&info);
                review.inspect(|own| own.note_failure(&info, &error.to_string()));
                return Err(error);
            }
            // A file that is only going to be replaced need not be readable.
            Err(_) if !mode.replays() => None,
            loaded => loaded?,
        };
        let was_stored = loaded.is_some();
        let mut cassette = loaded.unwrap_or_default();
        let without_pending = pending.is_some().then(|| cassette.clone());
        let pending_answers = pending.map(|(own, earlier)| {
            PendingAnswers::add(&mut cassette, &[own.entries, earlier].concat(), &policy)
        });
        let empty = Cassette::default();
        let replayed = if mode.replays() { &cassette } else { &empty };
        let entries = replayed.entries();
        if mode.mixes()
            && let Some(entry) = entries.iter().find(|entry| !entry.rules().allows_auto())
        {
            let call = entry.action().to_owned();
            let refusal = Refusal::Auto;
            return Err(Fault::Refused { call, refusal }.into_error(&info));
        }
        let needs_all = policy.settings.allow_unused != Some(true) && !mode.records();
        let mut state = RunState::new(entries, &policy)?;
        state.pending_answers = pending_answers.unwrap_or_default();
        state.review.tries_pending = tries_pending;
        if !mode.goes_live() {
            state.swaps = swaps(entries, &policy).map(Box::new);
        }
        let mutating_entries = hooks
            .mutating
            .iter()
            .flat_map(|mutates| entries.iter().map(|own| own.request().map(&**mutates)))
            .collect();
        Ok(Self {
            has_older_keys: state.older_keys.is_some(),
            stale_entry: entries.iter().position(|entry| !entry.is_current(&policy)),
            conversations: Conversations::of(replayed),
            mutating_entries,
            pacer: Pacer::new(scheduler(entries, needs_all), mode.records()),
            state: Mutex::new(state),
            mode,
            policy,
            hooks,
            store,
            info,
            cassette,
            without_pending,
            review,
            was_stored,
            set_up: None,
        })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, RunState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the store held at the start, or an empty cassette.
    pub(super) fn stored(&self) -> &Cassette {
        self.without_pending.as_ref().unwrap_or(&self.cassette)
    }

    /// Whether this is a replay in which a changed request takes its old answer.
    pub(super) fn is_under_review(&self) -> bool {
        is_under_review(self.mode, self.review.as_ref())
    }

    /// The variables that the test has got from `secret`.
    pub(super) fn asked_variables(&self) -> Vec<String> {
        let state = self.state();
        let given = state.variables.iter().map(|(name, _)| name);
        given.chain(&state.absent_variables).cloned().collect()
    }

    pub(super) fn entries(&self) -> &[Entry] {
        self.cassette.entries()
    }

    /// The first step towards a request's key. It runs the user's closures, so no lock may be held.
    pub(super) fn decode<'r>(&self, request: &'r Request) -> Result<Cow<'r, Request>, Error> {
        let normalizers = &self.hooks.normalizers;
        if !self.has_older_keys {
            return Ok(matching::with_other_host(
                matching::decode(request, normalizers)?,
                &self.policy,
            ));
        }
        Ok(matching::normalize_with(
            normalizers,
            OlderKeys::undo_codings(request)?,
        ))
    }

    /// The view from which faults are made, knowing every secret that the run has seen.
    pub(super) fn evidence<'a>(&'a self, state: &'a mut RunState) -> Evidence<'a> {
        self.learn_from_live_calls(state);
        Evidence {
            cassette: &self.cassette,
            index: &state.index,
            asked: &state.asked,
            matcher: &mut state.matcher,
            policy: &self.policy,
            servers: Vec::from_iter(state.servers.iter().filter_map(|seen| {
                Some((seen.server.protocol.as_str(), seen.address.as_deref()?))
            })),
            calls: state.calls,
            faults: state.ledger.count(),
        }
    }

    /// Notes a fault, and gives its report.
    pub(super) fn fault(
        &self,
        state: &mut RunState,
        describe: impl FnOnce(&mut Evidence<'_>) -> Fault,
    ) -> Error {
        let error = describe(&mut self.evidence(state)).into_error(&self.info);
        self.note_fault(state, error)
    }

    /// Notes the fault of a call, unless that call has had one: a retry is the same fault.
    pub(super) fn fault_of(
        &self,
        request: &Request,
        state: &mut RunState,
        describe: impl FnOnce(&mut Evidence<'_>) -> Fault,
    ) -> Error {
        if let Some(earlier) = state.ledger.of_call(request) {
            return earlier.clone();
        }
        let fault = self.fault(state, describe);
        state.ledger.attribute(request, &fault);
        fault
    }

    /// What the test's parallel tasks are doing.
    pub(super) fn sample(&self) -> Sample {
        self.pacer
            .sample(self.policy.settings.intercept == Some(true))
    }

    pub(super) fn note_fault(&self, state: &mut RunState, error: Error) -> Error {
        self.pacer.abandon();
        state.ledger.add(error)
    }

    /// Notes an error that arose in the course of a call, unless it has been noted.
    pub(super) fn fault_in(&self, request: &Request, error: &Error) -> Error {
        if error.is_noted() {
            return error.clone();
        }
        self.fault(&mut self.state(), |evidence| Fault::Other {
            call: Some(evidence.title(request)),
            error: error.clone(),
        })
    }

    /// A text with no secret in it.
    pub(super) fn mask(&self, text: &str) -> String {
        self.evidence(&mut self.state()).mask(text.as_bytes())
    }

    /// Learns the secrets and the ids of the live calls so far. Only reports and `verify` need them
    /// before the run ends. A call that can't be read is passed over here, and refused then.
    pub(super) fn learn_from_live_calls(&self, state: &mut RunState) {
        state.field_names.add_to(&mut state.journal, self);
        for (position, call) in state.journal.changed() {
            let exchange = &call.exchange;
            let _ = exchange.assign_placeholders(position, &mut state.matcher, &self.policy);
            if let Some(entry) = call.compared_with {
                let recorded = &self.entries()[entry].response;
                let _ = drift::learn(
                    &mut state.matcher.table,
                    position,
                    call,
                    recorded,
                    &self.policy,
                );
            }
        }
    }
}

fn is_under_review(mode: Mode, review: Option<&Review>) -> bool {
    !mode.goes_live() && review.is_some_and(|own| own.session.is_some())
}

/// `needs_all` says that the test must ask for every entry that is not optional.
fn scheduler(entries: &[Entry], needs_all: bool) -> Scheduler {
    let answers = entries.iter().map(|it| (&it.placement, &it.response));
    let is_awaited = |entry: &Entry| {
        needs_all && entry.placement.usage == Usage::Once && !entry.has_free_order()
    };
    Scheduler::new(
        Schedule::new(answers),
        entries.iter().map(is_awaited).collect(),
    )
}

fn swaps(entries: &[Entry], policy: &Policy) -> Option<Swaps> {
    let placements = || entries.iter().map(|own| &own.placement);
    if placements().all(|own| own.order.is_empty() && !own.is_racing) {
        return None;
    }
    let calls = entries
        .iter()
        .zip(overlaps(placements()))
        .map(|(entry, overlaps)| RecordedCall {
            digest: &entry.match_digest,
            request: entry.request(),
            response: &entry.response,
            is_racing: overlaps || entry.placement.is_racing,
        });
    Swaps::new(&Vec::from_iter(calls), policy)
}

/// A mode that only replays or only records leaves each large response until it is needed.
pub(super) fn load(store: &Storage, mode: Mode) -> Result<Option<Cassette>, Error> {
    if mode.replays() && mode.goes_live() {
        store.load()
    } else {
        store.load_lazily()
    }
}

impl RunState {
    fn new(replayed: &[Entry], policy: &Policy) -> Result<Self, Error> {
        let mut index = ReplayIndex::new(replayed, policy)?;
        let older_keys =
            OlderKeys::are_needed(replayed).then(|| OlderKeys::new(replayed, &mut index, policy));
        Ok(Self {
            matcher: Matcher::replaying(replayed, policy)?,
            older_keys: older_keys.transpose()?,
            index,
            journal: Journal::default(),
            ledger: Ledger::default(),
            outbound: OutboundSecretGuard::default(),
            stubs: Vec::new(),
            variables: Vec::new(),
            absent_variables: BTreeSet::new(),
            handovers: 0,
            unsaved: None,
            earlier_answers: EarlierAnswers::default(),
            pending_answers: PendingAnswers::default(),
            review: ReviewState::default(),
            calls: 0,
            asked: Vec::new(),
            constraints: None,
            swaps: None,
            idempotency_keys: Default::default(),
            field_names: Default::default(),
            servers: Vec::new(),
            #[cfg(feature = "_wire")]
            conditions: Default::default(),
            #[cfg(feature = "_http")]
            has_missed_servers: false,
            due_entry: 0,
            enclosing: Vec::new(),
            last_actions: Vec::new(),
            #[cfg(feature = "_http")]
            previous: None,
            injector: None,
            missed_migration: None,
            has_patterns: replayed.iter().any(|entry| entry.learned.is_pattern()),
            polls: Default::default(),
            learning: None,
            has_learned: false,
            stage: None,
            has_recorded_clock: false,
            is_finished: false,
            resources: Vec::new(),
        })
    }

    /// An entry, with all that has been learned of it.
    pub(super) fn entry<'a>(&'a self, run: &'a Run, position: usize) -> &'a Entry {
        &self
            .learning
            .as_ref()
            .map_or(run.entries(), |own| &own.entries)[position]
    }

    /// Notes a replayed call during which others began. If it went to the application under test,
    /// those were the application's own.
    pub(super) fn note_enclosing(&mut self, entry: usize, request: &Request) {
        let (host, _) = split_port(request.target_parts().host);
        if is_loopback(host) {
            self.enclosing.push((entry, host.to_owned()));
        }
    }

    /// Whether a call has been made to fail, so that the code has left its recorded path.
    pub(super) fn is_past_injection(&self) -> bool {
        self.injector.as_ref().is_some_and(|it| it.has_injected)
    }

    /// Gives out the variable `name`: its value, or a placeholder if the run does without.
    pub(super) fn issue_secret(&mut self, name: &str, value: Option<String>) -> String {
        let Some(value) = value else {
            let placeholder = redacted::for_variable(name);
            self.outbound.add_unset_variable(name, &placeholder);
            self.matcher.registry.add_absent_variable(name);
            self.absent_variables.insert(name.to_owned());
            return placeholder;
        };
        self.outbound.add_variable(name, &value);
        if self.variables.iter().all(|(known, _)| known != name) {
            self.matcher.registry.add_variable(name, &value);
            self.matcher.table.add_variable(name, &value);
            self.variables.push((name.to_owned(), value.clone()));
        }
        value
    }
}
