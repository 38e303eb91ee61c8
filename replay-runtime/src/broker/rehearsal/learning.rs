//! A replay that learns: a call that would miss is paired with the entry that it is most like.

use super::stage::Lessons;
use crate::broker::conversation::history::LastTurn;
use crate::broker::replay::patterns::Search;
use crate::broker::run::{Learning, Run, RunState};
use crate::cassette::{Cassette, Entry, StoredRequest};
use crate::exchange::Error;
use crate::matching::Match;
use crate::secrets::blanked_numbers;
use crate::values::learned::{Learner, Lesson, Shape, Span};

/// How many entries that a call could be a variant of are compared.
const MOST_COMPARED: usize = 32;

pub(crate) fn learner_for(entries: &[Entry], recorded: Span) -> Learner {
    let parts = |entry| (Entry::request(entry), &entry.response, &entry.learned);
    Learner::new(entries.iter().map(parts), recorded)
}

/// Makes a run that has just started learn.
pub(crate) fn begin(run: &Run, recorded: Span, learns_only_times: bool) {
    let mut learner = learner_for(run.entries(), recorded);
    learner.learns_only_times = learns_only_times;
    run.state().learning = Some(Box::new(Learning {
        learner,
        entries: run.entries().to_vec(),
    }));
}

/// What may be learned from a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// The entry that is due, if it differs only in values that can't be another call's constants.
    /// This spares the search for most calls.
    Due(usize),
    /// The call may never be made, so it shows no new value and no other order.
    KnownValues,
}

/// The entry for a call, which has been given the holes that the call needs.
pub(crate) fn learn(
    search: &Search<'_>,
    state: &mut RunState,
    scope: Scope,
) -> Result<Option<Match>, Error> {
    let (run, policy) = (search.run, &search.run.policy);
    let mut lessons = Vec::new();
    let candidates = match scope {
        Scope::Due(entry) => vec![entry],
        _ => search.candidates(state),
    };
    for position in candidates {
        let closeness = search.closeness(state, position);
        let is_out_of_turn = closeness.is_none()
            && scope == Scope::All
            && is_in_conversation(search, state, position);
        if closeness.is_none() && !is_out_of_turn {
            continue;
        }
        let is_sure =
            |own: &Lesson| own.doubts == 0 && !own.is_empty() && own.learned.unordered.is_empty();
        let lesson = compare(search, state, position)?;
        if let Some(lesson) = lesson.filter(|own| scope != Scope::Due(position) || is_sure(own)) {
            let rank = (lesson.doubts, is_out_of_turn, closeness);
            lessons.push((rank, position, lesson));
            if rank.0 == 0 && (is_out_of_turn || closeness == Some(0))
                || lessons.len() == MOST_COMPARED
            {
                break;
            }
        }
    }
    lessons.sort_by_key(|own| own.0);
    for ((_, is_out_of_turn, _), position, lesson) in lessons {
        let mut entry = state.entry(run, position).clone();
        entry.request = StoredRequest::Open(lesson.request.clone());
        entry.learned = lesson.learned.clone();
        let found = search.call.matches(&entry, &mut state.matcher, policy)?;
        let found = found.filter(|own| scope != Scope::KnownValues || own.bindings.is_empty());
        let (Some(found), Some(learning)) = (found, &mut state.learning) else {
            continue;
        };
        learning
            .learner
            .accept(&lesson, &mut state.matcher.table.literals);
        if let Some(recorded) = learning.entries[position]
            .request()
            .filter(|_| lesson.has_short_value())
        {
            state
                .matcher
                .table
                .literals
                .add_texts(recorded, &lesson.request)?;
        }
        learning.entries[position] = entry;
        (state.has_learned, state.has_patterns) = (true, true);
        if is_out_of_turn {
            free_order(&mut learning.entries, position, |own| {
                state.index.is_used(own)
            });
            state.constraints = None;
        }
        return Ok(Some(Match {
            entry: position,
            is_first_use: !state.index.is_used(position),
            ..found
        }));
    }
    Ok(None)
}

fn compare(
    search: &Search<'_>,
    state: &RunState,
    position: usize,
) -> Result<Option<Lesson>, Error> {
    let policy = &search.run.policy;
    let entry = state.entry(search.run, position);
    let (Some(stored), Some(learning)) = (entry.request(), &state.learning) else {
        return Ok(None);
    };
    let is_secret_number = |place: &str| {
        blanked_numbers(stored, policy).is_ok_and(|all| all.iter().any(|own| own == place))
    };
    let (pattern, sent) = ((stored, &entry.learned), search.call.normal(policy)?);
    Ok(learning
        .learner
        .compare(pattern, sent, &is_secret_number, &state.matcher.table))
}

/// The entry that is due, if it has no holes yet and the call is not plainly the same.
pub(crate) fn differing_due_entry(search: &Search<'_>, state: &RunState) -> Option<usize> {
    let due = state.index.first_unused();
    let entry = state.learning.as_ref()?.entries.get(due)?;
    let (stored, sent) = (entry.request()?, &search.call.substituted.request);
    let is_plain = entry
        .learned
        .shapes
        .values()
        .all(|own| *own == Shape::Secret);
    let differs = stored.target != sent.target || stored.body != sent.body;
    let is_due = search.call.has_action_of(entry) && search.closeness(state, due) == Some(0);
    (state.has_learned && is_plain && differs && is_due).then_some(due)
}

/// Whether an entry is an unused turn of the conversation that the call belongs to.
fn is_in_conversation(search: &Search<'_>, state: &RunState, entry: usize) -> bool {
    let conversation = |entry: usize| search.run.entries()[entry].placement.conversation;
    let LastTurn::Entry(last) = search.call.last_turn else {
        return false;
    };
    !state.index.is_used(entry)
        && conversation(last).is_some()
        && conversation(last) == conversation(entry)
}

/// Frees the order of the turns that `early` has overtaken. Their neighbours with the same
/// statements come from the same loop, and have kept their places only by chance.
fn free_order(entries: &mut [Entry], early: usize, is_used: impl Fn(usize) -> bool) {
    let conversation = entries[early].placement.conversation;
    let is_turn = |own: &usize| entries[*own].placement.conversation == conversation;
    let turns: Vec<usize> = (0..entries.len()).filter(is_turn).collect();
    let mut last = turns.partition_point(|own| *own < early);
    let Some(mut first) = turns[..last].iter().position(|own| !is_used(*own)) else {
        return;
    };
    let statement = |turn: usize| {
        entries[turn]
            .request()
            .map(|own| (&own.action, &own.target))
    };
    let statements: Vec<_> = turns[first..=last]
        .iter()
        .map(|own| statement(*own))
        .collect();
    let is_alike = |turn: &&usize| statements.contains(&statement(**turn));
    first -= turns[..first].iter().rev().take_while(is_alike).count();
    last += turns[last + 1..].iter().take_while(is_alike).count();
    for turn in &turns[first..=last] {
        entries[*turn].learned.any_order = true;
    }
}

/// Puts holes in the response of an entry that has just been used, for the values so far.
pub(crate) fn hide_echoes(state: &mut RunState, entry: usize) -> Result<(), Error> {
    let Some(learning) = &mut state.learning else {
        return Ok(());
    };
    let literals = &state.matcher.table.literals;
    literals.hide(&mut learning.entries[entry].response)
}

/// What a run that has passed has learned.
pub(crate) fn lessons(run: &Run) -> Result<Lessons, Error> {
    let state = &mut *run.state();
    let table = &state.matcher.table;
    let secrets = table
        .brought()
        .map(|(hole, value)| (hole.number, value.to_vec()));
    let mut lessons = Lessons {
        cassette: None,
        secrets: secrets.collect(),
    };
    let Some(Learning { mut entries, .. }) = state.learning.take().map(|own| *own) else {
        return Ok(lessons);
    };
    if entries == run.entries() {
        return Ok(lessons);
    }
    for (position, (entry, old)) in entries.iter_mut().zip(run.entries()).enumerate() {
        // Such an answer may echo a later call.
        if !entry.placement.order.is_empty() || !state.index.is_used(position) {
            table.literals.hide(&mut entry.response)?;
        }
        if let Some(request) = entry.request().filter(|_| entry != old).cloned() {
            entry.set_request(&request, &run.policy)?;
        }
    }
    let mut cassette = Cassette::clone(&run.cassette);
    cassette.entries = entries;
    lessons.cassette = Some(Box::new(cassette));
    Ok(lessons)
}
