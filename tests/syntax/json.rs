//! The runtime's own JSON scanner against serde_json, over seeded random texts.

use fastrand::Rng;
use replay_runtime::{Cassette, Error, Mode};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::support::messages::{get, json_of, ok, plain, post};
use crate::support::play::recorded;
use crate::support::random::{joined, json_value};
use crate::support::tape::Tape;

const PIECES: &str = "{|}|[|]|\"|\"a\"|:|,| |\n|\t|\x0c|\\|\\u|\\/|\\x|d83d|00e9|-|+|0|1|.|e|E|true|nul|l|é|\x1f|\x7f";

/// Valid JSON with up to two small changes.
fn near_json(rng: &mut Rng) -> String {
    let pieces: Vec<&[u8]> = PIECES.split('|').map(str::as_bytes).collect();
    let mut text: Vec<char> = json_value(rng, 2).to_string().chars().collect();
    for _ in 0..rng.u8(..3) {
        let start = rng.usize(..=text.len());
        let end = text.len().min(start + rng.usize(..2));
        text.splice(
            start..end,
            String::from_utf8(joined(rng, &pieces, 2)).unwrap().chars(),
        );
    }
    text.into_iter().collect()
}

fn load_body(form: &str, text: &str) -> Result<Cassette, Error> {
    let request = r#"{"protocol":"a","action":"b","target":"c"}"#;
    Cassette::from_bytes(format!(
        r#"{{"format":1,"entries":[{{"request":{request},"response":{{"chunks":[{{"{form}":{text}}}]}}}}]}}"#
    ))
}

#[test]
fn a_file_loads_exactly_when_serde_json_accepts_its_body_and_means_the_same() {
    let (mut rng, mut valid) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let text = near_json(&mut rng);
        let loaded = load_body("json", &text);
        assert_eq!(
            loaded.is_ok(),
            serde_json::from_str::<IgnoredAny>(&text).is_ok(),
            "{text:?}: {loaded:?}"
        );
        if let (Ok(cassette), Ok(value)) = (loaded, serde_json::from_str::<Value>(&text)) {
            assert_eq!(json_of(cassette.entries()[0].response()), value, "{text:?}");
            valid += 1;
        }
    }
    assert!((5000..15_000).contains(&valid), "{valid} were valid");
}

#[test]
fn a_text_body_is_read_as_serde_json_reads_it_wherever_a_character_stands() {
    let characters = (0..=0x17f).filter_map(char::from_u32).map(String::from);
    for piece in characters.flat_map(|character| [format!("\\{character}"), character]) {
        for (place, filler) in (0..18).flat_map(|place| [(place, "a"), (place, "!"), (place, "¢")])
        {
            let text = format!(
                "\"{}{piece}00e9{}\"",
                filler.repeat(place),
                filler.repeat(17 - place)
            );
            let loaded = load_body("text", &text)
                .map(|cassette| cassette.entries()[0].response().body().to_vec());
            assert_eq!(
                loaded.ok(),
                serde_json::from_str::<String>(&text)
                    .ok()
                    .map(String::into_bytes),
                "{text:?}"
            );
        }
    }
}

#[test]
fn a_stored_request_means_what_was_sent_and_is_stored_the_same_again() {
    let mut rng = Rng::with_seed(2);
    let texts: Vec<String> = (0..2000).map(|_| near_json(&mut rng)).collect();
    let tape = recorded(texts.iter().map(|text| (post("/", text), plain(""))));
    let stored: Vec<_> = tape
        .cassette()
        .entries()
        .iter()
        .map(|entry| entry.request().unwrap().clone())
        .collect();
    for (text, request) in texts.iter().zip(&stored) {
        let meaning = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
        assert_eq!(
            meaning(request.body()),
            meaning(text.as_bytes()),
            "{text:?}"
        );
    }
    assert!(recorded(stored.into_iter().map(|request| (request, plain("")))).text() == tape.text());
}

fn without(value: &Value, name: &str) -> Value {
    match value {
        Value::Array(elements) => elements
            .iter()
            .map(|element| without(element, name))
            .collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| *key != name)
            .map(|(key, value)| (key, without(value, name)))
            .collect(),
        scalar => scalar.clone(),
    }
}

#[test]
fn drop_removes_what_a_walk_of_serde_jsons_tree_removes() {
    let mut rng = Rng::with_seed(3);
    let values: Vec<Value> = (0..1000).map(|_| json_value(&mut rng, 4)).collect();
    let tape = Tape::new().with(|b| b.drop(["$..['']"]));
    let run = tape
        .play(
            Mode::Record,
            values
                .iter()
                .map(|value| (get("/"), ok(format!("{value:#}")))),
        )
        .passed();
    values
        .iter()
        .enumerate()
        .for_each(|(index, value)| assert_eq!(json_of(run.answer(index)), without(value, "")));
    assert!(
        values
            .iter()
            .filter(|value| without(value, "") != **value)
            .count()
            > 100
    );
}
