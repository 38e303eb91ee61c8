//! Which entries may answer a call, given the earlier turns of its conversation.
//!
//! A call that stands alone is the first turn of a conversation that has no second.

use std::collections::BTreeMap;

use crate::broker::sweep::TurnId;
use crate::cassette::{Cassette, Entry, overlaps, previous_turns};
use crate::matching::KeyRules;

/// What a conversation has been through in this run.
#[derive(Clone, Copy, Default)]
pub(crate) struct History {
    pub(crate) id: Option<ConversationId>,
    pub(crate) last_turn: LastTurn,
    /// The injector's name for that turn, if the run is part of a sweep.
    pub(crate) swept_turn: Option<TurnId>,
}

/// Names a conversation in the journal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ConversationId {
    /// By its number in the old cassette.
    Recorded(usize),
    /// By the position of its first turn.
    New(usize),
}

/// What answered a conversation's latest turn.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LastTurn {
    #[default]
    None,
    Entry(usize),
    /// The service, so no recording goes on from there.
    Live,
}

/// How closely the turns before an entry must agree with those of the caller.
#[derive(Clone, Copy)]
pub(crate) enum Likeness {
    /// They are the same entries.
    Same,
    /// They have the same requests and responses, as all transactions do that have only begun.
    Equal,
    /// They have the same requests. Their responses differ only where calls were racing, so that
    /// either caller might have got either.
    Raced,
}

impl Likeness {
    pub(crate) const CLOSEST_FIRST: [Self; 3] = [Self::Same, Self::Equal, Self::Raced];
}

/// The conversations of a cassette.
#[derive(Default)]
pub(crate) struct Conversations {
    /// For each entry, the turn before it. Empty if there is no conversation.
    previous_turns: Vec<Option<usize>>,
    overlaps: Vec<bool>,
    /// For each turn that may change places with its neighbours, the first and the last of them.
    groups: BTreeMap<usize, (usize, usize)>,
}

impl Conversations {
    pub(crate) fn of(cassette: &Cassette) -> Self {
        if cassette
            .placements()
            .all(|placement| placement.conversation.is_none())
        {
            return Self::default();
        }
        let previous_turns = previous_turns(cassette.placements());
        let mut groups = BTreeMap::<usize, (usize, usize)>::new();
        for (turn, entry) in cassette.entries().iter().enumerate() {
            if entry.learned.any_order {
                let earlier = previous_turns[turn].and_then(|own| groups.get(&own));
                let first = earlier.map_or(turn, |own| own.0);
                groups.insert(turn, (first, turn));
                groups.insert(first, (first, turn));
            }
        }
        let whole = |(turn, (first, _)): (&usize, &(usize, usize))| (*turn, groups[first]);
        Self {
            groups: groups.iter().map(whole).collect(),
            previous_turns,
            overlaps: overlaps(cassette.placements()),
        }
    }

    pub(crate) fn previous_turn(&self, entry: usize) -> Option<usize> {
        self.previous_turns.get(entry).copied().flatten()
    }

    /// Whether `entry` may follow `last_turn`.
    pub(crate) fn fits(
        &self,
        entry: usize,
        last_turn: LastTurn,
        likeness: Likeness,
        entries: &[Entry],
    ) -> bool {
        let group = self.groups.get(&entry);
        let last_turn = match last_turn {
            LastTurn::Entry(sent) => match self.groups.get(&sent) {
                own @ Some(_) if own == group => return true,
                own => LastTurn::Entry(own.map_or(sent, |own| own.1)),
            },
            other => other,
        };
        match (
            last_turn,
            self.previous_turn(group.map_or(entry, |own| own.0)),
        ) {
            (LastTurn::None, previous) => previous.is_none(),
            // A loose entry does not say which calls belong together.
            (_, None) => entries[entry].key_rules() != KeyRules::Strict,
            (LastTurn::Live, Some(_)) => false,
            (LastTurn::Entry(sent), Some(previous)) => {
                self.are_alike(sent, previous, likeness, entries)
            }
        }
    }

    /// Compares two conversations, from these turns back to where they meet or begin.
    fn are_alike(
        &self,
        sent: usize,
        recorded: usize,
        likeness: Likeness,
        entries: &[Entry],
    ) -> bool {
        let mut turns = (Some(sent), Some(recorded));
        while turns.0 != turns.1 {
            let (Some(sent), Some(recorded)) = turns else {
                return false;
            };
            let may_differ = match likeness {
                Likeness::Same => return false,
                Likeness::Equal => false,
                Likeness::Raced => self.overlaps[sent] || self.overlaps[recorded],
            };
            let is_alike = entries[sent].match_digest == entries[recorded].match_digest
                && (may_differ || entries[sent].response == entries[recorded].response);
            if !is_alike {
                return false;
            }
            turns = (self.previous_turn(sent), self.previous_turn(recorded));
        }
        true
    }
}
