//! Verifying a poll. Today's job takes its own time, so only the answer that was waited for is
//! compared, and the client is kept polling until the service has got that far.

use std::collections::BTreeMap;

use crate::cassette::Entry;
use crate::cassette::compare::polls::{series, waits};
use crate::exchange::Response;
use crate::host::{self, durations::SLOW_JOB};
use crate::settings::Policy;
use crate::values::issued::State;

/// The polls of one run.
#[derive(Default)]
pub(crate) struct Polls {
    /// The series of equal calls that each entry is in, found at the first call.
    series: Vec<Vec<usize>>,
    series_of: BTreeMap<usize, usize>,
    /// For each series, how many more calls than were recorded it may have, and since when.
    extra_calls: BTreeMap<usize, (usize, i64)>,
}

/// What an entry is to a poll.
pub(crate) enum Part {
    /// It has no part in one.
    None,
    Waiting,
    /// It is the answer that these entries waited for. There may be none.
    Awaited(Vec<usize>),
}

impl Polls {
    pub(crate) fn part(
        &mut self,
        entry: usize,
        entries: &[Entry],
        names_issued: bool,
        policy: &Policy,
    ) -> Part {
        if self.series.is_empty() {
            self.series = series(entries);
            for (number, series) in self.series.iter().enumerate() {
                self.series_of
                    .extend(series.iter().map(|entry| (*entry, number)));
            }
        }
        let (series, recorded) = (&self.series[self.series_of[&entry]], &entries[entry]);
        let is_plain = recorded.response.chunks.len() <= 1 && recorded.response.error.is_none();
        let reads = recorded
            .request()
            .is_some_and(|own| !own.rules().mutates(own));
        let is_alone = recorded.placement.conversation.is_none();
        let Some(count) =
            waits(entries, series, names_issued, policy).filter(|_| is_plain && reads && is_alone)
        else {
            return Part::None;
        };
        // Answers that differ only in their data may be pages, or two readings of a counter.
        let state = |own: &usize| State::of(&entries[*own].response, recorded.rules(), policy);
        let (waiting, awaited) = (&series[..count], state(&series[count]));
        match waiting.contains(&entry) {
            _ if waiting.iter().any(|own| state(own) == awaited) => Part::None,
            true => Part::Waiting,
            false => Part::Awaited(waiting.to_vec()),
        }
    }

    /// Whether an entry that has been used may answer again.
    pub(crate) fn may_repeat(&self, entry: usize) -> bool {
        let extra = self
            .series_of
            .get(&entry)
            .and_then(|own| self.extra_calls.get(own));
        extra.is_some_and(|(count, _)| *count > 0)
    }

    /// Notes that it has.
    pub(crate) fn repeat(&mut self, entry: usize) {
        let series = self.extra_calls.entry(self.series_of[&entry]);
        series.and_modify(|(count, _)| *count -= 1);
    }

    /// Whether `live` is not yet the answer of `entry`, so that the client is to ask once more.
    pub(crate) fn goes_on(
        &mut self,
        live: &Response,
        (entry, waiting): (usize, &[usize]),
        entries: &[Entry],
        policy: &Policy,
    ) -> bool {
        let state = |response| State::of(response, entries[entry].rules(), policy);
        let (live, awaited) = (state(live), state(&entries[entry].response));
        let is_known = waiting
            .iter()
            .any(|own| state(&entries[*own].response) == live);
        if !is_known && (!live.is_unfinished() || awaited.is_unfinished()) {
            return false;
        }
        let series = self.extra_calls.entry(self.series_of[&entry]);
        let (count, since) = series.or_insert_with(|| (0, host::unix_millis()));
        let has_time = host::unix_millis() - *since < SLOW_JOB.as_millis() as i64;
        *count += usize::from(has_time);
        has_time
    }
}
