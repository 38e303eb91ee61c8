//! Naming the migration that a miss belongs to.
//!
//! A tool says which migration it has run only afterwards, when it notes that in its table. So once a
//! statement of a migration has missed, and the test has failed by that, the statements up to that
//! note get the answers of others like them.

use super::lookup::{self, Hit};
use crate::broker::conversation::history::LastTurn;
use crate::broker::run::{Run, RunState};
use crate::cassette::Entry;
use crate::cassette::set_up::{part_of, set_ups};
use crate::exchange::{Error, ErrorKind, Request, shorten};
use crate::protocol::migration::MigrationPart;

/// A migration that has missed.
pub(in crate::broker) struct MissedMigration {
    /// Its one fault in the ledger.
    fault: Error,
    /// The fault is only about what the tool sends before it, so the next one says more.
    is_vague: bool,
    is_named: bool,
}

/// Like [`lookup::find`]. All misses of one migration are one fault.
pub(in crate::broker) fn find(
    run: &Run,
    state: &mut RunState,
    request: &Request,
    last_turn: LastTurn,
) -> Result<Option<Hit>, Error> {
    let found = lookup::find(run, state, request, last_turn);
    let miss = found
        .as_ref()
        .err()
        .filter(|own| own.kind() == ErrorKind::Miss);
    let is_plain_replay = !run.mode.goes_live() && state.learning.is_none();
    if !is_plain_replay || (miss.is_none() && state.missed_migration.is_none()) {
        return found;
    }
    let part = request.rules().migration_part(request);
    let earlier = state.missed_migration.take();
    let mut missed = match (earlier, miss) {
        (Some(earlier), Some(miss)) if !earlier.is_vague => {
            if *miss != earlier.fault {
                state.ledger.retract(miss);
            }
            earlier
        }
        (Some(earlier), None) => earlier,
        (earlier, Some(miss)) if earlier.is_some() || is_migrating(run, state, part.as_ref()) => {
            if let Some(earlier) = earlier.filter(|own| own.fault != *miss) {
                state.ledger.retract(&earlier.fault);
            }
            let is_vague = part.as_ref().is_some_and(MigrationPart::is_frame);
            MissedMigration {
                fault: miss.clone(),
                is_vague,
                is_named: false,
            }
        }
        _ => return found,
    };
    if let Some(MigrationPart::Record {
        name: Some(name), ..
    }) = &part
        && !missed.is_named
    {
        missed.name(run, state, name);
    }
    let answer = match found {
        _ if missed.is_named => Err(missed.fault.clone()),
        Err(miss) if miss.kind() == ErrorKind::Miss => {
            stand_in(run, request, part).map(Some).ok_or(miss)
        }
        found => found,
    };
    state.missed_migration = Some(missed);
    answer
}

impl MissedMigration {
    fn name(&mut self, run: &Run, state: &mut RunState, name: &str) {
        let name = shorten(&run.evidence(state).mask(name.as_bytes()), 120);
        let headline = format!("cassette miss: the migration `{name}` is new, or has changed");
        let fault = Error::new(ErrorKind::Miss, headline).with_detail(self.fault.detail());
        state.ledger.retract(&self.fault);
        *self = Self {
            fault: state.ledger.add(fault),
            is_vague: false,
            is_named: true,
        };
    }
}

/// Whether a statement with this part may belong to a migration, going by the calls so far.
fn is_migrating(run: &Run, state: &RunState, part: Option<&MigrationPart>) -> bool {
    let entries = run.entries();
    // A new migration's BEGIN may have been taken for one of the test's own.
    let is_telling = |own: &&usize| part_of(&entries[**own]) != Some(MigrationPart::Begin);
    let Some(last) = state.asked.iter().rfind(is_telling) else {
        return false;
    };
    let Some(set_up) = set_ups(entries).into_iter().find(|own| own.contains(last)) else {
        return false;
    };
    let parts = Vec::from_iter(entries[set_up.clone()].iter().filter_map(part_of));
    // With no lock to give back, nothing shows that a tool has finished.
    let may_go_on = part.is_some() && parts.last() != Some(&MigrationPart::Unlock);
    parts.iter().any(|own| own.table().is_some()) && (last + 1 < set_up.end || may_go_on)
}

/// An entry whose answer lets the tool go on.
fn stand_in(run: &Run, request: &Request, part: Option<MigrationPart>) -> Option<Hit> {
    let is_like = |entry: &Entry| match &part {
        Some(own) if own.is_frame() => entry
            .request()
            .is_some_and(|own| own.target == request.target),
        // What a statement reads can't be made up.
        None if !request.rules().mutates(request) => false,
        _ => matches!(
            part_of(entry),
            Some(MigrationPart::Changes(_) | MigrationPart::Start { .. })
        ),
    };
    let has_action =
        |own: &Request| own.protocol == request.protocol && own.action == request.action;
    let entry = run.entries().iter().position(|own| {
        own.request().is_some_and(has_action)
            && is_like(own)
            && !own.rules().is_failure(own.response())
    })?;
    Some(Hit {
        entry,
        is_first_use: false,
    })
}
