//! Which calls must keep their recorded order.
//!
//! Two calls do if both write, or if one writes and they go to the same service. Calls that were
//! seen to race are exempt: a stretch of them is ordered only against what lies outside it.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

/// How many calls of a stretch are compared with the call beside it.
const MOST_COMPARED: usize = 32;

/// How many calls the tasks of a race are taken to make before or after they are seen to race.
pub(super) const LONGEST_TAIL: usize = 8;

/// What a call does at its service.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Nothing that another call could depend on, as with `BEGIN`.
    None,
    Read,
    Write,
}

/// What is known of one entry.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) effect: Effect,
    /// Services are numbered from 0.
    pub(crate) service: usize,
    pub(crate) is_racing: bool,
}

/// Says whether two entries could come from one line of code.
pub(crate) type AreAlike<'a> = &'a dyn Fn(usize, usize) -> bool;

/// The order that one replay must keep.
pub(crate) struct Constraints {
    accesses: Vec<Access>,
    /// The entries that have an effect.
    active: Vec<usize>,
    /// For each entry, the first of its stretch. One that does not race is a stretch by itself.
    starts: Vec<usize>,
    /// These lists lose an entry once it is first, and has been asked for.
    writes: VecDeque<usize>,
    services: Vec<Service>,
}

/// The entries of one service.
#[derive(Clone, Default)]
struct Service {
    reads: VecDeque<usize>,
    writes: VecDeque<usize>,
}

impl Constraints {
    pub(crate) fn new(accesses: Vec<Access>, are_alike: AreAlike<'_>) -> Self {
        let count = accesses.iter().map(|own| own.service + 1).max();
        let mut services = vec![Service::default(); count.unwrap_or(0)];
        let (mut active, mut writes) = (Vec::new(), VecDeque::new());
        for (entry, access) in accesses.iter().enumerate() {
            match access.effect {
                Effect::None => continue,
                Effect::Read => services[access.service].reads.push_back(entry),
                Effect::Write => {
                    services[access.service].writes.push_back(entry);
                    writes.push_back(entry);
                }
            }
            active.push(entry);
        }
        let mut constraints = Self {
            accesses,
            active,
            starts: Vec::new(),
            writes,
            services,
        };
        let mut first = 0;
        while first < constraints.active.len() {
            let rest = constraints.active[first..].iter();
            let length = rest
                .take_while(|own| constraints.accesses[**own].is_racing)
                .count();
            first = match length {
                0 => first + 1,
                _ => {
                    constraints
                        .widen(first..=first + length - 1, are_alike)
                        .end()
                        + 1
                }
            };
        }
        constraints.find_starts();
        constraints
    }

    /// The first entry that must come before `entry`, and has not been asked for.
    pub(crate) fn first_missing(
        &mut self,
        entry: usize,
        is_asked: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let first = |list: &mut VecDeque<usize>| {
            while list.front().is_some_and(|own| is_asked(*own)) {
                list.pop_front();
            }
            list.front().copied()
        };
        let Access {
            effect, service, ..
        } = self.accesses[entry];
        let service = &mut self.services[service];
        let missing = match effect {
            Effect::None => None,
            Effect::Read => first(&mut service.writes),
            Effect::Write => first(&mut self.writes)
                .into_iter()
                .chain(first(&mut service.reads))
                .min(),
        };
        missing.filter(|missing| *missing < self.starts[entry])
    }

    /// Whether `missing` is in a race that has begun, and `early` could be that race's tail: the
    /// last calls of the task that was slowest while recording.
    pub(crate) fn is_tail_of_race(
        &self,
        missing: usize,
        early: usize,
        is_asked: impl Fn(usize) -> bool,
    ) -> bool {
        let start = self.starts[missing];
        let place = |entry: usize| self.active.partition_point(|own| *own < entry);
        let before = &self.active[place(start)..place(early)];
        let (race, tail) =
            before.split_at(before.partition_point(|own| self.starts[*own] == start));
        self.accesses[missing].is_racing
            && tail.len() < LONGEST_TAIL
            && race.iter().any(|own| is_asked(*own))
    }

    /// Notes that `early` has raced `missing`. Gives all entries that are free because of that.
    pub(crate) fn free(
        &mut self,
        missing: usize,
        early: usize,
        are_alike: AreAlike<'_>,
    ) -> &[usize] {
        let [first, last] =
            [missing, early].map(|entry| self.active.partition_point(|own| *own < entry));
        let freed = self.widen(first..=last, are_alike);
        self.find_starts();
        &self.active[freed]
    }

    /// Marks these places in `active` as racing. So are the calls beside them that are like one of
    /// them: they come from the same loop, and have kept their places by chance.
    fn widen(
        &mut self,
        places: RangeInclusive<usize>,
        are_alike: AreAlike<'_>,
    ) -> RangeInclusive<usize> {
        let (mut first, mut last) = places.into_inner();
        let active = &self.active;
        while first > 0
            && active[first..=last]
                .iter()
                .take(MOST_COMPARED)
                .any(|own| are_alike(active[first - 1], *own))
        {
            first -= 1;
        }
        while last + 1 < active.len()
            && active[first..=last]
                .iter()
                .rev()
                .take(MOST_COMPARED)
                .any(|own| are_alike(active[last + 1], *own))
        {
            last += 1;
        }
        for entry in &active[first..=last] {
            self.accesses[*entry].is_racing = true;
        }
        first..=last
    }

    fn find_starts(&mut self) {
        self.starts = (0..self.accesses.len()).collect();
        for pair in self.active.windows(2) {
            if pair.iter().all(|own| self.accesses[*own].is_racing) {
                self.starts[pair[1]] = self.starts[pair[0]];
            }
        }
    }
}
