//! The ids of single calls, which need no setting.

use replay_runtime::{ErrorKind, Mode, Request};
use serde_json::{Value, json};

use crate::support::messages::{get, header, ok, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_omits;
use crate::support::values::{call, new_id};

fn ask(id: impl Into<Value>, method: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method})
}

fn answer(id: impl Into<Value>, result: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result.into()})
}

/// Records with one value, and then replays and records with another.
#[track_caller]
fn assert_free<T: Clone>([first, second]: [T; 2], test: impl Fn(T)) {
    for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
        tape.passing(Mode::Record, || test(first.clone()));
        let file = tape.text();
        for mode in [Mode::Replay, Mode::Auto, Mode::Verify, Mode::Record] {
            let outcome = tape.within(mode, || test(second.clone())).1.unwrap();
            assert_eq!(outcome.changes(), [], "{mode}");
            assert_eq!(tape.text(), file, "{mode}");
        }
    }
}

#[test]
fn a_json_rpc_answer_has_the_id_that_was_sent() {
    for ids in [[json!(41), json!(58)], [json!("a"), json!("b\"c")]] {
        assert_free(ids, |id| {
            let expected = answer(id.clone(), json!({"id": 41}));
            assert_eq!(call(post("/", ask(id, "height")), ok(&expected)), expected);
        });
    }
}

#[test]
fn each_answer_of_a_batch_has_its_own_id() {
    assert_free([41, 58], |id| {
        let batch = json!([ask(id, "height"), ask(id + 1, "peers")]);
        let expected = json!([answer(id + 1, "8"), answer(id, "900")]);
        assert_eq!(call(post("/", batch), ok(&expected)), expected);
    });
}

#[test]
fn an_answer_that_comes_with_a_later_call_has_its_id() {
    let tape = Tape::new();
    for (mode, id) in [(Mode::Record, 1), (Mode::Replay, 7)] {
        tape.passing(mode, || {
            call(post("/", ask(id, "slow")), ok("[]"));
            let both = json!([answer(id + 1, "quick"), answer(id, "slow")]);
            assert_eq!(call(post("/", ask(id + 1, "quick")), ok(&both)), both);
        });
    }
}

#[test]
fn only_the_id_of_a_json_rpc_request_is_free() {
    let notification = json!({"jsonrpc": "2.0", "method": "height"});
    for [old, new] in [
        [ask(1, "height"), ask(1, "peers")],
        [ask(1, "height"), notification],
        [answer(1, "pong"), answer(2, "pong")],
        [1, 2].map(|id| json!({"id": id, "method": "card"})),
        [1, 2].map(|id| json!({"jsonrpc": "2.0", "id": 1, "method": "get", "params": {"id": id}})),
    ] {
        let tape = recorded([(post("/", old), ok("{}"))]);
        tape.replay([post("/", new)]).failed(ErrorKind::Miss);
    }
}

#[test]
fn the_caller_gets_back_the_request_id_that_it_sent() {
    const NAME: &str = "x-ms-client-request-id";
    for tape in [Tape::new(), Tape::new().with(|b| b.sealed(true))] {
        let exchange = |id: &str| {
            let response = ok("{}")
                .with_header(NAME, id)
                .with_header("x-ms-request-id", new_id());
            (get("/").with_header(NAME, id), response)
        };
        let [old, new] = [new_id(), new_id()];
        tape.record([exchange(&old)]);
        assert_omits(tape.text(), &[&old]);
        let replayed = tape.replay([exchange(&new).0]).passed();
        assert_eq!(header(replayed.answer(0), NAME), Some(&*new));
        assert_eq!(header(replayed.answer(0), "x-ms-request-id"), Some("0"));
        assert!(!tape.record([exchange(&new)]).outcome().saved());
    }
}

#[test]
fn an_idempotency_key_is_followed_into_later_responses() {
    let requests: [fn(&str) -> Request; 3] = [
        |key| post("/pay", "{}").with_header("idempotency-key", key),
        |key| post("/pay", json!({"idempotency_key": key})),
        |key| post(&format!("/pay?ClientToken={key}"), "{}"),
    ];
    for request in requests {
        let tape = Tape::new();
        for mode in [Mode::Record, Mode::Replay] {
            let key = new_id();
            tape.passing(mode, || {
                call(request(&key), ok("{}"));
                let events = json!([{"request": {"idempotency_key": key}}]);
                assert_eq!(call(get("/events"), ok(&events)), events);
            });
        }
    }
}

#[test]
fn data_that_equals_an_id_is_left_alone() {
    let tape = Tape::new();
    let order = json!({"order": "order-2041", "count": 1});
    for (mode, key, id) in [
        (Mode::Record, "order-2041", "1"),
        (Mode::Replay, "other", "2"),
    ] {
        let request = post("/pay", &order)
            .with_header("idempotency-key", key)
            .with_header("x-request-id", id);
        assert_eq!(tape.passing(mode, || call(request, ok(&order))), order);
    }
}

#[test]
fn a_progress_token_is_echoed_apart_from_the_id() {
    for [first, second] in [
        [(json!(1), 1), (json!(4), 9)],
        [(json!(new_id()), 1), (json!(new_id()), 2)],
    ] {
        assert_free([first, second], |(token, id)| {
            let mut request = ask(id, "tools/call");
            request["params"] = json!({"_meta": {"progressToken": token}});
            let params = json!({"progressToken": token, "progress": 1});
            let progress =
                json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params});
            let expected = json!([progress, answer(id, "done")]);
            assert_eq!(call(post("/", request), ok(&expected)), expected);
        });
    }
}
