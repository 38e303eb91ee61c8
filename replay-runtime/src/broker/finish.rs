//! The end of a run: its verdict, and the cassette that it leaves.

use std::mem;

use bytes::Bytes;

use super::conversation::history::ConversationId;
use super::handover;
use super::outcome::Outcome;
use super::record::journal::{Journal, JournalCall, ResultReader};
use super::record::reuse;
use super::record::{placing, save};
use super::rehearsal::proof::Rehearsal;
use super::run::{Run, RunState};
use super::servers;
use super::verify::drift;
use crate::broker::record::logins;
use crate::cassette::renew;
use crate::cassette::{Cassette, Change, Exchange, Recording, Usage, stored_placeholders};
use crate::exchange::{Error, shorten};
use crate::report::Fault;
use crate::report::rehearsal::list_learned;
use crate::values::placeholder;

pub(super) fn finish(run: &Run) -> Result<Outcome, Error> {
    let last_actions = mem::take(&mut run.state().last_actions);
    for action in last_actions {
        action();
    }
    #[cfg(feature = "_wire")]
    if run.mode.records() {
        super::conditions::store(run, &mut run.state());
    }
    let tasks = run.mode.records().then(|| run.sample().tasks);
    let mut journal = close(run)?;
    journal.tasks_at_the_end = tasks.unwrap_or(0);
    let mut outcome = Outcome::new(run.mode, &run.info.location);
    outcome.is_intercepted = run.policy.settings.intercept == Some(true);
    outcome.unused = check_unused(run, &mut run.state())?;
    outcome.was_idle = run.entries().is_empty() && run.state().calls == 0;
    let mut recording = handover::start_recording(run);
    recording.logins = logins::of_variables(run);
    if run.mode.verifies() {
        outcome.calls = journal.calls.len();
        outcome.changes = check_drift(run, journal.calls, &mut recording)?;
    } else if run.mode.records() {
        let cassette = record(run, journal, &mut recording, &mut outcome)?;
        match run.set_up {
            Some(_) => run.state().unsaved = Some(cassette),
            None => save::save(run, cassette, &mut outcome)?,
        }
    }
    handover::publish(run, recording.matcher.registry);
    Ok(outcome)
}

/// Refuses further calls and stops the listeners. Gives the journal, or the faults.
pub(super) fn close(run: &Run) -> Result<Journal, Error> {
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
    state.field_names.add_to(&mut journal, run);
    let resources = mem::take(&mut state.resources);
    let last_actions = mem::take(&mut state.last_actions);
    // A listener that is stopping may still need the lock.
    drop(state);
    run.pacer.close();
    drop(resources);
    drop(last_actions);
    verdict.map(|()| journal)
}

/// Gives the titles of the entries that `allow_unused` has let pass.
fn check_unused(run: &Run, state: &mut RunState) -> Result<Vec<String>, Error> {
    let is_needed = |entry: &usize| run.entries()[*entry].placement.usage == Usage::Once;
    let unused: Vec<usize> = state.index.unused().filter(is_needed).collect();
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

/// The cassette that should be stored, which may be the old one.
fn record(
    run: &Run,
    mut journal: Journal,
    recording: &mut Recording<'_>,
    outcome: &mut Outcome,
) -> Result<Cassette, Error> {
    let keeps_unused = run.policy.settings.allow_unused == Some(true);
    for entry in run.state().index.unused() {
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
    let has_new_calls = exchanges.iter().any(Exchange::is_live);
    let stage = run.state().stage.take().filter(|_| has_new_calls);
    let mut cassette = recording
        .redact(exchanges, Some(&mut outcome.replaced))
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
    if stage.is_none() {
        cassette = recording.approve(cassette).map_err(in_run)?;
    }
    for result in &results {
        check_readable(run, recording, &cassette, result)?;
    }
    cassette.gather_repeatables();
    let old = run.cassette.beside(&cassette, &run.policy);
    if let Some(stage) = stage {
        let asked = run.state().variables.clone();
        let asked: Vec<&str> = asked.iter().map(|(name, _)| &name[..]).collect();
        let mut rehearsal = Rehearsal::new(&*stage, recording);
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
