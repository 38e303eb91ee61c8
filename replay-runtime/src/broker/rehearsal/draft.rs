//! What is known of a recording's values before its test has run again.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::learning::learner_for;
use crate::cassette::{Cassette, Entry};
use crate::exchange::{Error, Response};
use crate::settings::Policy;
use crate::syntax::find;
use crate::values::learned::{Fit, Learned, Learner, Literals, Span};
use crate::values::{Kind, ValueTable};

/// How many old entries a call is tried against.
const LOOKAHEAD: usize = 32;

/// Gives a recording the holes of the old cassette, and holes for its own date. `table` is that of
/// its run.
pub(super) fn add_known_holes(
    draft: &mut Cassette,
    old: &Cassette,
    (table, recorded): (&ValueTable, &Span),
    policy: &Policy,
) -> Result<(), Error> {
    let mut learner = learner_for(&[], recorded.clone());
    for entry in &draft.entries {
        learner.adopt(&entry.learned, &[], &mut Literals::default());
    }
    if old
        .entries
        .iter()
        .any(|own| made_up(&own.learned) != Learned::default())
    {
        inherit(draft, old, &mut learner, table.clone(), policy)?;
    }
    add_current_times(draft, &mut learner, table, policy)
}

/// A value with few possibilities may be the same in all runs of one day, and an order too.
fn inherit(
    draft: &mut Cassette,
    old: &Cassette,
    learner: &mut Learner,
    mut table: ValueTable,
    policy: &Policy,
) -> Result<(), Error> {
    let mut unpaired = BTreeMap::<&str, Vec<(usize, &Entry)>>::new();
    for (position, entry) in old.entries.iter().enumerate() {
        unpaired
            .entry(entry.action())
            .or_default()
            .push((position, entry));
    }
    let mut old_positions = Vec::new();
    let mut literals = Literals::default();
    edit_in_order(draft, &mut literals, policy, &mut |entry, literals| {
        old_positions.push(usize::MAX);
        let candidates = unpaired.get_mut(entry.action());
        let (Some(request), Some(candidates)) = (entry.request(), candidates) else {
            return Ok(());
        };
        let equal = candidates
            .iter()
            .position(|own| own.1.match_digest == entry.match_digest);
        for at in equal.into_iter().chain(0..candidates.len().min(LOOKAHEAD)) {
            let (partner, learned) = (candidates[at].1, made_up(&candidates[at].1.learned));
            let may_fit = Some(at) == equal || learned.is_pattern();
            let stored = partner.request().filter(|_| may_fit);
            let filled =
                stored.and_then(|own| Fit::new(&table, &learned).redacted().request(own, request));
            if let Some(filled) = filled {
                learner.adopt(&learned, &filled.bindings, literals);
                // The items of an unordered list are in other places now.
                if learned.unordered.is_empty() {
                    literals.add_texts(request, &filled.request)?;
                }
                for fresh in &filled.bindings {
                    table.bind(fresh.placeholder, fresh);
                }
                old_positions.pop();
                old_positions.push(candidates.remove(at).0);
                entry.learned.shapes.extend(learned.shapes);
                entry.learned.unordered.extend(learned.unordered);
                entry.learned.any_order |= learned.any_order;
                return entry.set_request(&filled.request, policy);
            }
        }
        Ok(())
    })?;
    put_in_old_order(&mut draft.entries, &old_positions);
    Ok(())
}

/// Gives the turns that may come in any order the one that the old cassette has.
fn put_in_old_order(entries: &mut [Entry], old_positions: &[usize]) {
    let mut conversations = BTreeMap::<usize, Vec<usize>>::new();
    for (position, entry) in entries.iter().enumerate() {
        if let Some(conversation) = entry.placement.conversation {
            conversations
                .entry(conversation)
                .or_default()
                .push(position);
        }
    }
    let is_free: Vec<bool> = entries.iter().map(|own| own.learned.any_order).collect();
    for turns in conversations
        .values()
        .flat_map(|all| all.chunk_by(|a, b| is_free[*a] && is_free[*b]))
    {
        let mut sorted = turns.to_vec();
        sorted.sort_by_key(|own| old_positions[*own]);
        let moved: Vec<Entry> = sorted.iter().map(|own| entries[*own].clone()).collect();
        for (position, mut entry) in turns.iter().zip(moved) {
            entry.placement = entries[*position].placement.clone();
            entries[*position] = entry;
        }
    }
}

/// Without the holes that each recording finds and numbers by itself.
fn made_up(learned: &Learned) -> Learned {
    let mut learned = learned.clone();
    learned.shapes.retain(|hole, _| hole.kind == Kind::Learned);
    learned
}

fn add_current_times(
    draft: &mut Cassette,
    learner: &mut Learner,
    table: &ValueTable,
    policy: &Policy,
) -> Result<(), Error> {
    let responses: Vec<Response> = draft
        .entries
        .iter()
        .map(|own| own.response.clone())
        .collect();
    let first_mentions = RefCell::new(BTreeMap::new());
    let mut position = 0;
    edit_in_order(
        draft,
        &mut Literals::default(),
        policy,
        &mut |entry, literals| {
            position += 1;
            let Some(request) = entry.request() else {
                return Ok(());
            };
            let is_mentioned = |value: &[u8]| {
                let first = || responses.iter().position(|own| mentions(own, value));
                let first = *first_mentions
                    .borrow_mut()
                    .entry(value.to_vec())
                    .or_insert_with(first);
                first.is_some_and(|first| first + 1 < position) && !literals.has(value)
            };
            let lesson =
                learner.find_current_times((request, &entry.learned), &is_mentioned, table)?;
            if lesson.is_empty() {
                return Ok(());
            }
            learner.accept(&lesson, literals);
            entry.learned = lesson.learned;
            entry.set_request(&lesson.request, policy)
        },
    )
}

/// Whether a response holds a value by itself, and not as the start of a time.
fn mentions(response: &Response, value: &[u8]) -> bool {
    let body = response.body();
    let mut rest = &body[..];
    while let Some(at) = find(rest, value) {
        rest = &rest[at + value.len()..];
        if !matches!(rest, [b'T' | b' ', b'0'..=b'9', ..] | [b'0'..=b'9', ..]) {
            return true;
        }
    }
    false
}

type Editor<'e> = &'e mut dyn FnMut(&mut Entry, &mut Literals) -> Result<(), Error>;

/// Lets `edit` give each request holes, and puts them in the responses that echo their values.
fn edit_in_order(
    draft: &mut Cassette,
    literals: &mut Literals,
    policy: &Policy,
    edit: Editor<'_>,
) -> Result<(), Error> {
    let hide = |entry: &mut Entry, literals: &Literals| {
        let Some(request) = entry.request().filter(|_| !literals.is_empty()).cloned() else {
            return Ok(());
        };
        literals.hide(&mut entry.response)?;
        entry.set_request(&request, policy)
    };
    for entry in &mut draft.entries {
        edit(entry, literals)?;
        hide(entry, literals)?;
    }
    // Such an answer may echo a later call.
    let mut overlapping = draft
        .entries
        .iter_mut()
        .filter(|own| !own.placement.order.is_empty());
    overlapping.try_for_each(|entry| hide(entry, literals))
}
