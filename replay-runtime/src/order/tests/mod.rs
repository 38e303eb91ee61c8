//! The scheduler's promises, over seeded programs and interleavings in virtual time.

mod constraints;
mod rules;
mod simulation;

use std::time::Duration;

use fastrand::Rng;

use self::simulation::{Event, Fate, PlannedCall, Program, Trace, ms};
use super::Time;

const SEEDS: u64 = 1000;
const PAUSE: Duration = ms(15);
const LIVE_PAUSE: Duration = ms(30);

/// Up to five callers, each with up to three calls, some of which are streams.
fn any_program(rng: &mut Rng) -> Program {
    let mut names = 0..;
    let mut caller = |rng: &mut Rng| {
        let count = rng.usize(1..=3);
        let calls = names.by_ref().take(count);
        calls.map(|name| call(name, rng.usize(1..=3))).collect()
    };
    Program {
        callers: (0..rng.usize(2..=5)).map(|_| caller(rng)).collect(),
        is_single_threaded: rng.u8(..3) == 0,
        is_visible: rng.bool(),
        longest_work: ms(rng.u64(..100)),
        longest_stall: ms(rng.u64(..20)),
        fault_at: None,
    }
}

/// Callers on threads of their own, which each make one call at the same moment.
fn race(callers: usize) -> Program {
    Program {
        callers: (0..callers).map(|name| vec![call(name, 1)]).collect(),
        is_single_threaded: false,
        is_visible: false,
        longest_work: Duration::ZERO,
        longest_stall: Duration::ZERO,
        fault_at: None,
    }
}

fn call(name: usize, parts: usize) -> PlannedCall {
    let fate = Fate::Awaited;
    PlannedCall { name, parts, fate }
}

/// Runs `check` on a program and its recording, for each seed.
fn for_recordings(
    generate: impl Fn(&mut Rng) -> Program,
    mut check: impl FnMut(Program, Trace, u64),
) {
    for seed in 0..SEEDS {
        let program = generate(&mut Rng::with_seed(seed));
        let recording = program.record(seed);
        check(program, recording, seed);
    }
}

impl Program {
    fn calls(&self) -> impl Iterator<Item = &PlannedCall> {
        self.callers.iter().flatten()
    }

    /// Gives about a third of the calls this fate.
    fn with_some(mut self, fate: Fate, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let calls = self.callers.iter_mut().flatten();
        calls
            .filter(|_| rng.u8(..3) == 0)
            .for_each(|call| call.fate = fate);
        self
    }

    #[track_caller]
    fn assert_answered_in(&self, trace: &Trace, seed: u64) {
        for call in self.calls().filter(|call| call.fate == Fate::Awaited) {
            let (call, part) = (call.name, call.parts - 1);
            let last = trace.position(Event::Given { call, part });
            assert!(last.is_some(), "seed {seed}: {call} has no answer");
        }
    }
}

impl Trace {
    fn position(&self, event: Event) -> Option<usize> {
        self.events.iter().position(|(seen, _)| *seen == event)
    }

    /// The call and the time of each part that was given.
    fn answers(&self) -> Vec<(usize, Time)> {
        let answers = self.events.iter().filter_map(|(event, time)| match event {
            Event::Given { call, .. } => Some((*call, *time)),
            _ => None,
        });
        answers.collect()
    }

    fn answer_order(&self) -> Vec<usize> {
        self.answers().into_iter().map(|(call, _)| call).collect()
    }

    fn longest_silence(&self) -> Duration {
        self.silences.iter().copied().max().unwrap_or_default()
    }

    /// The beginnings and answers, cut wherever no call is in flight.
    fn groups(&self, program: &Program) -> Vec<Vec<Event>> {
        let mut groups = vec![Vec::new()];
        let mut parts_left = 0;
        for (event, _) in &self.events {
            match event {
                Event::Began(name) => parts_left += program.calls().nth(*name).unwrap().parts,
                Event::Given { .. } => parts_left -= 1,
                Event::Reacted(_) => continue,
            }
            groups.last_mut().unwrap().push(*event);
            if parts_left == 0 {
                groups.push(Vec::new());
            }
        }
        groups
    }
}

#[test]
fn an_answer_comes_after_all_that_overlapped_it_and_came_before_it() {
    let mut pairs = 0;
    for_recordings(any_program, |program, recording, seed| {
        let replay = program.replay(&recording, seed);
        for group in recording.groups(&program) {
            let mut latest = 0;
            for event in group {
                let position = replay.position(event).unwrap();
                if matches!(event, Event::Given { .. }) {
                    assert!(position > latest, "seed {seed}: {event:?} is early");
                    pairs += 1;
                }
                latest = latest.max(position);
            }
        }
    });
    assert!(pairs > 10 * SEEDS);
}

#[test]
fn unchanged_code_waits_out_nothing_but_pauses() {
    for_recordings(any_program, |program, recording, seed| {
        assert!(recording.longest_silence() <= LIVE_PAUSE, "seed {seed}");
        let replay = program.replay(&recording, seed);
        assert!(replay.longest_silence() <= PAUSE, "seed {seed}");
    });
}

#[test]
fn sequential_code_stores_no_order_and_never_sleeps() {
    let sequential = |rng: &mut Rng| {
        let mut program = any_program(rng);
        program.callers = vec![program.callers.concat()];
        program
    };
    for_recordings(sequential, |program, recording, seed| {
        let (_, placements) = recording.stored();
        assert!(
            placements.iter().all(|it| it.order.is_empty()),
            "seed {seed}"
        );
        assert!(recording.silences.is_empty(), "seed {seed}");
        assert!(
            program.replay(&recording, seed).silences.is_empty(),
            "seed {seed}"
        );
    });
}

#[test]
fn a_runtime_with_one_thread_is_never_left_idle() {
    for_recordings(any_program, |mut program, recording, seed| {
        program.is_single_threaded = true;
        assert!(
            program.replay(&recording, seed).silences.is_empty(),
            "seed {seed}"
        );
    });
}

#[test]
fn threads_that_can_be_watched_need_no_pause_however_many_calls_they_make() {
    for callers in [2, 8, 60, 1200] {
        let program = Program {
            is_visible: true,
            ..race(callers)
        };
        let recording = program.record(0);
        let replay = program.replay(&recording, 0);
        assert_eq!(replay.answer_order(), recording.answer_order());
        assert_eq!(
            [recording.longest_silence(), replay.longest_silence()],
            [Duration::ZERO; 2]
        );
    }
}

#[test]
fn answers_to_threads_that_cannot_be_watched_are_a_pause_apart() {
    for_recordings(
        |rng| race(rng.usize(2..8)),
        |program, recording, seed| {
            let replay = program.replay(&recording, seed);
            for (trace, pause) in [(recording, LIVE_PAUSE), (replay, PAUSE)] {
                for pair in trace.answers().windows(2) {
                    assert!(pair[1].1 - pair[0].1 >= pause, "seed {seed}");
                }
            }
        },
    );
}

#[test]
fn a_caller_that_is_slower_than_the_pause_reacts_before_the_next_answer() {
    for_recordings(
        |rng| race(rng.usize(2..8)),
        |mut program, recording, seed| {
            program.longest_work = ms(600);
            for trace in [program.record(seed), program.replay(&recording, seed)] {
                for pair in trace.answer_order().windows(2) {
                    let (call, part) = (pair[1], 0);
                    let next = trace.position(Event::Given { call, part });
                    assert!(
                        trace.position(Event::Reacted(pair[0])) < next,
                        "seed {seed}"
                    );
                }
            }
        },
    );
}

#[test]
fn pauses_shrink_to_a_millisecond_but_never_end() {
    for (callers, calls) in [(4, 300), (40, 20), (300, 1)] {
        let mut program = race(callers);
        for (caller, planned) in program.callers.iter_mut().enumerate() {
            *planned = (0..calls).map(|it| call(caller * calls + it, 2)).collect();
        }
        let replay = program.replay(&program.record(0), 0);
        let total: Duration = replay.silences.iter().sum();
        assert!(
            total >= ms(callers as u64 / 2) && total < ms(600 + 2 * (callers * calls) as u64),
            "{total:?}"
        );
    }
}

#[test]
fn a_missing_call_leaves_the_others_in_their_order() {
    for_recordings(
        |rng| race(rng.usize(3..8)),
        |mut program, recording, seed| {
            let missing = Rng::with_seed(seed).usize(..program.callers.len());
            program.callers.remove(missing);
            let replay = program.replay(&recording, seed);
            let mut expected = recording.answer_order();
            expected.retain(|call| *call != missing);
            assert_eq!(replay.answer_order(), expected, "seed {seed}");
            assert_eq!(replay.answers()[0].1, ms(2000), "seed {seed}");
        },
    );
}

#[test]
fn nothing_waits_for_an_answer_that_was_dropped() {
    for_recordings(any_program, |program, recording, seed| {
        let program = program.with_some(Fate::Dropped, seed);
        let (live, replay) = (program.record(seed), program.replay(&recording, seed));
        for (trace, pause) in [(live, LIVE_PAUSE), (replay, PAUSE)] {
            program.assert_answered_in(&trace, seed);
            assert!(trace.longest_silence() <= pause, "seed {seed}");
        }
    });
}

#[test]
fn answers_that_nobody_polls_hold_up_a_recording_once() {
    for_recordings(
        |rng| race(rng.usize(3..8)),
        |mut program, _, seed| {
            // A loop over a buffered stream makes calls while the stream's own futures lie still.
            program
                .callers
                .iter_mut()
                .for_each(|it| it[0].fate = Fate::SetAside);
            program
                .callers
                .push((10..30).map(|name| call(name, 1)).collect());
            let recording = program.record(seed);
            program.assert_answered_in(&recording, seed);
            let stalls = recording.silences.iter().filter(|it| **it > LIVE_PAUSE);
            assert!(stalls.sum::<Duration>() <= ms(2 * 250), "seed {seed}");
        },
    );
}

/// Deals the calls out to other callers, leaves some out, and gives some this fate.
fn rewritten(mut program: Program, fate: Fate, seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let mut calls = program.callers.concat();
    rng.shuffle(&mut calls);
    calls.truncate(rng.usize(1..=calls.len()));
    let each = rng.usize(1..=calls.len());
    program.callers = calls.chunks(each).map(<[_]>::to_vec).collect();
    program.with_some(fate, seed)
}

#[test]
fn code_that_has_changed_is_answered_after_waits_that_shrink() {
    for_recordings(any_program, |program, recording, seed| {
        let program = rewritten(program, Fate::SetAside, seed);
        let replay = program.replay(&recording, seed);
        program.assert_answered_in(&replay, seed);
        assert!(replay.longest_silence() <= ms(10_000), "seed {seed}");
        let total: Duration = replay.silences.iter().sum();
        assert!(total < ms(15_000), "seed {seed}: {total:?}");
    });
}

#[test]
fn after_a_fault_no_answer_waits_for_its_turn() {
    for_recordings(any_program, |program, recording, seed| {
        let mut program = rewritten(program, Fate::Dropped, seed);
        program.fault_at = Some(ms(100));
        let replay = program.replay(&recording, seed);
        program.assert_answered_in(&replay, seed);
        assert!(replay.longest_silence() <= ms(100), "seed {seed}");
    });
}

#[test]
fn equal_events_give_equal_releases() {
    for_recordings(any_program, |program, recording, seed| {
        assert_eq!(program.record(seed), recording, "seed {seed}");
        let program = rewritten(program, Fate::SetAside, seed);
        let replay = || program.replay(&recording, seed);
        assert_eq!(replay(), replay(), "seed {seed}");
    });
}
