//! Learned shapes, race marks, and the mark of an accepted request.

use std::collections::HashSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use replay_runtime::{Client, Request, call, cassette};
use serde_json::{Value, json};
use uuid::Uuid;

use super::vary;
use crate::support::messages::{EVENTS, chunked, pieces, post};

fn letters() -> String {
    let length = fastrand::usize(6..10);
    (0..length).map(|_| fastrand::lowercase()).collect()
}

fn iso_time(time: Duration) -> String {
    let words = httpdate::fmt_http_date(UNIX_EPOCH + time);
    let months = "JanFebMarAprMayJunJulAugSepOctNovDec";
    let month = months.find(&words[8..11]).unwrap() / 3 + 1;
    let (year, day, time) = (&words[12..16], &words[5..7], &words[17..25]);
    format!("{year}-{month:02}-{day}T{time}Z")
}

/// Those that `tests/frozen/format3/rehearsed` lacks.
#[cassette("values/shapes")]
#[test]
#[ignore]
fn shapes() {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    let (hours, id) = (Duration::from_secs(2 * 3600), Uuid::new_v4());
    let born = Duration::from_secs(fastrand::u64(..1_000_000_000));
    let document = json!({
        "since": iso_time(vary("sign", now - hours, now + hours)),
        "born": iso_time(born)[..10],
        "hour": now.as_secs() / 3600,
        "micros": vary("unit", now.as_micros(), now.as_millis()) as u64,
        "nanos": now.as_nanos() as u64,
        "word": vary("word", letters(), "two words".into()),
        "text": format!("{} {} {}", letters(), letters(), letters()),
        "id": id.to_string(),
        "pin": fastrand::u32(10_000_000..100_000_000),
    });
    assert_eq!(call("save", &document, || document.clone()), document);
    let capitals = vary("id", id, Uuid::new_v4()).to_string().to_uppercase();
    assert_eq!(call("find", &capitals, || capitals.clone()), capitals);
}

/// The answer repeats a made-up value, in pieces.
#[cassette("values/streamed")]
#[test]
#[ignore]
fn streamed() {
    let id = Uuid::new_v4().to_string();
    let texts = [&format!("Order {}", &id[..9]), &id[9..], " is paid."];
    let events = texts.map(|text| format!("data: {}\n\n", json!({"delta": text})));
    let model = Client::new(move |_: &Request| Ok(pieces(&chunked(EVENTS, events.clone()))));
    for id in [id.clone(), vary("id", id, Uuid::new_v4().to_string())] {
        let answer = model.send(post("/chat", json!({"order": id}))).unwrap();
        let texts = answer.chunks().iter().map(|event| {
            let data: Value = serde_json::from_slice(&event["data: ".len()..]).unwrap();
            data["delta"].as_str().unwrap().to_owned()
        });
        assert_eq!(String::from_iter(texts), format!("Order {id} is paid."));
    }
}

#[cassette("values/racing")]
#[test]
#[ignore]
fn racing() {
    let save_all = || {
        for number in HashSet::<u8>::from_iter(0..6) {
            let saved = call("save", &format!("tag{number}"), || number);
            assert_eq!(saved, number);
        }
    };
    let publish = || call("publish", &(), || ());
    let steps: [&dyn Fn(); 2] = vary("early", [&save_all, &publish], [&publish, &save_all]);
    steps.iter().for_each(|step| step());
}

/// It was recorded with the older prompt, and then the newer one was accepted in a review.
#[cassette("values/accepted")]
#[test]
#[ignore]
fn accepted() {
    let prompt = vary("older", "Name a tea. Be brief.", "Name a tea.");
    assert_eq!(call("complete", prompt, || "Assam".to_owned()), "Assam");
}
