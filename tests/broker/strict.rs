//! What a pass rules out under default settings, whatever the adapter.

use replay_runtime::{ErrorKind, Mode, Request, Response, call};
use serde_json::json;

use crate::support::messages::{get, plain, post, request};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

fn swapped(first: Request, second: Request) -> crate::support::play::Run {
    recorded([(first.clone(), plain("")), (second.clone(), plain(""))]).replay([second, first])
}

#[test]
fn a_miss_for_order_names_both_calls_and_shows_both_orders() {
    let calls = [
        post("/items", 1),
        get("/items/1"),
        request("DELETE", "/items/1"),
    ];
    let tape = recorded(calls.clone().map(|call| (call, plain(""))));
    let changed = [0, 2, 1].map(|own| calls[own].clone());
    insta::assert_snapshot!(tape.replay(changed.clone()).failed(ErrorKind::Miss));
    tape.with(|b| b.ordered(false)).replay(changed).passed();
}

#[test]
fn writes_keep_their_order_across_services_and_reads_only_within_one() {
    let publish = || Request::new("queue", "PUBLISH", "news");
    swapped(post("/orders", 1), publish()).failed(ErrorKind::Miss);
    swapped(get("/stock"), publish()).passed();
    swapped(get("/stock"), get("/prices")).passed();
}

#[test]
fn a_mutating_closure_says_what_writes() {
    let tape = recorded([1, 2].map(|query| (post("/graphql", query), plain(""))));
    tape.with(|b| b.mutating(|_| false))
        .replay([post("/graphql", 2), post("/graphql", 1)])
        .passed();
}

/// Whether a replay fails that makes two recorded function calls the other way round.
fn are_bound<T>(names: [&str; 2], make: fn(&str) -> T) -> bool {
    let tape = Tape::new();
    let run = |mode, names: [&str; 2]| {
        tape.within(mode, || {
            names.map(|name| std::panic::catch_unwind(|| make(name)).is_ok())
        })
    };
    run(Mode::Record, names).1.unwrap();
    run(Mode::Replay, [names[1], names[0]]).1.is_err()
}

#[test]
fn a_function_writes_if_its_name_says_so() {
    let make = |name: &str| call(name, &1, || 1);
    assert!(are_bound(["Stock::save", "Stock::find"], make));
    assert!(!are_bound(["Stock::price", "Stock::find"], make));
}

#[test]
fn a_function_that_returns_nothing_writes_unless_its_name_says_that_it_reads() {
    let make = |name: &str| call(name, &1, || Ok::<(), String>(()));
    assert!(are_bound(["Door::open", "Door::shut"], make));
    assert!(!are_bound(["Door::find_key", "Door::check"], make));
}

#[test]
fn an_expiry_in_a_year_may_be_a_leap_day_off_but_not_a_month() {
    let shape = r#""values": {"GENERATED_1": "unix millis, now + 365 d"}, "request""#;
    let tape = recorded([(get("/?until=then"), plain(""))])
        .edited("=then", "=GENERATED_1")
        .edited(r#""request""#, shape);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let passes = |days: u128| {
        let call = get(&format!("/?until={}", now + days * 24 * 60 * 60 * 1000));
        tape.replay([call]).verdict.is_ok()
    };
    assert_eq!([335, 365, 366, 395].map(passes), [false, true, true, false]);
}

fn charge(key: &str) -> Request {
    post("/charges", 5).with_header("idempotency-key", key)
}

#[test]
fn a_retry_must_keep_the_idempotency_key_that_it_kept_when_recorded() {
    let in_body: fn(&str) -> Request = |key| post("/charges", json!({ "idempotency_key": key }));
    let in_query: fn(&str) -> Request = |key| post(&format!("/charges?idempotency_key={key}"), 5);
    for charge in [charge, in_body, in_query] {
        let echo = plain("").with_header("idempotency-key", "first-key-1");
        for answer in [plain(""), echo] {
            let keys = ["first-key-1", "first-key-1", "other-key-2"];
            let tape = recorded(keys.map(|key| (charge(key), answer.clone())));
            tape.replay(["a", "a", "b"].map(charge)).passed();
            let report = tape
                .replay(["a", "b", "c"].map(charge))
                .failed(ErrorKind::Miss);
            assert_mentions(report, &["retry with the same idempotency key"]);
        }
    }
}

#[test]
fn a_call_that_had_its_own_idempotency_key_may_not_take_an_earlier_ones() {
    let [one, two, three] = [(); 3].map(|()| uuid::Uuid::new_v4().to_string());
    for amounts in [[5, 5], [5, 7]] {
        let calls = |keys: [&str; 2]| {
            [0, 1].map(|at| post("/charges", amounts[at]).with_header("idempotency-key", keys[at]))
        };
        let tape = recorded(calls([&one, &two]).map(|call| (call, plain(""))));
        tape.replay(calls([&two, &three])).passed();
        tape.replay(calls(["at-1735689600"; 2])).passed();
        let report = tape.replay(calls([&three; 2])).failed(ErrorKind::Miss);
        assert_mentions(report, &["an idempotency key of its own"]);

        let tape = recorded(calls([&one; 2]).map(|call| (call, plain(""))));
        tape.replay(calls([&three; 2])).passed();
    }
}

#[test]
fn a_racing_read_of_the_same_target_does_not_excuse_a_new_idempotency_key() {
    let calls = |keys: [&str; 2]| [charge(keys[0]), charge(keys[1]), get("/charges")];
    let tape = recorded(calls(["a", "a"]).map(|call| (call, plain(""))));
    let mut text = tape.text();
    text.insert_str(text.rfind("\"request\"").unwrap(), "\"racing\": true, ");
    let tape = tape.edited(&tape.text(), &text);
    tape.replay(calls(["x", "x"])).passed();
    tape.replay(calls(["x", "y"])).failed(ErrorKind::Miss);
}

#[test]
fn a_retry_must_keep_the_key_of_an_attempt_that_is_optional() {
    let tape = recorded(["a", "a"].map(|key| (charge(key), plain(""))));
    let text = tape.text();
    let optional = text.replacen("\"request\"", "\"use\": \"optional\", \"request\"", 1);
    let tape = tape.edited(&text, &optional);
    tape.replay(["x", "x"].map(charge)).passed();
    tape.replay(["x", "y"].map(charge)).failed(ErrorKind::Miss);
}

#[test]
fn other_calls_whose_keys_have_one_placeholder_are_no_retries() {
    let refund = |key| post("/refunds", 5).with_header("idempotency-key", key);
    let calls = || [charge("a"), charge("a"), refund("b"), refund("b")];
    // So it is when two processes have added to one file.
    let merged = recorded(calls().map(|call| (call, plain("")))).edited("id_2", "id_1");
    merged.replay(calls()).passed();
}

#[test]
fn an_idempotency_key_is_free_where_it_may_have_been_equal_by_chance_or_is_ignored() {
    let refund = |key| post("/refunds", 5).with_header("idempotency-key", key);
    recorded([charge("a"), refund("a")].map(|call| (call, plain(""))))
        .replay([charge("a"), refund("b")])
        .passed();

    let retried = || [0, 1].map(|_| (charge("a"), plain("")));
    let ignoring = recorded(retried()).with(|b| b.ignore(["header:idempotency-key"]));
    ignoring.replay(["a", "b"].map(charge)).passed();
    let older = recorded(retried()).edited("\"format\": 3", "\"format\": 2");
    older.replay(["a", "b"].map(charge)).passed();

    let bound = Tape::new().with(|b| b.match_headers(["idempotency-key"]));
    bound.record(retried());
    bound.replay(["a", "a"].map(charge)).passed();
}

#[test]
fn tasks_that_race_with_the_same_call_may_retry_in_any_order() {
    let tape = recorded(["a", "a", "b"].map(|key| (charge(key), plain(""))));
    let swapped = ["x", "y", "x"].map(charge);
    tape.replay(swapped.clone()).failed(ErrorKind::Miss);
    let racing = tape
        .text()
        .replace("\"request\"", "\"racing\": true, \"request\"");
    tape.edited(&tape.text(), &racing).replay(swapped).passed();
}

#[test]
fn recording_again_stores_a_new_order_that_matters() {
    let calls = [get("/items/1"), request("DELETE", "/items/1")];
    let tape = recorded(calls.clone().map(|call| (call, plain(""))));
    let changed = [1, 0].map(|own| calls[own].clone());
    assert!(
        tape.record(changed.clone().map(|call| (call, plain(""))))
            .outcome()
            .saved()
    );
    tape.replay(changed).passed();
}

#[test]
fn a_header_a_host_and_a_flag_with_a_volatile_name_are_bound() {
    let with = |name: &str, value: &str| post("/", 1).with_header(name, value);
    let flag = |value: serde_json::Value| post("/", json!({"needs_idempotency_key": value}));
    for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
        for (old, new) in [
            (with("x-dry-run", "true"), post("/", 1)),
            (post("/", 1), with("x-dry-run", "true")),
            (with("host", "orders.test"), with("host", "stock.test")),
            (with("host", "orders.test"), post("/", 1)),
            (
                with("x-include-timestamp", "true"),
                with("x-include-timestamp", "false"),
            ),
            (
                with("x-as-of-timestamp", "1577836800"),
                with("x-as-of-timestamp", "1609459200"),
            ),
            (with("x-as-of-timestamp", "1577836800"), post("/", 1)),
            (flag(json!(true)), flag(json!(false))),
            (flag(json!("always")), flag(json!("never"))),
            (
                post("/", json!({"idempotency_key": true})),
                post("/", json!({"idempotency_key": false})),
            ),
            (
                get("/?needs_idempotency_key=1"),
                get("/?needs_idempotency_key=0"),
            ),
        ] {
            assert!(
                tape.matches(old.clone(), old.clone()) && !tape.matches(old.clone(), new),
                "{old:?}"
            );
        }
        assert!(tape.matches(with("host", "api.test:443"), post("/", 1)));
    }
}

#[test]
fn a_flag_that_an_older_cassette_ignored_is_still_free() {
    let flag = |value: bool| post("/", json!({"needs_idempotency_key": value}));
    let tape = recorded([(flag(true), plain(""))]).edited("key\": true", "key\": \"IGNORED\"");
    tape.edited("\"format\": 3", "\"format\": 2")
        .replay([flag(false)])
        .passed();
}

#[test]
fn a_call_that_is_tried_again_is_one_fault() {
    let attempts = |call: Request| {
        (0..4).map(move |own| {
            call.clone()
                .with_header("x-stainless-retry-count", own.to_string())
        })
    };
    let tape = recorded([(
        get("/me").with_header("authorization", "Bearer kq7Lm2Zx9Vb4Nc6T"),
        plain(""),
    )]);
    for (call, kind) in [
        (get("/other"), ErrorKind::Miss),
        (get("/me"), ErrorKind::Credentials),
    ] {
        let report = tape.replay(attempts(call)).failed(kind);
        assert_eq!(report.matches("  request  ").count(), 1, "{report}");
        assert_omits(report, &["more fault"]);
    }
}

#[test]
fn one_more_try_after_a_recorded_failure_is_named_as_a_retry() {
    let tape = recorded([(post("/orders", 1), Response::new().with_status(503))]);
    let report = tape
        .replay([post("/orders", 1), post("/orders", 1)])
        .failed(ErrorKind::Miss);
    assert_mentions(&report, &["It is a retry"]);
    assert_omits(report, &["allow_repeats"]);
}
