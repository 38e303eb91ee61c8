//! At the end of a recording, giving each call its place among the others.

use std::collections::HashMap;

use super::journal::{Journal, JournalCall, Progress};
use crate::broker::conversation::history::ConversationId;
use crate::cassette::{Usage, overlaps};
use crate::order::{StoredCall, fanned_out};

/// The journal's calls, each ended, and with its conversation, its order and its usage.
pub(crate) fn place(journal: Journal) -> Vec<JournalCall> {
    let mut calls = journal.calls;
    calls.iter_mut().for_each(JournalCall::close);
    number_conversations(&mut calls);

    let stored: Vec<_> = calls.iter().map(as_stored).collect();
    for (call, marks) in calls.iter_mut().zip(journal.events.into_marks(&stored)) {
        call.exchange.placement.order = marks;
    }

    for call in calls.iter_mut().filter(|call| is_turn_of_stream(call)) {
        call.sample = None;
    }
    let samples = Vec::from_iter(calls.iter().filter_map(|call| call.sample));
    let counted = calls.iter_mut().filter(|call| call.sample.is_some());
    for (call, is_racing) in counted.zip(fanned_out(&samples, journal.tasks_at_the_end)) {
        // Tasks that share a connection get their answers together, and so end together.
        let shares_connection = call.is_pipelined && call.sample.is_some_and(|own| own.is_crowded);
        call.exchange.placement.is_racing |= is_racing || shares_connection;
    }
    let mut ordered: Vec<_> = calls.iter_mut().filter(|call| call.is_ordered()).collect();
    spread_races(&mut ordered);
    let overlaps = overlaps(ordered.iter().map(|call| &call.exchange.placement));
    for (call, overlaps) in ordered.iter_mut().zip(overlaps) {
        if is_optional(call, overlaps) {
            call.exchange.placement.usage = Usage::Optional;
        }
    }
    calls
}

/// An HTTP client has a task for each half of a stream. They end one after another, in no fan-out.
fn is_turn_of_stream(call: &JournalCall) -> bool {
    let request = call.exchange.request.as_open();
    call.exchange.placement.conversation.is_some()
        && request.is_some_and(|own| own.rules().is_http())
}

/// Calls that came together on one connection may be a pipeline, or those of several tasks. Near
/// a race they are taken for the latter, and so are the calls between.
fn spread_races(calls: &mut [&mut JournalCall]) {
    const NEAR: usize = 3;
    let mut is_racing = Vec::from_iter(calls.iter().map(|call| call.exchange.placement.is_racing));
    for (position, call) in calls.iter().enumerate() {
        let (later_calls, request) = (
            call.exchange.placement.overtaken_by(),
            call.exchange.request.as_open(),
        );
        if later_calls > 0 && !request.is_some_and(|own| own.rules().waits_for_others(own)) {
            is_racing[position..=position + later_calls].fill(true);
        }
    }
    let count = calls.len();
    for position in (0..count).chain((0..count).rev()) {
        let mut around = position.saturating_sub(NEAR)..count.min(position + NEAR + 2);
        if calls[position].is_pipelined
            && let Some(first) = around.clone().find(|own| is_racing[*own])
        {
            let last = around.rfind(|own| is_racing[*own]).unwrap_or(first);
            for own in first.min(position)..count.min(last.max(position + 1) + 1) {
                calls[own].exchange.placement.is_racing |=
                    !std::mem::replace(&mut is_racing[own], true);
            }
        }
    }
}

/// Numbers those with more than one turn, in the order they began.
fn number_conversations(calls: &mut [JournalCall]) {
    let id_of = |call: &JournalCall| call.conversation.filter(|_| call.is_stored);
    let mut turns = HashMap::<ConversationId, usize>::new();
    for id in calls.iter().filter_map(id_of) {
        *turns.entry(id).or_default() += 1;
    }
    let mut numbers = HashMap::new();
    for call in calls {
        let next_number = numbers.len() + 1;
        call.exchange.placement.conversation = id_of(call)
            .filter(|id| turns[id] > 1)
            .map(|id| *numbers.entry(id).or_insert(next_number));
    }
}

fn as_stored(call: &JournalCall) -> Option<StoredCall> {
    let exchange = &call.exchange;
    let response = &exchange.response;
    let has_last_word = response.error.is_some() || !response.trailers.is_empty();
    let is_turn = exchange.placement.conversation.is_some();
    call.is_ordered().then(|| StoredCall {
        has_answer: exchange.placement.has_answer(response),
        is_joined: call.is_split_by_chance,
        has_end: has_last_word || !(is_turn || exchange.rules().shows_its_end(response)),
    })
}

/// A call that was given up may not be made next time. One that sequential code has read from
/// will be, and so will a turn: leaving out the last message of a conversation is a change.
fn is_optional(call: &JournalCall, overlaps: bool) -> bool {
    let response = &call.exchange.response;
    call.progress != Progress::Ended
        && response.was_given_up()
        && call.exchange.placement.conversation.is_none()
        && (response.is_blank() || overlaps)
}
