//! `call` and `call_async` record any serde result.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use futures_util::FutureExt;
use replay_runtime::{ErrorKind, Mode, call, call_async};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::support::play::panic_of;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Line(u8, u8),
    Box { side: Option<f32> },
}

#[track_caller]
fn assert_replays<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned>(value: T) {
    let tape = Tape::new();
    let live = || {
        (
            call("sync", &1, || value.clone()),
            call_async("async", "a", async { value.clone() }).now_or_never(),
        )
    };
    let replayed = || {
        (
            call("sync", &1, || unreachable!()),
            call_async("async", "a", async { unreachable!() }).now_or_never(),
        )
    };
    assert_eq!(
        tape.passing(Mode::Record, live),
        (value.clone(), Some(value.clone()))
    );
    assert_eq!(
        tape.passing(Mode::Replay, replayed),
        (value.clone(), Some(value))
    );
}

#[test]
fn any_serde_result_replays_without_running_the_real_code() {
    assert_replays(());
    assert_replays((u128::MAX, i64::MIN, 'é', String::from("a\r\n\0\u{2028}")));
    assert_replays(vec![
        Shape::Dot,
        Shape::Line(1, 2),
        Shape::Box { side: Some(0.1) },
        Shape::Box { side: None },
    ]);
    assert_replays([Ok(1), Err(String::from("no such row"))]);
    assert_replays(BTreeMap::from([(7, vec![0_u8, 255])]));
    assert_replays(std::time::SystemTime::now());
}

#[test]
fn a_result_that_json_would_change_is_the_same_in_both_modes_or_refused() {
    fn check<T: Clone + Debug + Serialize + DeserializeOwned>(value: T) {
        let tape = Tape::new();
        let run = |mode| {
            let real = std::panic::AssertUnwindSafe(|| {
                format!("{:?}", call("read", &(), || value.clone()))
            });
            tape.within(mode, || std::panic::catch_unwind(real).ok())
        };
        match run(Mode::Record) {
            (live, Ok(_)) => assert_eq!(run(Mode::Replay).0, live),
            (_, Err(error)) => assert_eq!(error.kind(), ErrorKind::Serde, "{error}"),
        }
    }
    let mut rng = fastrand::Rng::with_seed(1);
    check((0..200).map(|_| rng.f64() * 1e3).collect::<Vec<_>>());
    check(f64::NAN);
    check(Some(f64::INFINITY));
    check(Some(None::<u8>));
    check(HashMap::from([((1, 2), 3)]));
}

#[test]
fn the_name_and_the_arguments_choose_the_answer() {
    let tape = Tape::new();
    let calls = [
        ("add", (1, 2), 3),
        ("add", (2, 2), 4),
        ("multiply", (1, 2), 2),
    ];
    tape.passing(Mode::Record, || {
        calls.map(|(name, args, result)| call(name, &args, || result))
    });
    tape.passing(Mode::Replay, || {
        calls
            .iter()
            .rev()
            .for_each(|(name, args, result)| assert_eq!(call(name, args, || 0), *result));
    });

    let (panic, verdict) = tape.within(Mode::Replay, || panic_of(|| call("add", &(1, 9), || 0)));
    assert_mentions(panic, &["add", "2 → 9"]);
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Miss);
}

#[test]
fn hash_maps_do_not_change_the_file() {
    let map = || ('a'..='p').zip(0..).collect::<HashMap<char, u8>>();
    let [first, second] = [Tape::new(), Tape::new()].map(|tape| {
        tape.passing(Mode::Record, || call("lookup", &map(), map));
        tape.text()
    });
    assert_eq!(first, second);
}

#[test]
fn a_result_of_another_type_says_to_record_again() {
    let tape = Tape::new();
    tape.passing(Mode::Record, || call("count", &(), || 3));
    let (panic, verdict) = tape.within(Mode::Replay, || {
        panic_of(|| call("count", &(), String::new))
    });
    assert_mentions(panic, &["count", "RECORD=1"]);
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Serde);
}

#[test]
fn a_call_inside_a_live_call_is_not_recorded() {
    let tape = Tape::new();
    let sync = || call("outer", &(), || call("inner", &(), || 1) + 1);
    let awaited = || {
        call_async("outer", &(), async {
            call_async("inner", &(), async { 2 }).await + 1
        })
        .now_or_never()
    };
    for mode in [Mode::Record, Mode::Replay] {
        assert_eq!(tape.passing(mode, || (sync(), awaited())), (2, Some(3)));
    }
    assert_eq!(tape.cassette().entries().len(), 2);
}

#[test]
fn a_call_that_is_joined_with_a_live_call_is_recorded() {
    let tape = Tape::new();
    let slow = |n: u8| async move {
        call_async("slow", &n, async {
            tokio::task::yield_now().await;
            n
        })
        .await
    };
    for mode in [Mode::Record, Mode::Replay] {
        let both = || crate::support::runtime::block_on(async { tokio::join!(slow(1), slow(2)) });
        assert_eq!(tape.passing(mode, both), (1, 2));
    }
    assert_eq!(tape.cassette().entries().len(), 2);
}

#[track_caller]
fn assert_refused<T: Serialize + DeserializeOwned>(value: T, path: &str) {
    let tape = Tape::new();
    let broker = tape.broker(Mode::Record);
    let _entered = broker.enter();
    let report = panic_of(|| drop(call("find", &(), || value)));
    assert_mentions(
        report,
        &["would come back as `None`", &format!("at {path}")],
    );
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Serde);
    assert!(tape.is_blank());
}

#[test]
fn a_result_whose_some_would_become_none_is_refused() {
    assert_refused(Some(None::<u8>), "$");
    assert_refused(Some(serde_json::Value::Null), "$");
    assert_refused(Some(()), "$");
    assert_refused(Ok::<_, ()>(vec![None, Some(None::<u8>)]), "$.Ok[1]");
    assert_refused(
        BTreeMap::from([(
            7,
            Shape::Box {
                side: Some(f32::NAN),
            },
        )]),
        "$.7.Box.side",
    );
}

#[test]
fn a_type_that_keeps_its_some_none_replays() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Patch {
        #[serde(
            default,
            skip_serializing_if = "Option::is_none",
            deserialize_with = "present"
        )]
        name: Option<Option<u8>>,
    }
    fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Option<u8>>, D::Error> {
        Option::deserialize(field).map(Some)
    }
    assert_replays([None, Some(None), Some(Some(1))].map(|name| Patch { name }));
    assert_replays((
        None::<Option<u8>>,
        Some(vec![None::<u8>]),
        serde_json::Value::Null,
    ));
}

#[test]
fn none_and_some_none_are_different_arguments() {
    let set = |name: Option<Option<u8>>| call("set", &(7, name), || format!("{name:?}"));
    let tape = Tape::new();
    tape.passing(Mode::Record, || [set(None), set(Some(None))]);
    let replayed = tape.passing(Mode::Replay, || [set(Some(None)), set(None)]);
    assert_eq!(replayed, ["Some(None)", "None"]);

    for (recorded, sent) in [(None, Some(None)), (Some(None), None)] {
        let tape = Tape::new();
        tape.passing(Mode::Record, || set(recorded));
        let _entered = tape.broker(Mode::Replay).enter();
        assert_mentions(panic_of(|| drop(set(sent))), &["miss", "some-null"]);
    }
}
