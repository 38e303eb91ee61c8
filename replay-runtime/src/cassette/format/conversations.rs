//! The numbers that link the turns of a conversation in a file.
//!
//! Each conversation takes the lowest number that no running one has, and its first turn is marked.
//! So a conversation that is added to a test changes no line of those before or after it.

use std::collections::{BTreeSet, HashMap};

use crate::cassette::entry::Entry;

/// What a file says of an entry's conversation.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub(super) number: usize,
    pub(super) is_first: bool,
}

/// The turn of each entry that is in a conversation.
pub(super) fn turns(entries: &[Entry]) -> Vec<Option<Turn>> {
    let conversations = || entries.iter().map(|entry| entry.placement.conversation);
    let last_turns: HashMap<_, _> = conversations().zip(0..).collect();
    let mut running = HashMap::new();
    let mut free = BTreeSet::new();
    let mut turns = Vec::new();
    for (position, conversation) in conversations().enumerate() {
        turns.push(conversation.map(|id| {
            let is_first = !running.contains_key(&id);
            let unused = running.len() + 1;
            let take_number = || free.pop_first().unwrap_or(unused);
            let number = *running.entry(id).or_insert_with(take_number);
            if last_turns[&conversation] == position {
                running.remove(&id);
                free.insert(number);
            }
            Turn { number, is_first }
        }));
    }
    turns
}

/// Gives each conversation of a file an id of its own, counting from 1.
#[derive(Default)]
pub(super) struct ConversationIds {
    by_number: HashMap<usize, usize>,
    count: usize,
}

impl ConversationIds {
    pub(super) fn of(&mut self, turn: Turn) -> usize {
        if turn.is_first || !self.by_number.contains_key(&turn.number) {
            self.count += 1;
            self.by_number.insert(turn.number, self.count);
        }
        self.by_number[&turn.number]
    }
}
