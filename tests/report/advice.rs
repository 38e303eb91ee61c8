//! A miss gives the line that cures it, and no line that would let another call pass.

use replay_runtime::{ErrorKind, Request};
use serde_json::json;

use crate::support::messages::{get, ok, plain, post};
use crate::support::play::{Call, recorded};
use crate::support::settings::{from_toml, under};
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::values::{generating, new_id, now_millis};

/// The miss between two runs must suggest `line`, under which the second run then replays.
#[track_caller]
fn assert_cured_by(line: &str, run: impl Fn(u16) -> Vec<Call>) {
    let requests = |n| run(n).into_iter().map(|(request, _)| request);
    let report = recorded(run(1))
        .replay(requests(2).take(1))
        .failed(ErrorKind::Miss);
    assert_mentions(report, &[&format!("\n    {line}")]);
    let cured = under(from_toml(line).unwrap());
    cured.record(run(1));
    cured.replay(requests(2)).passed();
}

fn echoed(body: serde_json::Value) -> Vec<Call> {
    vec![(post("/orders", &body), ok(&body))]
}

#[test]
fn new_uuids_and_times_are_suggested_as_generated() {
    assert_cured_by(r#"generated = ["time", "uuid"]"#, |n| {
        echoed(json!({"id": new_id(), "at": now_millis() + u64::from(n) * 1000}))
    });
    assert_cured_by(r#"generated = ["uuid"]"#, |_| {
        vec![(get(&format!("/uploads/{}", new_id())), plain(""))]
    });
    assert_cured_by(r#"generated = ["$.ref"]"#, |n| {
        echoed(json!({"ref": format!("ord_{n}7f3a91c0{n}"), "sum": 5}))
    });
}

#[test]
fn another_order_is_suggested_as_unordered() {
    let swapped = |n| {
        if n == 1 {
            ["read", "list"]
        } else {
            ["list", "read"]
        }
    };
    assert_cured_by(r#"unordered = ["$.roles"]"#, |n| {
        echoed(json!({"roles": swapped(n)}))
    });
    assert_cured_by(r#"unordered = ["$.users[*].roles"]"#, |n| {
        echoed(json!({"users": [{"roles": swapped(n)}, {"roles": swapped(3 - n)}], "n": [2, 1]}))
    });
    assert_cured_by(r#"unordered = ["query:role"]"#, |n| {
        vec![(
            get(&format!("/?role={}", swapped(n).join("&role="))),
            plain(""),
        )]
    });
}

#[test]
fn another_low_port_is_suggested_as_generated() {
    assert_cured_by(r#"generated = ["port"]"#, |n| {
        let url = format!("http://127.0.0.1:{}/", 15_000 + n * 3001);
        vec![(Request::new("http", "GET", url), plain(""))]
    });
}

#[test]
fn a_changed_call_gets_no_setting_that_would_let_it_pass() {
    let [issued, other] = [new_id(), new_id()];
    let list = (get("/users"), ok(json!([issued, other])));
    let delete = |id: &str| post("/delete", json!({"id": id}));
    let page = |n| get(&format!("/?page={n}"));
    let cases = [
        (
            vec![list.clone(), (delete(&issued), plain(""))],
            delete(&other),
        ),
        (vec![list, (delete(&issued), plain(""))], delete(&new_id())),
        (vec![(page(1), plain("")), (page(2), plain(""))], page(3)),
        (
            echoed(json!({"idempotency_key": "a"})),
            post("/orders", "{}"),
        ),
    ];
    for (calls, sent) in cases {
        let report = recorded(calls).replay([sent]).failed(ErrorKind::Miss);
        assert_omits(report, &["generated =", "ignore =", "unordered ="]);
    }
    let tape = recorded(echoed(json!({"roles": ["read", "list"]})));
    let sent = post("/orders", json!({"roles": ["write", "read"]}));
    assert_omits(
        tape.replay([sent]).failed(ErrorKind::Miss),
        &["unordered ="],
    );
}

#[test]
fn a_miss_shows_only_what_is_wrong_among_generated_values() {
    let tape = generating(&["uuid"]).with(|b| b.generated(["uuid"]).ordered(false));
    let order = |item| post("/orders", json!({"id": new_id(), "item": item}));
    tape.record([
        (order("tea"), plain("")),
        (get(&format!("/{}", new_id())), plain("")),
    ]);
    let requests = [get(&format!("/{}", new_id())), order("jam")];
    let report = tape.replay(requests).failed(ErrorKind::Miss);
    assert_mentions(&report, &[r#"$.item: "tea" → "jam""#]);
    assert_omits(report, &["$.id"]);

    let id = new_id();
    let fetch = |id: &str| get(&format!("/orders/{id}"));
    tape.record([(post("/", json!([id])), plain("")), (fetch(&id), plain(""))]);
    let report = tape
        .replay([post("/", json!([id])), fetch(&new_id())])
        .failed(ErrorKind::Miss);
    assert_mentions(report, &["not the one that it was when recorded"]);
}

#[test]
fn a_late_miss_of_a_large_request_is_reported_without_a_comparison() {
    let large = |n: u8| post("/", json!({"n": n, "text": "tea ".repeat(2000)}));
    let run = recorded([(large(0), plain(""))]).replay((1..=20).map(large));
    assert_mentions(
        run.failed(ErrorKind::Miss),
        &["$.n: 0 → 1", "15 more faults"],
    );
    let last = run.answers[19].as_ref().unwrap_err();
    assert_mentions(last, &["POST https://api.test/", "not compared"]);
}

#[test]
fn a_rehearsed_test_is_told_that_only_an_order_differs_and_gets_no_setting() {
    let tags = |tags: [&str; 2]| post("/orders", json!({ "tags": tags }));
    let tape = recorded([(tags(["a", "b"]), plain(""))]).with(|b| b.rehearse(true));
    let report = |sent| tape.replay([tags(sent)]).failed(ErrorKind::Miss);
    assert_mentions(report(["b", "a"]), &["Only the order differs"]);
    assert_omits(report(["b", "a"]), &["unordered ="]);
    assert_omits(report(["b", "c"]), &["Only the order differs"]);
}
