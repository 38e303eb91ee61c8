//! The end of a run: its verdict, and the cassette that it leaves.

use std::mem;

use bytes::Bytes;

use super::conversation::history::ConversationId;
use super::handover;
use super::mode::Mode;
use super::outcome::Outcome;
use super::record::journal::{Journal, JournalCall, ResultReader};
use super::record::reuse;
use super::record::{placing, save};
use super::rehearsal::Stage;
use super::rehearsal::proof::Rehearsal;
use super::review::{changed, pending};
use super::run::{Run, RunState};
use super::servers;
use super::verify::drift;
use crate::broker::record::logins;
use crate::cassette::renew;
use crate::cassette::{Cassette, Change, Recording, Usage, stored_placeholders};
use crate::exchange::{Error, shorten};
use crate::report::Fault;
use crate::report::rehearsal::list_learned;
use crate::secrets::Finding;
use crate::values::placeholder;

pub(super) fn finish(run: &Run) -> Result<Outcome, Error> {
    let last_actions = mem::take(&mut run.state().last_actions);
    for action in last_actions {
        action();
    }
    let (journal, verdict) = close(run)?;
    if let Err(fault) = verdict {
        fail(run, journal, Some(&fault));
        return Err(fault);
    }
    let outcome = conclude(run, journal);
    if let Some(fault) = outcome.as_ref().err().filter(|_| run.is_under_review()) {
        changed::note_failure(run, Some(fault));
    }
    outcome
}

/// Ends a run whose test has failed. Gives the faults that may have caused that.
pub(super) fn abandon(run: &Run) -> Result<(), Error> {
    let (journal, verdict) = close(run)?;
    fail(run, journal, verdict.as_ref().err());
    verdict
}

/// Leaves for review what a failed run has.
fn fail(run: &Run, journal: Journal, fault: Option<&Error>) {
    if run.is_under_review() {
        changed::note_failure(run, fault);
    } else if pending::is_wanted(run) && has_live_answer(&journal) {
        let mut recording = start_recording(run);
        let stage = run.state().stage.take();
        let report = fault.map_or("the test failed".into(), Error::to_string);
        if let Ok((draft, _)) = redact(run, journal, &mut recording, &mut Vec::new()) {
            pending::keep(run, &mut recording, draft, stage.as_deref(), &report);
        }
    }
}

fn has_live_answer(journal: &Journal) -> bool {
    journal.calls.iter().any(|call| {
        let exchange = &call.exchange;
        let is_call = call.is_stored && exchange.placement.usage == Usage::Once;
        is_call && exchange.is_live() && !exchange.response.is_blank()
    })
}

fn start_recording(run: &Run) -> Recording<'_> {
    let mut recording = handover::start_recording(run);
    recording.logins = logins::of_variables(run);
    recording
}

/// The verdict on a run whose calls had no fault.
fn conclude(run: &Run, journal: Journal) -> Result<Outcome, Error> {
    let mut outcome = Outcome::new(run.mode, &run.info.location);
    outcome.is_intercepted = run.policy.settings.intercept == Some(true);
    outcome.unused = check_unused(run, &mut run.state())?;
    outcome.was_idle = run.mode != Mode::Live && run.entries().is_empty() && run.state().calls == 0;
    let mut recording = start_recording(run);
    if run.mode.verifies() {
        outcome.calls = journal.calls.len();
        outcome.changes = check_drift(run, journal.calls, &mut recording)?;
    } else if run.mode.records() {
        record(run, journal, &mut recording, &mut outcome)?;
    } else if run.is_under_review() {
        let in_run = |error| Fault::Other { call: None, error }.into_error(&run.info);
        match changed::prove(run, &mut start_recording(run)).map_err(in_run)? {
            Some(cassette) if run.set_up.is_none() => changed::propose(run, &cassette)?,
            cassette => run.state().unsaved = cassette,
        }
    }
    handover::publish(run, recording.matcher.registry);
    Ok(outcome)
}

/// Refuses further calls and stops the listeners. Gives the journal and the faults.
fn close(run: &Run) -> Result<(Journal, Result<(), Error>), Error> {
    #[cfg(feature = "_wire")]
    if run.mode.records() {
        super::conditions::store(run, &mut run.state());
    }
    let tasks = run.mode.records().then(|| run.sample().tasks);
    let mut state = run.state();
    if mem::replace(&mut state.is_finished, true) {
        return Err(Fault::Ended.into_error(&run.info));
    }
    let received = handover::receive(run, &mut state);
    if run.set_up.is_some() && run.mode.verifies() {
        run.learn_from_live_calls(&mut state);
    }
    let verdict = state.ledger.verdict().and(received);
    let mut journal = mem::take(&mut state.journal);
    journal.tasks_at_the_end = tasks.unwrap_or(0);
    state.field_names.add_to(&mut journal, run);
    let resources = mem::take(&mut state.resources);
    let last_actions = mem::take(&mut state.last_actions);
    // A listener that is stopping may still need the lock.
    drop(state);
    run.pacer.close();
    drop(resources);
    drop(last_actions);
    Ok((journal, verdict))
}

/// Gives the titles of the entries that `allow_unused` has let pass.
fn check_unused(run: &Run, state: &mut RunState) -> Result<Vec<String>, Error> {
    let is_needed = |entry: &usize| run.entries()[*entry].placement.usage == Usage::Once;
    let unused = Vec::from_iter(unused_entries(state).filter(is_needed));
    let application = application_behind(&unused, run, state);
    let is_past_injection = state.is_past_injection();
    let mut evidence = run.evidence(state);
    if run.policy.settings.allow_unused == Some(true) {
        return Ok(unused
            .into_iter()
            .map(|entry| evidence.entry_title(entry))
            .collect());
    }
    if unused.is_empty() || run.mode.records() || is_past_injection {
        return Ok(Vec::new());
    }
    Err(evidence.unused(&unused, application).into_error(&run.info))
}

/// The cassette's own entries that no call has asked for.
fn unused_entries(state: &RunState) -> impl Iterator<Item = usize> {
    let unused = state.index.unused();
    unused.filter(|own| !state.pending_answers.holds(*own))
}

/// The loopback host that was answering a call for all the time that the first unused one took.
fn application_behind(unused: &[usize], run: &Run, state: &RunState) -> Option<String> {
    let inner = *unused.first()?;
    let reach = |entry: usize| entry.saturating_add(run.entries()[entry].placement.reach());
    let answered_first = |outer: usize| {
        let place = |entry: usize| {
            let last_mark = run.entries()[entry].placement.order.last();
            (
                reach(entry),
                last_mark.map_or(0, |mark| mark.earlier_answers),
            )
        };
        place(inner) < place(outer)
    };
    let mut candidates = state.enclosing.iter();
    let (_, host) = candidates.find(|(outer, _)| *outer < inner && answered_first(*outer))?;
    Some(host.clone())
}

/// Gives what has changed at the service, unless some of it is breaking.
fn check_drift(
    run: &Run,
    calls: Vec<JournalCall>,
    recording: &mut Recording<'_>,
) -> Result<Vec<Change>, Error> {
    let changes = drift::changes(calls, run.entries(), recording, &run.policy)?;
    if changes.iter().any(Change::is_breaking) {
        return Err(Fault::Drift(changes).into_error(&run.info));
    }
    Ok(changes)
}

/// A function's result as its caller got it, to be read again once its secrets are replaced.
struct LiveResult {
    entry: usize,
    reader: ResultReader,
    body: Bytes,
}

/// Saves a recording, or keeps it as pending if it can't be saved.
fn record(
    run: &Run,
    journal: Journal,
    recording: &mut Recording<'_>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    outcome.reused = run.state().pending_answers.taken;
    let is_new = |call: &JournalCall| call.is_stored && call.exchange.is_live();
    let has_new_calls = outcome.reused > 0 || journal.calls.iter().any(is_new);
    let is_worth_keeping = pending::is_wanted(run) && has_live_answer(&journal);
    let stage = run.state().stage.take().filter(|_| has_new_calls);
    let (draft, results) = redact(run, journal, recording, &mut outcome.replaced)?;
    let kept = is_worth_keeping.then(|| draft.clone());
    let saved =
        prove(run, draft, &results, stage.as_deref(), recording, outcome).and_then(|cassette| {
            match run.set_up {
                Some(_) => run.state().unsaved = Some(cassette),
                None => save::save(run, cassette, outcome)?,
            }
            Ok(())
        });
    match (&saved, kept) {
        (Ok(()), _) => pending::settle(run),
        (Err(fault), Some(draft)) => {
            pending::keep(run, recording, draft, stage.as_deref(), &fault.to_string())
        }
        (Err(_), None) => {}
    }
    saved
}

/// The run's calls as a cassette that has not been scanned. `replaced` gets what was replaced.
fn redact(
    run: &Run,
    mut journal: Journal,
    recording: &mut Recording<'_>,
    replaced: &mut Vec<Finding>,
) -> Result<(Cassette, Vec<LiveResult>), Error> {
    let keeps_unused = run.policy.settings.allow_unused == Some(true);
    for entry in unused_entries(&run.state()) {
        let entry = &run.entries()[entry];
        if keeps_unused || entry.placement.usage != Usage::Once {
            let mut call = JournalCall::ended(entry.clone().into());
            call.conversation = entry.placement.conversation.map(ConversationId::Recorded);
            journal.add(call);
        }
    }

    let mut exchanges = Vec::new();
    let mut results = Vec::new();
    for call in placing::place(journal) {
        if !call.is_stored {
            recording.unstored.push(call.exchange);
            continue;
        }
        if let Some(reader) = call.reader {
            results.push(LiveResult {
                entry: exchanges.len(),
                reader,
                body: call.exchange.response.body(),
            });
        }
        exchanges.push(call.into_exchange());
    }

    if run.set_up.is_some() && !run.state().earlier_answers.were_enough() {
        reuse::keep(&run.info.location, &exchanges);
    }
    let in_run = |error| Fault::Other { call: None, error }.into_error(&run.info);
    let mut cassette = recording
        .redact(exchanges, Some(replaced))
        .map_err(in_run)?;
    if run.mode.mixes() {
        cassette.surroundings = run.cassette.surroundings.clone();
    }
    for server in servers::to_stored(&run.state().servers) {
        let stored = &mut cassette.surroundings.servers;
        if !run.mode.mixes() || !stored.contains(&server) {
            stored.push(server);
        }
    }
    Ok((cassette, results))
}

/// The cassette that should be stored, which may be the old one.
fn prove(
    run: &Run,
    mut cassette: Cassette,
    results: &[LiveResult],
    stage: Option<&dyn Stage>,
    recording: &mut Recording<'_>,
    outcome: &mut Outcome,
) -> Result<Cassette, Error> {
    let in_run = |error| Fault::Other { call: None, error }.into_error(&run.info);
    if stage.is_none() {
        cassette = recording.approve(cassette).map_err(in_run)?;
    }
    for result in results {
        check_readable(run, recording, &cassette, result)?;
    }
    cassette.gather_repeatables();
    let old = run.stored().beside(&cassette, &run.policy);
    if let Some(stage) = stage {
        let asked = run.asked_variables();
        let mut rehearsal = Rehearsal::new(stage, recording);
        let proved = rehearsal.run(cassette, &old, &asked).map_err(in_run)?;
        outcome.learned = list_learned(&proved, !rehearsal.moves_clock);
        return Ok(proved);
    }
    cassette.sort_repeatables();
    if run.set_up.is_none() {
        return Ok(renew(recording, &old, cassette));
    }
    // Tests must know a set-up's secrets by the placeholders that it gives them in replay.
    let renewed = renew(recording, &old, cassette.clone());
    let new_names = stored_placeholders(&cassette, &renewed, &run.policy)?;
    recording.matcher.registry.rename(&new_names);
    // Nor may they keep a recording that has other ids than the set-up's.
    let issued = &mut run.state().matcher.table.issued;
    for (number, entry) in renewed.entries().iter().enumerate() {
        if let Some(request) = entry.request() {
            issued.send(number, request, &run.policy)?;
            issued.learn(number, &entry.response, &entry.response, &run.policy);
        }
    }
    Ok(renewed)
}

/// A result whose type refuses a placeholder would record, and then never replay.
fn check_readable(
    run: &Run,
    recording: &Recording<'_>,
    cassette: &Cassette,
    result: &LiveResult,
) -> Result<(), Error> {
    let entry = &cassette.entries()[result.entry];
    // A secret that the client brought comes back as today's.
    let body = entry.response.body();
    if body == result.body || !placeholder::brought(&body).is_empty() {
        return Ok(());
    }
    let mut replayed = entry.response.clone();
    recording.matcher.table.restore(&mut replayed)?;
    (result.reader)(&replayed.body()).map_err(|error| {
        let call = Some(shorten(&entry.title(), 200));
        Fault::Other { call, error }.into_error(&run.info)
    })
}
