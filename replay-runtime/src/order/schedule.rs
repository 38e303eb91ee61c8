//! The order of a recording, rebuilt from the marks of its entries.

use std::collections::VecDeque;

use super::placement::{AnswerPart, Mark, Placement, Usage, overlaps};
use crate::exchange::Response;

/// The steps of the calls that overlapped, in the recorded order. A step is named by its position.
/// Sequential code has none.
#[derive(Default)]
pub(crate) struct Schedule {
    pub(super) steps: Vec<Step>,
    /// For each entry, its steps if it has any. Empty if no entry has.
    pub(super) entries: Vec<Option<EntrySteps>>,
    /// For each entry, how many steps there were before it began.
    steps_before: Vec<usize>,
}

/// A call's beginning, or the giving of a part of its answer.
pub(super) struct Step {
    /// The first step of its group: a run of calls that overlap each other and no others.
    pub(super) group_start: usize,
    pub(super) is_optional: bool,
}

/// The steps of one entry.
pub(super) struct EntrySteps {
    /// The first entry of its group.
    pub(super) first_of_group: usize,
    pub(super) begin: usize,
    /// Each step of its answer, after the part with which that step starts.
    pub(super) answer: VecDeque<(AnswerPart, usize)>,
}

/// An entry's mark, with its place in the whole recording.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    last_begun: usize,
    earlier_answers: usize,
    entry: usize,
    part: AnswerPart,
}

impl Schedule {
    pub(crate) fn new<'a>(
        entries: impl Iterator<Item = (&'a Placement, &'a Response)> + Clone,
    ) -> Self {
        let mut schedule = Self::default();
        let placements = entries.clone().map(|(placement, _)| placement);
        if placements.clone().all(|it| it.order.is_empty()) {
            return schedule;
        }
        let entries: Vec<_> = entries.collect();
        let overlaps = overlaps(placements);
        let mut arrivals = arrivals(&entries, &overlaps).into_iter().peekable();
        let (mut first_of_group, mut group_start) = (0, 0);
        let mut last_reached = None;

        for (position, (placement, _)) in entries.iter().enumerate() {
            schedule.steps_before.push(schedule.steps.len());
            if !overlaps[position] {
                schedule.entries.push(None);
                continue;
            }
            if last_reached < Some(position) {
                (first_of_group, group_start) = (position, schedule.steps.len());
            }
            last_reached = last_reached.max(Some(position.saturating_add(placement.reach())));
            let begin = schedule.add_step(placement, group_start);
            schedule.entries.push(Some(EntrySteps {
                first_of_group,
                begin,
                answer: VecDeque::new(),
            }));
            while let Some(arrival) = arrivals.next_if(|next| next.last_begun == position) {
                let step = schedule.add_step(entries[arrival.entry].0, group_start);
                if let Some(steps) = &mut schedule.entries[arrival.entry] {
                    steps.answer.push_back((arrival.part, step));
                }
            }
        }
        schedule
    }

    pub(super) fn steps_of(&self, entry: usize) -> Option<&EntrySteps> {
        self.entries.get(entry)?.as_ref()
    }

    pub(super) fn steps_before(&self, entry: usize) -> usize {
        self.steps_before.get(entry).copied().unwrap_or(0)
    }

    fn add_step(&mut self, placement: &Placement, group_start: usize) -> usize {
        self.steps.push(Step {
            group_start,
            is_optional: placement.usage != Usage::Once,
        });
        self.steps.len() - 1
    }
}

/// The marks of all entries, in order.
fn arrivals(entries: &[(&Placement, &Response)], overlaps: &[bool]) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    for (position, (placement, response)) in entries.iter().enumerate() {
        if !overlaps[position] || !placement.has_answer(response) {
            continue;
        }
        let first_part = placement.order.first().map(|mark| mark.part);
        let implied = (first_part != Some(AnswerPart::Start)).then_some(&Mark::AT_ONCE);
        // The file may have been edited, and a part must never wait for a later one.
        let mut place = (position, 0);
        for mark in implied.into_iter().chain(&placement.order) {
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
