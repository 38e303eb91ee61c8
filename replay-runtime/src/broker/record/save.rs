//! Saving a recording, when another process may have written the cassette since the run began.

use std::collections::HashMap;

use crate::broker::handover;
use crate::broker::outcome::Outcome;
use crate::broker::review::changed;
use crate::broker::run::{Run, load};
use crate::cassette::renew;
use crate::cassette::{Cassette, Entry, Exchange, Usage};
use crate::exchange::{Error, ErrorKind, counted};
use crate::protocol::network;
use crate::report::Fault;
use crate::settings::Settings;

/// Stores `cassette`, unless the store says the same already.
pub(crate) fn save(run: &Run, mut cassette: Cassette, outcome: &mut Outcome) -> Result<(), Error> {
    outcome.calls = count_calls(&cassette);
    if run.was_stored && cassette == *run.stored().beside(&cassette, &run.policy) {
        return Ok(());
    }
    let lock = run.store.lock_for_update();
    let latest = lock.as_ref().and_then(|_| load(&run.store, run.mode).ok()?);
    if let Some(latest) = &latest {
        let has_changed = latest != run.stored();
        let latest = latest.beside(&cassette, &run.policy);
        if has_changed {
            cassette = reconcile(run, &latest, cassette)?;
            outcome.calls = count_calls(&cassette);
        }
        if *latest == cassette {
            return Ok(());
        }
        if run.set_up.is_some() {
            outcome.changes = latest.diff(&cassette, &run.policy.settings);
        }
    }
    check_not_emptied(run, &cassette)?;
    run.store.save(&cassette)?;
    outcome.saved = true;
    outcome.upgraded_from = Some(run.cassette.format).filter(|old| *old < cassette.format);
    Ok(())
}

/// What was found on the way to a service is no call.
fn count_calls(cassette: &Cassette) -> usize {
    let is_condition = |entry: &&Entry| {
        entry
            .request()
            .is_some_and(|own| own.protocol() == network::NAME)
    };
    cassette
        .entries()
        .iter()
        .filter(|entry| !is_condition(entry))
        .count()
}

/// A test that returns early, as when a key is missing, passes with no calls. What its driver asks
/// on connecting does not count.
fn check_not_emptied(run: &Run, new: &Cassette) -> Result<(), Error> {
    let has_calls = |cassette: &Cassette| cassette.placements().any(|own| own.usage == Usage::Once);
    // A file that can't be read may hold some too.
    let is_empty = |old: Option<Cassette>| !old.as_ref().is_some_and(has_calls);
    if has_calls(new) || load(&run.store, run.mode).is_ok_and(is_empty) {
        return Ok(());
    }
    let headline = "the run made no calls, so the old cassette stays";
    let advice = "Check whether it returned early, or its client is no longer routed.\n  \
                  To empty the cassette, delete the file and record again.";
    Err(refusal(run, ErrorKind::Unused, headline, advice))
}

/// Saves the recording of a set-up that has finished. `test` is the run that started it.
pub(crate) fn save_set_up(run: &Run, test: Option<&Run>) -> Result<Outcome, Error> {
    let mut outcome = Outcome::new(run.mode, &run.info.location);
    let unsaved = run.state().unsaved.take();
    if let Some(cassette) = unsaved.as_ref().filter(|_| run.is_under_review()) {
        changed::propose(run, cassette)?;
    } else if let Some(cassette) = unsaved {
        if let Some(test) = test {
            check_redacted(run, &cassette, &test.policy.settings.redact)?;
        }
        save(run, cassette, &mut outcome)?;
    }
    Ok(outcome)
}

/// A test's own options don't apply to a set-up, but what they call a secret is not stored.
fn check_redacted(run: &Run, cassette: &Cassette, selectors: &[String]) -> Result<(), Error> {
    for selector in selectors {
        if run.policy.settings.redact.contains(selector) {
            continue;
        }
        let settings = Settings {
            redact: vec![selector.clone()],
            ..run.policy.settings.clone()
        };
        if !cassette.check(&settings).is_empty() {
            let advice = format!(
                "A shared set-up takes its settings from cassette.toml alone. Move this \
                 there:\n    redact = [{selector:?}]"
            );
            let headline = "the set-up holds a field that its test redacts, so nothing was written";
            return Err(refusal(run, ErrorKind::Secret, headline, &advice));
        }
    }
    Ok(())
}

/// What to store, now that another run has stored `theirs`.
fn reconcile(run: &Run, theirs: &Cassette, mut ours: Cassette) -> Result<Cassette, Error> {
    let mut recording = handover::start_recording(run);
    let added = if run.mode.replays() {
        added_by_them(run.stored(), theirs, &ours)
    } else {
        // `RECORD=1` replaces whatever is there.
        Vec::new()
    };
    if !added.is_empty() {
        if run.policy.settings.allow_unused != Some(true) {
            let headline = format!(
                "another process has added {} to this cassette, so nothing was written",
                counted(added.len(), "call")
            );
            let advice = "Give each its own cassette, or set `allow_unused` to keep all calls.";
            return Err(refusal(run, ErrorKind::Io, &headline, advice));
        }
        let surroundings = ours.surroundings.clone();
        ours = recording.record(merged(&ours, added), None)?;
        ours.surroundings = surroundings;
        ours.gather_repeatables();
        ours.sort_repeatables();
    }
    Ok(renew(&mut recording, theirs, ours))
}

/// Our calls, and then theirs, which overlapped none of ours and share no conversation with them.
fn merged(ours: &Cassette, theirs: Vec<&Entry>) -> Vec<Exchange> {
    let numbers = ours.placements().filter_map(|own| own.conversation);
    let last_number = numbers.max().unwrap_or(0);
    let mut entries = ours.entries().to_vec();
    for mut entry in theirs.into_iter().cloned() {
        let placement = &mut entry.placement;
        placement.order.clear();
        placement.conversation = placement.conversation.map(|own| own + last_number);
        entries.push(entry);
    }
    entries.into_iter().map(Exchange::from).collect()
}

/// The entries of `theirs` for calls that neither `base` nor `ours` has as often.
fn added_by_them<'a>(base: &Cassette, theirs: &'a Cassette, ours: &Cassette) -> Vec<&'a Entry> {
    let in_base = call_counts(base);
    let in_ours = call_counts(ours);
    let mut in_theirs = HashMap::new();
    let mut added = Vec::new();
    for entry in theirs.entries() {
        let call = entry.match_digest.as_str();
        let count = in_theirs.entry(call).or_insert(0);
        *count += 1;
        if Some(&*count) > in_base.get(call).max(in_ours.get(call)) {
            added.push(entry);
        }
    }
    added
}

fn call_counts(cassette: &Cassette) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for entry in cassette.entries() {
        *counts.entry(entry.match_digest.as_str()).or_default() += 1;
    }
    counts
}

fn refusal(run: &Run, kind: ErrorKind, headline: &str, advice: &str) -> Error {
    let error = Error::new(kind, headline).with_detail(format!("  {advice}"));
    Fault::Other { call: None, error }.into_error(&run.info)
}
