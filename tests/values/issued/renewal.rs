//! Recording again is quiet about ids, times and polls, and never mixes two runs' ids.

use std::time::{SystemTime, UNIX_EPOCH};

use replay_runtime::{Response, Settings};
use serde_json::{Value, json};

use super::{NEW, OLD, delete};
use crate::support::messages::{get, ok, post};
use crate::support::play::{Call, recorded};
use crate::support::tape::Tape;

fn now() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    elapsed.as_secs() as i64
}

fn rewrites(then: impl IntoIterator<Item = Call>, now: impl IntoIterator<Item = Call>) -> bool {
    let tape = recorded(then);
    let before = tape.text();
    tape.record(now);
    tape.text() != before
}

fn create_and_delete(id: u32, name: &str) -> Vec<Call> {
    vec![
        (post("/items", "{}"), ok(json!({"id": id}))),
        (
            get(&format!("/items/{id}")),
            ok(json!({"id": id, "name": name})),
        ),
        (delete(&format!("/items/{id}")), ok("{}")),
    ]
}

/// A job that is started at `time`, and is in these states when it is polled.
fn job(id: &str, time: i64, states: &str) -> Vec<Call> {
    let answer =
        |state: &str, delay: i64| ok(json!({"id": id, "state": state, "updated_at": time + delay}));
    let mut calls = vec![(post("/jobs", "{}"), answer("new", 0))];
    for (delay, state) in (1..).zip(states.split(' ')) {
        calls.push((get(&format!("/jobs/{id}")), answer(state, delay)));
    }
    calls
}

#[test]
fn a_volatile_id_that_is_sent_back_still_replays() {
    for is_sealed in [false, true] {
        for name in ["tea", "coffee"] {
            let tape = Tape::new().with(move |b| b.volatile(["$.id"]).sealed(is_sealed));
            tape.record(create_and_delete(1, "tea"));
            tape.record(create_and_delete(7, name));
            let created: Value =
                serde_json::from_slice(&tape.cassette().entries()[0].response().body()).unwrap();
            let calls = create_and_delete(created["id"].as_u64().unwrap() as u32, name);
            let run = tape
                .replay(calls.iter().map(|call| call.0.clone()))
                .passed();
            assert_eq!(run.answer(1).body(), calls[1].1.body());
        }
    }
}

#[test]
fn a_volatile_id_is_not_kept_beside_a_new_answer_or_a_new_call_that_has_it() {
    let create = |id| (post("/items", "{}"), ok(json!({"id": id})));
    let list = |id, name| (get("/items"), ok(json!([{"id": id, "name": name}])));
    for second in [
        list(NEW, "coffee"),
        (delete(&format!("/items/{NEW}")), ok("{}")),
    ] {
        let tape = Tape::new().with(|b| b.volatile(["$..id"]));
        tape.record([create(OLD), list(OLD, "tea")]);
        tape.record([create(NEW), second]);
        assert!(!tape.text().contains(OLD));
    }
}

#[test]
fn a_volatile_id_is_not_kept_beside_a_request_that_is_made_from_it() {
    let calls = |id: u32| {
        let next = get(&format!("/items?from={}", id + 100));
        [
            (post("/items", "{}"), ok(json!({"id": id}))),
            (next, ok("[]")),
        ]
    };
    let tape = Tape::new().with(|b| b.volatile(["$.id"]));
    tape.record(calls(1));
    tape.record(calls(7));
    assert_eq!(
        tape.replay(calls(7).map(|call| call.0)).texts()[0],
        r#"{"id":7}"#
    );
}

#[test]
fn other_ids_alone_leave_the_file_as_it_is() {
    assert!(!rewrites(
        create_and_delete(1, "tea"),
        create_and_delete(27, "tea")
    ));
    assert!(rewrites(
        create_and_delete(1, "tea"),
        create_and_delete(27, "coffee")
    ));

    let chat = |id: &str| [(post("/chat", "{}"), ok(json!({"id": id, "text": "Hi"})))];
    assert!(!rewrites(chat("chat-9sK2mQ7x"), chat("chat-Lp4Vb8Rt1")));
}

#[test]
fn a_value_that_is_no_new_id_is_a_real_change() {
    let read = |body: Value| [(get("/me"), ok(body))];
    for (then, now) in [
        (json!({"id": 1}), json!({"id": 2})),
        (
            json!({"sha": "9f86d081884c7d65"}),
            json!({"sha": "60303ae22b998861"}),
        ),
        (
            json!({"id": OLD, "owner_id": OLD}),
            json!({"id": NEW, "owner_id": OLD}),
        ),
        (
            json!({"born": "1990-01-01T00:00:00Z"}),
            json!({"born": "1991-01-01T00:00:00Z"}),
        ),
    ] {
        assert!(rewrites(read(then.clone()), read(now)), "{then}");
    }
}

#[test]
fn a_call_about_another_of_the_ids_is_a_real_change() {
    let calls = |first: u32, deleted: u32| {
        let create = |id| (post("/items", "{}"), ok(json!({"id": id})));
        [
            create(first),
            create(first + 1),
            (delete(&format!("/items/{deleted}")), ok("{}")),
        ]
    };
    assert!(!rewrites(calls(1, 2), calls(2, 3)));
    assert!(rewrites(calls(1, 2), calls(2, 2)));
}

#[test]
fn times_may_move_with_the_clock_and_no_further() {
    let order = |at: i64, lasts: i64| {
        let answer = json!({"created": at, "due": at + lasts});
        [(post("/orders", "{}"), ok(answer))]
    };
    let (day, now) = (86_400, now());
    let then = || order(now - 3 * day, 30 * day);
    assert!(!rewrites(then(), order(now, 30 * day)));
    assert!(rewrites(then(), order(now, 31 * day)));
    assert!(rewrites(then(), order(now * 1000, 30 * day)));
    // The old order is overdue by now.
    assert!(rewrites(order(now - 3 * day, day), order(now, day)));
}

#[test]
fn a_job_may_be_polled_more_or_less_often() {
    let then = || job(OLD, now() - 86_400, "queued running running done");
    for states in [
        "done",
        "running done",
        "queued queued queued running running done",
    ] {
        assert!(!rewrites(then(), job(NEW, now(), states)), "{states}");
    }
    assert!(!rewrites(
        job(OLD, now(), "done"),
        job(NEW, now(), "running done")
    ));
    for states in [
        "running failed",
        "paused done",
        "running done done",
        "running",
    ] {
        assert!(rewrites(then(), job(NEW, now(), states)), "{states}");
    }
}

#[test]
fn another_number_of_retries_or_of_plain_repeats_is_a_real_change() {
    let repeated = |first: Response, times| {
        let mut calls = vec![(get("/status"), first); times];
        calls.push((get("/status"), ok("[1]")));
        calls
    };
    let is_change = |first: Response| rewrites(repeated(first.clone(), 2), repeated(first, 1));
    assert!(is_change(ok("{}").with_status(503)));
    assert!(is_change(ok("[1]")));
    assert!(!is_change(ok("[]")));
}

#[test]
fn a_diff_pairs_polls_whose_ids_have_shifted() {
    let run = |first: u32, last_state: &str| {
        let mut calls = job(&first.to_string(), 0, "running done");
        calls.extend(job(
            &(first + 1).to_string(),
            0,
            &format!("running {last_state}"),
        ));
        recorded(calls).cassette()
    };
    let changes = run(1, "done").diff(&run(2, "failed"), &Settings::default());
    let lines = changes.iter().map(|own| format!("{}: {own}", own.call()));
    assert_eq!(
        Vec::from_iter(lines),
        [r#"GET https://api.test/jobs/2: $.state: "done" → "failed""#]
    );
}
