//! What a shared set-up passes on to the other runs of its process.
//!
//! Tests take the set-up's result from a `static`, so nothing shows which of them use it. Every run
//! therefore learns its secrets, under the placeholders that the set-up's own cassette gives them.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use super::mode::Mode;
use super::record::reuse::EarlierAnswers;
use super::run::{Run, RunState};
use crate::cassette::Recording;
use crate::exchange::{Error, Response};
use crate::secrets::SecretRegistry;
use crate::values::Secrets;

use crate::values::issued::Issued;

use crate::values::placeholder::Form;

static HANDOVERS: Mutex<Vec<Arc<Handover>>> = Mutex::new(Vec::new());
/// The length of `HANDOVERS`, which every call asks for.
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// All that one run of a set-up has obtained.
struct Handover {
    name: String,
    mode: Mode,
    registry: SecretRegistry,
    /// What `secret` was asked for, and the value unless it gave a placeholder.
    variables: Vec<(String, Option<String>)>,
    /// Under `verify`, today's value of each placeholder that the set-up was given.
    live_secrets: Secrets,
    /// The ids that the set-up was given, each with today's.
    issued: Issued,
    /// Under `auto`, the responses whose placeholders must not reach the service.
    replayed: Vec<Response>,
}

/// Makes a new run one of the shared set-up `name`.
pub(super) fn begin(run: &mut Run, name: String) {
    let mut registry = new_registry(Some(&name));
    // A test's replay fills unset variables with placeholders, and its set-up reads them too.
    registry.takes_placeholders = !run.mode.goes_live();
    run.state().matcher.registry = registry;
    if run.mode.records() {
        run.state().earlier_answers = EarlierAnswers::of(&run.info.location);
    }
    run.set_up = Some(name);
}

/// A registry for a run. That of a set-up numbers its placeholders from a point that its name
/// chooses, which keeps them apart from a test's own, and from those of other set-ups.
fn new_registry(set_up: Option<&str>) -> SecretRegistry {
    let Some(name) = set_up else {
        return SecretRegistry::default();
    };
    let digest = Sha256::digest(name);
    let choice = usize::from(u16::from_be_bytes([digest[0], digest[1]]));
    // A placeholder in the shape of a key has room for three digits.
    SecretRegistry::numbering_after(100 + choice % 850)
}

/// Passes on what a run has obtained, if it is a set-up's. `registry` is that of its recording.
pub(super) fn publish(run: &Run, registry: SecretRegistry) {
    let Some(name) = &run.set_up else {
        return;
    };
    let handover = Handover::of(run, name, registry);
    let mut all = handovers();
    let is_same = |old: &Arc<Handover>| old.name == *name && old.is_for(run);
    // Each replay of a set-up obtains the same.
    if run.mode.goes_live() || !all.iter().any(is_same) {
        all.push(Arc::new(handover));
        COUNT.store(all.len(), Ordering::Release);
    }
}

/// Lets a run know of the set-ups that have ended since it last asked.
pub(super) fn receive(run: &Run, state: &mut RunState) -> Result<(), Error> {
    let count = COUNT.load(Ordering::Acquire);
    let received = mem::replace(&mut state.handovers, count);
    if received == count {
        return Ok(());
    }
    let news = handovers()[received..count].to_vec();
    for handover in news.iter().filter(|handover| handover.is_for(run)) {
        for (name, value) in &handover.variables {
            state.issue_secret(name, value.clone());
        }
        state.matcher.registry.inherit(&handover.registry);
        let table = &mut state.matcher.table;
        table.live_secrets.extend(handover.live_secrets.clone());
        state.matcher.table.issued.inherit(&handover.issued);
        for response in &handover.replayed {
            state.outbound.add_placeholders(response)?;
        }
    }
    Ok(())
}

/// A recording that knows the run's origins, its variables, and the secrets that it has received.
pub(super) fn start_recording(run: &Run) -> Recording<'_> {
    let state = run.state();
    let mut recording = Recording::new(&run.policy);
    recording.is_set_up = run.set_up.is_some();
    recording.matcher.table = state.matcher.table.clone();
    recording.matcher.table.forget_echoes();
    let registry = &mut recording.matcher.registry;
    *registry = new_registry(run.set_up.as_deref());
    for (name, value) in &state.variables {
        registry.add_variable(name, value);
    }
    registry.numbers_brought = state.stage.is_some() && run.policy.settings.sealed != Some(true);
    for (hole, value) in state.matcher.table.brought() {
        registry.add_followed(hole.spell(Form::Text), value);
    }
    for handover in &handovers()[..state.handovers] {
        if handover.is_for(run) {
            registry.inherit(&handover.registry);
        }
    }
    recording
}

impl Handover {
    fn of(run: &Run, name: &str, mut registry: SecretRegistry) -> Self {
        let mut state = run.state();
        // A replay makes no recording. It has learned what the client brought call by call.
        if !run.mode.goes_live() {
            registry.inherit(&state.matcher.registry);
        }
        let mut variables = Vec::new();
        for (name, value) in &state.variables {
            variables.push((name.clone(), Some(value.clone())));
        }
        for name in &state.absent_variables {
            variables.push((name.clone(), None));
        }
        let mut replayed = Vec::new();
        if run.mode.mixes() {
            replayed.extend(run.entries().iter().map(|entry| entry.response.clone()));
        }
        Self {
            name: name.to_owned(),
            mode: run.mode,
            registry,
            variables,
            live_secrets: mem::take(&mut state.matcher.table.live_secrets),
            issued: mem::take(&mut state.matcher.table.issued),
            replayed,
        }
    }

    /// A process may also have brokers in other modes, to which these values mean nothing.
    fn is_for(&self, run: &Run) -> bool {
        self.mode == run.mode || (self.mode.records() && run.mode.records())
    }
}

fn handovers() -> MutexGuard<'static, Vec<Arc<Handover>>> {
    HANDOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}
