//! The order of a recording, rebuilt from the marks of its entries.

use crate::cassette::{AnswerPart, Cassette, Entry, Mark, Usage, overlaps};

/// The events of the calls that overlapped, in the recorded order. An event is named by its
/// position. Sequential code has none.
#[derive(Default)]
pub(super) struct Schedule {
    pub(super) events: Vec<Event>,
    /// For each entry, its events if it has any. Empty if no entry has.
    pub(super) entries: Vec<Option<EntryEvents>>,
    /// The first event of each group: a run of calls that overlap each other and no others.
    pub(super) group_starts: Vec<usize>,
}

/// A call's beginning, or the giving of a part of its answer.
pub(super) struct Event {
    pub(super) group: usize,
    /// It may well not happen.
    pub(super) is_optional: bool,
}

/// The events of one entry.
#[derive(Clone)]
pub(super) struct EntryEvents {
    /// The first entry of its group.
    pub(super) first_of_group: usize,
    pub(super) begin: usize,
    pub(super) answers: Vec<(AnswerPart, usize)>,
}

/// An entry's mark, with its place in the whole recording.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    last_begun: usize,
    earlier_answers: usize,
    entry: usize,
    part: AnswerPart,
}

impl Schedule {
    pub(super) fn of(cassette: &Cassette) -> Self {
        let mut schedule = Self::default();
        if cassette
            .placements()
            .all(|placement| placement.order.is_empty())
        {
            return schedule;
        }
        let entries = cassette.entries();
        let overlaps = overlaps(cassette.placements());
        let mut arrivals = arrivals(entries, &overlaps).into_iter().peekable();
        let mut first_of_group = 0;
        let mut last_reached = None;
        schedule.entries = vec![None; entries.len()];

        for (position, entry) in entries.iter().enumerate() {
            if !overlaps[position] {
                continue;
            }
            if last_reached < Some(position) {
                first_of_group = position;
                schedule.group_starts.push(schedule.events.len());
            }
            let reach = position.saturating_add(entry.placement.reach());
            last_reached = last_reached.max(Some(reach));
            schedule.entries[position] = Some(EntryEvents {
                first_of_group,
                begin: schedule.add_event(entry),
                answers: Vec::new(),
            });
            while let Some(arrival) = arrivals.next_if(|next| next.last_begun == position) {
                let event = schedule.add_event(&entries[arrival.entry]);
                if let Some(own) = &mut schedule.entries[arrival.entry] {
                    own.answers.push((arrival.part, event));
                }
            }
        }
        schedule
    }

    fn add_event(&mut self, entry: &Entry) -> usize {
        self.events.push(Event {
            group: self.group_starts.len() - 1,
            is_optional: entry.placement.usage != Usage::Once,
        });
        self.events.len() - 1
    }
}

/// The marks of all entries, in order.
fn arrivals(entries: &[Entry], overlaps: &[bool]) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        if !overlaps[position] || !entry.placement.has_answer(&entry.response) {
            continue;
        }
        let marks = &entry.placement.order;
        let names_start = marks
            .first()
            .is_some_and(|first| first.part == AnswerPart::Start);
        let implied = (!names_start).then_some(&Mark::AT_ONCE);
        // The file may have been edited, and a part must never wait for a later one.
        let mut place = (position, 0);
        for mark in implied.into_iter().chain(marks) {
            let last_begun = position.saturating_add(mark.later_calls);
            place = place.max((last_begun.min(entries.len() - 1), mark.earlier_answers));
            arrivals.push(Arrival {
                last_begun: place.0,
                earlier_answers: place.1,
                entry: position,
                part: mark.part,
            });
        }
    }
    arrivals.sort();
    arrivals
}
