//! The constraints, against the rule written out for every pair of calls.

use fastrand::Rng;

use crate::order::{Access, Constraints, Effect, Sample, fanned_out};

fn must_precede(all: &[Access], earlier: usize, later: usize) -> bool {
    let (one, other) = (all[earlier], all[later]);
    let conflict = match (one.effect, other.effect) {
        (Effect::None, _) | (_, Effect::None) | (Effect::Read, Effect::Read) => false,
        (Effect::Write, Effect::Write) => true,
        _ => one.service == other.service,
    };
    conflict
        && all[earlier..=later]
            .iter()
            .any(|own| own.effect != Effect::None && !own.is_racing)
}

#[test]
fn the_first_missing_call_is_the_first_that_conflicts_outside_a_race() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let access = |_| Access {
            effect: [Effect::None, Effect::Read, Effect::Write][rng.usize(..3)],
            service: rng.usize(..3),
            is_racing: rng.bool(),
        };
        let all = Vec::from_iter((0..12).map(access));
        let mut constraints = Constraints::new(all.clone(), &|_, _| false);
        let mut order = Vec::from_iter(0..all.len());
        rng.shuffle(&mut order);
        for (turn, entry) in order.iter().enumerate() {
            let is_asked = |own: usize| order[..=turn].contains(&own);
            let expected =
                (0..*entry).find(|own| !is_asked(*own) && must_precede(&all, *own, *entry));
            assert_eq!(
                constraints.first_missing(*entry, is_asked),
                expected,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_race_frees_the_calls_of_its_loop_and_no_others() {
    let write = Access {
        effect: Effect::Write,
        service: 0,
        is_racing: false,
    };
    let in_loop = |entry: usize| (1..=4).contains(&entry);
    let mut constraints = Constraints::new(vec![write; 6], &|_, _| false);
    assert_eq!(
        constraints.free(2, 3, &|one, other| in_loop(one) && in_loop(other)),
        [1, 2, 3, 4]
    );
    assert_eq!(constraints.first_missing(4, |own| own == 0), None);
    assert_eq!(constraints.first_missing(5, |own| own == 0), Some(1));
}

#[test]
fn tasks_that_end_one_after_another_are_a_fan_out_and_a_single_task_is_not() {
    let marks = |tasks: &[usize], at_the_end| {
        let calls = Vec::from_iter(tasks.iter().map(|&tasks| Sample {
            tasks,
            is_crowded: tasks > 2,
            own_connections: 0,
            sleeps: None,
        }));
        String::from_iter(
            fanned_out(&calls, at_the_end)
                .iter()
                .map(|own| if *own { 'x' } else { '.' }),
        )
    };
    assert_eq!(marks(&[3, 2, 2, 2], 0), "....");
    assert_eq!(marks(&[1, 1, 2, 4, 4, 3, 2, 1, 1], 1), "..xxxxx..");
    assert_eq!(marks(&[1, 3, 2], 0), ".xx");
    assert_eq!(marks(&[1, 3, 2, 6, 6], 6), ".xx..");
    assert_eq!(marks(&[2, 3, 2, 6, 6], 6), ".....");
    assert_eq!(marks(&[1, 3, 3, 1, 2, 1, 3, 3], 0), "........");
}

#[test]
fn a_race_that_has_begun_has_a_tail_of_eight_calls() {
    let write = |entry: usize| Access {
        effect: Effect::Write,
        service: 0,
        is_racing: (1..=2).contains(&entry),
    };
    let constraints = Constraints::new((0..12).map(write).collect(), &|_, _| false);
    assert!(constraints.is_tail_of_race(2, 3, |own| own <= 1));
    assert!(constraints.is_tail_of_race(2, 10, |own| own <= 1));
    assert!(!constraints.is_tail_of_race(2, 11, |own| own <= 1));
    assert!(!constraints.is_tail_of_race(1, 3, |own| own == 0));
    assert!(!constraints.is_tail_of_race(3, 4, |own| own <= 2));
}

#[test]
fn requests_to_an_own_server_are_a_fan_out_only_if_they_began_together() {
    let racing = |calls: &[(usize, usize)]| {
        let calls = Vec::from_iter(calls.iter().map(|&(tasks, own_connections)| Sample {
            tasks,
            is_crowded: true,
            own_connections,
            sleeps: None,
        }));
        fanned_out(&calls, 0).iter().filter(|own| **own).count()
    };
    assert_eq!(racing(&[(2, 0), (6, 3), (7, 4), (7, 4), (7, 5), (6, 5)]), 0);
    assert_eq!(
        racing(&[(2, 0), (6, 1), (5, 1), (4, 1), (6, 2), (5, 2), (4, 2)]),
        0
    );
    assert_eq!(
        racing(&[(2, 0), (10, 4), (8, 4), (6, 4), (4, 4), (2, 4)]),
        4
    );
}
