//! How an entry relates to the others: its conversation, how often it is used, and its order.

use std::collections::HashMap;

use crate::exchange::Response;

/// An entry's place in its test. That of a call in sequential code is the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Placement {
    /// The number that it shares with the other turns of its conversation.
    pub(crate) conversation: Option<usize>,
    pub(crate) usage: Usage,
    /// When the parts of its answer arrived. [`Mark::AT_ONCE`] is left out.
    pub(crate) order: Vec<Mark>,
    /// It may change places with the racing entries around it, although it overlapped none.
    pub(crate) is_racing: bool,
}

/// How often a test asks for an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    #[default]
    Once,
    /// Once or never: its caller gave it up, so another run may not get as far as making it.
    Optional,
    /// Any number of times, as a driver's questions about its server are.
    Repeatable,
}

impl Usage {
    pub(crate) const ALL: [Self; 3] = [Self::Once, Self::Optional, Self::Repeatable];

    /// Its name in a cassette.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Once => "once",
            Self::Optional => "optional",
            Self::Repeatable => "repeatable",
        }
    }
}

/// A part of an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AnswerPart {
    /// Whatever comes first.
    Start,
    Chunk(usize),
    /// The trailers, the failure, or just the end.
    End,
}

/// When an answer arrived, from one part up to that of the next mark.
///
/// The numbers are relative, so a call that is added elsewhere in the test changes none of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub(crate) part: AnswerPart,
    /// How many of the following entries had begun.
    pub(crate) later_calls: usize,
    /// How many marks of any entry had passed since the last call began.
    pub(crate) earlier_answers: usize,
}

impl Mark {
    /// The answer began before anything else happened.
    pub(crate) const AT_ONCE: Self = Self {
        part: AnswerPart::Start,
        later_calls: 0,
        earlier_answers: 0,
    };
}

/// For each entry, whether it was running at the same time as another.
pub(crate) fn overlaps<'a>(placements: impl Iterator<Item = &'a Placement>) -> Vec<bool> {
    let mut last_reached: Option<usize> = None;
    let overlaps = placements.enumerate().map(|(entry, placement)| {
        let is_reached = last_reached >= Some(entry);
        let reach = placement.reach();
        last_reached = last_reached.max(Some(entry.saturating_add(reach)));
        is_reached || reach > 0
    });
    overlaps.collect()
}

/// For each entry, the turn before it in its conversation.
pub(crate) fn previous_turns<'a>(
    placements: impl Iterator<Item = &'a Placement>,
) -> Vec<Option<usize>> {
    let mut last_turns = HashMap::new();
    placements
        .enumerate()
        .map(|(entry, placement)| last_turns.insert(placement.conversation?, entry))
        .collect()
}

impl Placement {
    /// Whether the caller of an entry with this response receives anything. The end of a turn is
    /// nothing, since its conversation goes on.
    pub(crate) fn has_answer(&self, response: &Response) -> bool {
        match response.error() {
            _ if !response.is_blank() => true,
            Some(_) => !response.was_given_up(),
            None => self.conversation.is_none(),
        }
    }

    /// How many of the following entries had begun before its answer did.
    pub(crate) fn overtaken_by(&self) -> usize {
        let start = self
            .order
            .first()
            .filter(|mark| mark.part == AnswerPart::Start);
        start.map_or(0, |mark| mark.later_calls)
    }

    /// How many of the following entries had begun before the last of its answer arrived.
    pub(crate) fn reach(&self) -> usize {
        let counts = self.order.iter().map(|mark| mark.later_calls);
        counts.max().unwrap_or(0)
    }
}
