//! People and formatters edit cassettes.

use replay_runtime::{ErrorKind, Mode};
use serde_json::Value;

use crate::support::messages::{get, header, ok, plain, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

const BODIES: [&str; 3] = [
    r#"{"z":1,"a":["é",1.5]}"#,
    "{\n  \"pretty\": [\n    true\n  ]\n}\n",
    "one\r\ntwo\n",
];

fn sample() -> Tape {
    recorded([
        (post("/a", r#"{"y":2,"x":1}"#), ok(BODIES[0])),
        (get("/b"), ok(BODIES[1])),
        (get("/c"), plain(BODIES[2])),
    ])
}

fn answers(tape: &Tape) -> Vec<String> {
    tape.replay([post("/a", r#"{"y":2,"x":1}"#), get("/b"), get("/c")])
        .texts()
}

#[test]
fn line_ends_a_byte_order_mark_and_indentation_change_nothing() {
    let text = sample().text();
    for variant in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.lines()
            .map(|line| format!("\t{} \n", line.trim_start()))
            .collect(),
        text.lines().map(str::trim_start).collect(),
    ] {
        assert_eq!(answers(&sample().holding(variant)), BODIES);
    }
}

#[test]
fn with_its_keys_sorted_a_body_is_served_as_it_now_stands() {
    let mut file: Value = serde_json::from_str(&sample().text()).unwrap();
    file.sort_all_objects();
    assert_eq!(
        answers(&sample().holding(format!("{file:#}"))),
        [r#"{"a":["é",1.5],"z":1}"#, BODIES[1], BODIES[2]]
    );
}

#[test]
fn an_edited_response_is_served_with_a_length_that_fits() {
    let tape = recorded([(
        get("/"),
        ok(r#"{"name":"Ada"}"#).with_header("content-length", "14"),
    )]);
    let run = tape
        .edited("Ada", "Ada Lovelace")
        .edited("\"status\": 200", "\"status\": 203")
        .replay([get("/")]);
    assert_eq!(run.texts(), [r#"{"name":"Ada Lovelace"}"#]);
    assert_eq!(
        (
            run.answer(0).status(),
            header(run.answer(0), "content-length")
        ),
        (Some(203), Some("23"))
    );
}

#[test]
fn an_edited_request_counts_as_edited() {
    let order = |path, item| post(path, format!(r#"{{"item":"{item}"}}"#));
    let tape = recorded([(order("/old", "tea"), plain("done"))]);
    for (edited, request) in [
        (tape.edited("/old", "/new"), order("/new", "tea")),
        (tape.edited("tea", "jam"), order("/old", "jam")),
    ] {
        assert_eq!(edited.replay([request]).texts(), ["done"]);
        edited
            .replay([order("/old", "tea")])
            .failed(ErrorKind::Miss);
    }
}

#[test]
fn an_entry_can_be_written_by_hand() {
    let entry = r#"{"request": {"protocol": "http", "action": "GET", "target": "https://api.test/a?y=2&x=1"},
                    "response": {"status": 200, "chunks": [{"json": {"mine": true}}]}}"#;
    let tape = Tape::new().holding(format!(r#"{{"format": 1, "entries": [{entry}]}}"#));
    assert_eq!(
        tape.replay([get("/a?x=1&y=2")]).texts(),
        [r#"{"mine":true}"#]
    );
}

#[test]
fn auto_keeps_an_edit_when_it_adds_a_call() {
    let tape = recorded([(get("/a"), plain("real"))]).edited("real", "edited");
    tape.play(
        Mode::Auto,
        [(get("/a"), plain("real")), (get("/b"), plain("new"))],
    )
    .passed();
    assert_eq!(
        tape.replay([get("/a"), get("/b")]).texts(),
        ["edited", "new"]
    );
}

#[test]
fn bodies_are_readable_in_the_file() {
    assert_mentions(
        sample().text(),
        &[
            "\"z\": 1",
            "\"é\"",
            "\"pretty\": [",
            "\"one\\r\\n\"",
            "\"two\\n\"",
        ],
    );
}
