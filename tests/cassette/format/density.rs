//! Format 2 takes few lines, and a small change makes a small diff.

use std::collections::HashSet;

use fastrand::Rng;
use replay_runtime::{Broker, FileStore, Response};
use serde_json::{Value, json};

use crate::support::messages::{chunked, get, ok, plain, request};
use crate::support::play::{Run, recorded};
use crate::support::random;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

/// The file of one call, which must replay exactly.
#[track_caller]
fn file(response: Response) -> String {
    let tape = recorded([(get("/"), response.clone())]);
    assert_eq!(
        tape.replay([get("/")]).answer(0).chunks(),
        response.chunks()
    );
    tape.text()
}

/// How many lines a body adds to its file.
#[track_caller]
fn lines(response: Response) -> usize {
    file(response).lines().count() - file(ok("{}")).lines().count() + 1
}

fn new_lines(old: &Value, new: &Value) -> usize {
    let old = file(ok(old));
    let known: HashSet<_> = old.lines().collect();
    file(ok(new))
        .lines()
        .filter(|line| !known.contains(line))
        .count()
}

fn embedding(rng: &mut Rng) -> Vec<f32> {
    (0..4096).map(|_| rng.f32() - 0.5).collect()
}

#[test]
fn an_event_takes_one_line() {
    let event = |n: usize| {
        let data = json!({ "choices": [{ "delta": { "content": "word ".repeat(n) } }] });
        format!("event: delta\ndata: {data}\n\n")
    };
    let others = ["data: {\"a\": 1}\n\n", ": ping\n\n", "data: [DONE]\n\n"];
    let events: Vec<_> = (0..43).map(event).chain(others.map(String::from)).collect();
    let stream = chunked("text/event-stream", events);
    assert_eq!(lines(stream.clone()), 46);
    assert_mentions(
        file(stream),
        &[
            r#"{"event": "delta", "data": {"choices": [{"delta": {"content": "word "}}]}},"#,
            r#"{"data": {"a": 1}, "style": "spaced"},"#,
            r#"{"text": "data: [DONE]\n\n"}"#,
        ],
    );
}

#[test]
fn a_row_of_a_table_takes_one_line() {
    let row = |id: u32| json!({ "id": id, "title": "x".repeat(100), "tags": ["a", "b"] });
    assert_eq!(lines(ok(Value::from_iter((0..50).map(row)))), 52);
}

#[test]
fn an_embedding_takes_a_line_for_16_numbers() {
    let body = json!({ "data": [{ "embedding": embedding(&mut Rng::with_seed(1)) }] });
    assert!(file(ok(body)).lines().count() < 300);
}

#[test]
fn a_changed_value_changes_one_line() {
    let old = json!({ "vector": embedding(&mut Rng::with_seed(2)), "page": { "size": 1 } });
    for pointer in ["/vector/2000", "/page/size"] {
        let mut new = old.clone();
        *new.pointer_mut(pointer).unwrap() = json!(0.5);
        assert_eq!(new_lines(&old, &new), 1);
    }
}

#[test]
fn an_item_that_is_put_into_a_long_list_leaves_most_lines_alone() {
    let ids: Vec<Value> = (1000..3000).map(Value::from).collect();
    let names = ids.iter().map(|id| json!(format!("n{id}"))).collect();
    for old in [ids, names] {
        assert!(lines(ok(json!(old))) < 400);
        for at in [0, 1, 700, 1999] {
            let mut new = old.clone();
            new.insert(at, json!(7));
            assert!(new_lines(&json!(old), &json!(new)) <= 8);
        }
    }
}

#[test]
fn any_document_or_event_comes_back_exactly() {
    let mut rng = Rng::with_seed(3);
    let tape = Tape::new().with(|builder| builder.public(["$"]));
    for _ in 0..60 {
        let items = (0..rng.usize(..40)).map(|_| random::json_value(&mut rng, 3));
        let value = Value::from_iter(items);
        let start = [
            "data: ",
            "event: e\ndata: ",
            "event: \r\ndata: ",
            "data:",
            "",
        ];
        let start = rng.choice(start).unwrap();
        let end = rng
            .choice(["\n\n", "\n", "\r\n\r\n", "\n\n\n", ""])
            .unwrap();
        let texts = [format!("{value}"), format!("{value:#}")];
        let chunks = texts.map(|text| format!("{start}{text}{end}"));
        for count in [1, 2] {
            let response = chunked("text/plain", chunks[..count].to_vec());
            let replayed = tape.blank().round_trip(get("/"), response.clone());
            assert_eq!(replayed.chunks(), response.chunks());
        }
    }
}

/// The file is never made again.
#[test]
fn each_form_of_format_2_keeps_replaying() {
    let file = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/frozen/format2/layout.json"
    );
    let broker = Broker::builder(FileStore::new(file)).build().unwrap();
    let upload = request("PUT", "/upload")
        .with_header("content-type", "application/octet-stream")
        .with_body("x".repeat((1 << 20) + 1));
    let downloads = ["/events", "/table", "/whole", "/lines", "/pieces"].map(get);
    let calls = downloads.into_iter().chain([upload]);
    let run = Run::of(&broker, calls.map(|request| (request, plain("live")))).passed();

    let events = [
        "event: delta\ndata: {\"n\":1}\n\n",
        "data: {\"n\": 2}\n\n",
        "data: [DONE]\n\n",
    ];
    assert_eq!(run.answer(0).chunks(), events);
    let vector = Value::from_iter((0..20).map(|n| f64::from(n) + 0.5));
    let rows = Value::from_iter((0..3).map(|id| json!({ "id": id, "name": "a row of a table" })));
    let table = format!(r#"{{"vector":{vector},"rows":{rows}}}"#);
    assert_eq!(run.answer(1).body(), table);
    assert_eq!(run.answer(2).chunks(), ["1\n22\n\n3"]);
    assert_eq!(run.answer(3).chunks(), ["1\n", "22\n", "\n", "3"]);
    assert_eq!(run.answer(4).chunks(), ["1\n22\n\n", "3"]);
    assert_eq!(run.answer(5).body(), "stored");
}
