//! Rules that random programs do not reach, each with its exact times.

use super::simulation::{ms, scheduler_for};
use crate::order::placement::{AnswerPart, Mark, Placement, Usage};
use crate::order::{CallId, GivenUp, Lane, Next, Scheduler, Task, Timer, Wanted};

const START: Wanted = Wanted::Replayed(AnswerPart::Start);
const TASK: Task = Task {
    lane: Lane(0),
    is_single_threaded: false,
    has_others: true,
};
const ONLY_TASK: Task = Task {
    has_others: false,
    ..TASK
};

/// The first of two entries has been asked for. Its answer came after the second had begun.
fn waiting_for_second(usage: Usage) -> (Scheduler, CallId) {
    let placement = |usage, later_calls, earlier_answers| Placement {
        conversation: None,
        is_racing: false,
        usage,
        order: vec![Mark {
            part: AnswerPart::Start,
            later_calls,
            earlier_answers,
        }],
    };
    let mut scheduler = scheduler_for(&[placement(Usage::Once, 1, 0), placement(usage, 0, 1)]);
    let first = begin(&mut scheduler, 0, 0);
    (scheduler, first)
}

fn begin(scheduler: &mut Scheduler, entry: usize, now: u64) -> CallId {
    assert!(!scheduler.ask(entry));
    scheduler.begin_replayed(entry, ms(now))
}

#[test]
fn the_wait_for_a_turn_depends_on_what_waits_and_what_is_missing() {
    for (usage, part, limit) in [
        (Usage::Once, START, 2000),
        (Usage::Optional, START, 500),
        (Usage::Once, Wanted::Pushed(AnswerPart::Chunk(1)), 10_000),
    ] {
        let (mut scheduler, first) = waiting_for_second(usage);
        let mut poll = |now| scheduler.poll(first, part, ONLY_TASK, ms(now));
        assert_eq!(poll(0), Next::Sleep(ms(limit)));
        assert_eq!(poll(limit - 1), Next::Sleep(ms(limit)));
        assert_eq!(poll(limit), Next::Watch);
        scheduler.end_watch(false, ms(limit));
        assert_eq!(
            scheduler.poll(first, part, ONLY_TASK, ms(limit)),
            Next::Release
        );
    }
}

#[test]
fn a_call_waits_once_for_earlier_calls_that_did_not_overlap_it() {
    let mut scheduler = scheduler_for(&vec![Placement::default(); 5]);
    let second = begin(&mut scheduler, 1, 0);
    assert_eq!(
        scheduler.poll(second, START, TASK, ms(0)),
        Next::Sleep(ms(250))
    );
    assert!(scheduler.ask(0));
    assert_eq!(scheduler.next_woken(), Some(second));
    assert_eq!(scheduler.poll(second, START, TASK, ms(10)), Next::Watch);
    scheduler.end_watch(true, ms(10));
    assert_eq!(scheduler.poll(second, START, TASK, ms(10)), Next::Release);

    let fourth = begin(&mut scheduler, 3, 20);
    assert_eq!(
        scheduler.poll(fourth, START, TASK, ms(20)),
        Next::Sleep(ms(270))
    );
    assert_eq!(scheduler.poll(fourth, START, TASK, ms(270)), Next::Release);
    assert!(scheduler.ask(4));
}

#[test]
fn a_call_does_not_wait_for_earlier_ones_that_no_task_could_make() {
    let mut scheduler = scheduler_for(&vec![Placement::default(); 2]);
    let second = begin(&mut scheduler, 1, 0);
    assert_eq!(
        scheduler.poll(second, START, ONLY_TASK, ms(0)),
        Next::Release
    );
}

#[test]
fn a_caller_that_has_made_its_next_call_needs_no_pause() {
    for (calls_again, expected) in [(false, Next::Sleep(ms(30))), (true, Next::Release)] {
        let mut scheduler = scheduler_for(&[]);
        let (first, second) = (scheduler.begin_live(), scheduler.begin_live());
        let elsewhere = Task {
            lane: Lane(1),
            is_single_threaded: true,
            ..TASK
        };
        assert_eq!(
            scheduler.poll(first, Wanted::Live, elsewhere, ms(0)),
            Next::Yield
        );
        assert_eq!(
            scheduler.poll(first, Wanted::Live, elsewhere, ms(0)),
            Next::Release
        );
        if calls_again {
            scheduler.begin_live();
        }
        let poll = |scheduler: &mut Scheduler| scheduler.poll(second, Wanted::Live, TASK, ms(1));
        assert_eq!(
            [poll(&mut scheduler), poll(&mut scheduler)],
            [Next::Yield, Next::Watch]
        );
        scheduler.end_watch(false, ms(1));
        assert_eq!(poll(&mut scheduler), expected);
    }
}

#[test]
fn an_answer_is_given_by_its_deadline_whatever_it_waits_for() {
    let (mut scheduler, first) = waiting_for_second(Usage::Once);
    scheduler.limit(first, ms(250));
    assert_eq!(
        scheduler.poll(first, START, TASK, ms(0)),
        Next::Sleep(ms(250))
    );
    assert_eq!(scheduler.poll(first, START, TASK, ms(250)), Next::Release);
}

#[test]
fn an_answer_with_calls_queued_behind_it_waits_only_until_the_test_has_stalled() {
    let (mut scheduler, first) = waiting_for_second(Usage::Once);
    scheduler.hurry(first);
    assert_eq!(scheduler.poll(first, START, TASK, ms(0)), Next::Watch);
    scheduler.end_watch(true, ms(1));
    assert_eq!(scheduler.poll(first, START, TASK, ms(1)), Next::Release);
}

#[test]
fn the_wait_for_a_required_call_ends_when_it_comes_or_after_a_quiet_second() {
    for comes in [true, false] {
        let mut scheduler = scheduler_for(&vec![Placement::default(); 3]);
        let third = begin(&mut scheduler, 2, 0);
        let poll = |scheduler: &mut Scheduler, now| {
            scheduler.poll_required(third, 0, Timer::RequiredCall, ms(now))
        };
        assert_eq!(poll(&mut scheduler, 0), Next::Sleep(ms(1000)));
        scheduler.ask(usize::from(!comes));
        if !comes {
            assert_eq!(poll(&mut scheduler, 1000), Next::Sleep(ms(2000)));
            assert_eq!(poll(&mut scheduler, 2000), Next::Watch);
        }
        assert_eq!(poll(&mut scheduler, 2000), Next::Release);
    }
}

#[test]
fn a_live_answer_waits_for_a_client_that_has_connected() {
    for makes_its_call in [true, false] {
        let mut scheduler = scheduler_for(&[]);
        let call = scheduler.begin_live();
        scheduler.expect_call();
        assert_eq!(
            scheduler.poll(call, Wanted::Live, ONLY_TASK, ms(0)),
            Next::Sleep(ms(250))
        );
        let mut now = ms(250);
        if makes_its_call {
            scheduler.receive_call();
            assert_eq!(scheduler.next_woken(), Some(call));
            now = ms(1);
        }
        assert_eq!(
            scheduler.poll(call, Wanted::Live, ONLY_TASK, now),
            Next::Release
        );

        scheduler.end(call, now);
        let next = scheduler.begin_live();
        assert_eq!(
            scheduler.poll(next, Wanted::Live, ONLY_TASK, now),
            Next::Release
        );
    }
}

#[test]
fn a_caller_that_does_not_give_up_gets_an_equal_calls_answer_or_fails() {
    assert_eq!(GivenUp::after(ms(0), Some(7)), GivenUp::Sleep(ms(2000)));
    assert_eq!(GivenUp::after(ms(2000), Some(7)), GivenUp::Answer(7));
    assert_eq!(GivenUp::after(ms(2000), None), GivenUp::Sleep(ms(2000)));
    assert_eq!(GivenUp::after(ms(59_000), None), GivenUp::Sleep(ms(1000)));
    assert_eq!(GivenUp::after(ms(60_000), None), GivenUp::Fail);
}

#[test]
fn a_missing_reaction_is_waited_for_longer_once_many_have_been_seen() {
    for (reactions, pause) in [(7, 6), (8, 120)] {
        let mut scheduler = scheduler_for(&[]);
        let calls = Vec::from_iter((0..40).map(|_| scheduler.begin_live()));
        let mut answer = |call: CallId, has_seen_work| loop {
            let lane = Lane(call.0);
            match scheduler.poll(call, Wanted::Live, Task { lane, ..TASK }, ms(0)) {
                Next::Yield => {}
                Next::Watch => scheduler.end_watch(has_seen_work, ms(0)),
                next => break next,
            }
        };
        for call in &calls[..=reactions] {
            assert_eq!(answer(*call, true), Next::Release);
        }
        assert_eq!(answer(calls[reactions + 1], false), Next::Sleep(ms(pause)));
    }
}
