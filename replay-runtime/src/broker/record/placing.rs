//! At the end of a recording, giving each call its place among the others.

use std::collections::HashMap;

use super::journal::{Journal, JournalCall, Progress};
use crate::broker::conversation::history::ConversationId;
use crate::cassette::{Usage, overlaps};
use crate::order::StoredCall;

/// The journal's calls, each ended, and with its conversation, its order and its usage.
pub(crate) fn place(journal: Journal) -> Vec<JournalCall> {
    let mut calls = journal.calls;
    calls.iter_mut().for_each(JournalCall::close);
    number_conversations(&mut calls);

    let stored: Vec<_> = calls.iter().map(as_stored).collect();
    for (call, marks) in calls.iter_mut().zip(journal.events.into_marks(&stored)) {
        call.exchange.placement.order = marks;
    }

    let mut ordered: Vec<_> = calls.iter_mut().filter(|call| call.is_ordered()).collect();
    let overlaps = overlaps(ordered.iter().map(|call| &call.exchange.placement));
    for (call, overlaps) in ordered.iter_mut().zip(overlaps) {
        if is_optional(call, overlaps) {
            call.exchange.placement.usage = Usage::Optional;
        }
    }
    calls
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
