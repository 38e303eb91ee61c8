//! A text that a stream sends in pieces is also read as a whole.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{ErrorKind, Mode, Response};
use serde_json::{Value, json};

use crate::assert_settled;
use crate::support::messages::{EVENTS, JSON, chunked, get, post};
use crate::support::play::recorded;
use crate::support::protobuf::{bytes, framed};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, holds};
use crate::support::tokens::{github, opaque};

/// A way to send a text in pieces.
#[derive(Clone, Copy, Debug)]
enum Stream {
    Events,
    PlainEvents,
    Lines,
    List,
    Frames,
    Grpc,
}

const STREAMS: [Stream; 6] = [
    Stream::Events,
    Stream::PlainEvents,
    Stream::Lines,
    Stream::List,
    Stream::Frames,
    Stream::Grpc,
];

fn frame(payload: &[u8]) -> Vec<u8> {
    let headers = b"\x0b:event-type\x07\0\x05chunk";
    let lengths =
        [16 + headers.len() + payload.len(), headers.len()].map(|own| (own as u32).to_be_bytes());
    let mut frame = Vec::new();
    for part in [lengths.concat(), [headers, payload].concat()] {
        frame.extend(part);
        let mut checksum = flate2::Crc::new();
        checksum.update(&frame);
        frame.extend(checksum.sum().to_be_bytes());
    }
    frame
}

impl Stream {
    fn of(self, pieces: &[&str]) -> Response {
        let event = |piece: &&str| json!({"id": "chat-1", "delta": {"text": piece}}).to_string();
        let each = |write: &dyn Fn(&&str) -> Vec<u8>| Vec::from_iter(pieces.iter().map(write));
        match self {
            Self::Events => chunked(
                EVENTS,
                each(&|own| format!("data: {}\n\n", event(own)).into()),
            ),
            Self::PlainEvents => chunked(EVENTS, each(&|own| format!("data:{own}\n\n").into())),
            Self::Lines => chunked(
                "application/x-ndjson",
                each(&|own| (event(own) + "\n").into()),
            ),
            Self::List => chunked(
                JSON,
                [format!(
                    "[{}]",
                    Vec::from_iter(pieces.iter().map(event)).join(",\r\n")
                )],
            ),
            Self::Frames => {
                let wrap = |own: &&str| {
                    frame(
                        json!({"bytes": STANDARD.encode(event(own))})
                            .to_string()
                            .as_bytes(),
                    )
                };
                chunked("application/vnd.amazon.eventstream", each(&wrap))
            }
            Self::Grpc => chunked("application/grpc", each(&|own| framed([bytes(1, own)]))),
        }
    }
}

fn cut(text: &str, length: usize) -> Vec<&str> {
    text.as_bytes()
        .chunks(length)
        .map(|piece| str::from_utf8(piece).unwrap())
        .collect()
}

#[test]
fn a_known_secret_is_cut_out_of_its_events_and_the_others_keep_their_bytes() {
    let key = opaque(1);
    for stream in STREAMS {
        let pieces = [
            "Use ",
            &format!("k:{}", &key[..5]),
            &key[5..11],
            &format!("{}, then", &key[11..]),
            "go.",
        ];
        let request = || post("/chat", json!({"api_key": key}));
        let tape = recorded([(request(), stream.of(&pieces))]);
        let expected = stream.of(&["Use ", "k:REDACTED", "", ", then", "go."]);
        let run = tape.replay([request()]).passed();
        assert_eq!(run.answer(0).chunks(), expected.chunks(), "{stream:?}");
        assert_settled(&tape, &format!("{stream:?}"));
    }
}

#[test]
fn no_piece_of_a_secret_is_stored_however_it_is_cut() {
    let mut random = fastrand::Rng::with_seed(6);
    for seed in 0..24 {
        let (stream, secret) = (
            [Stream::Events, Stream::Lines, Stream::Grpc][seed % 3],
            opaque(seed as u64),
        );
        let text = format!("Sure! Set DB_PASSWORD={secret} and restart the server now.");
        let tape = recorded([(get("/chat"), stream.of(&cut(&text, random.usize(4..12))))]);
        let stored = tape.contents();
        let is_stored = |part: &[u8]| holds(&stored, part);
        assert!(
            !secret.as_bytes().windows(4).any(is_stored),
            "{stream:?}: {}",
            tape.text()
        );
    }
}

#[test]
fn a_password_in_the_arguments_of_interleaved_tool_calls_is_replaced() {
    let arguments = [
        r#"{"user":"ada","password":"tulip-Garden-77"}"#,
        r#"{"city":"Paris","days":[1,2,3,4,5,6,7,8,9]}"#,
    ];
    let pieces = arguments.map(|own| cut(own, 5));
    let event = |index: usize, piece: &str| {
        let call = json!({"index": index, "function": {"arguments": piece}});
        format!(
            "data: {}\n\n",
            json!({"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]})
        )
    };
    let events = pieces[0]
        .iter()
        .zip(&pieces[1])
        .flat_map(|(one, other)| [event(0, one), event(1, other)]);
    let replayed = Tape::new().round_trip(get("/chat"), chunked(EVENTS, events));
    let mut joined = [String::new(), String::new()];
    for chunk in replayed.chunks() {
        let event: Value = serde_json::from_slice(&chunk["data:".len()..]).unwrap();
        let call = &event["choices"][0]["delta"]["tool_calls"][0];
        joined[call["index"].as_u64().unwrap() as usize] +=
            call["function"]["arguments"].as_str().unwrap();
    }
    assert_eq!(
        joined,
        [
            r#"{"user":"ada","password":"REDACTED_password_1"}"#,
            arguments[1]
        ]
    );
}

#[test]
fn a_vendors_token_in_pieces_is_refused_and_check_finds_it_in_an_older_cassette() {
    let text = format!("Here it is: {} as you asked.", github(2));
    for stream in STREAMS {
        let run = Tape::new().play(Mode::Record, [(get("/chat"), stream.of(&cut(&text, 6)))]);
        assert_mentions(run.failed(ErrorKind::Secret), &["a GitHub token"]);
    }
    let chunks = Stream::Events.of(&cut(&text, 6));
    let chunks = Vec::from_iter(
        chunks
            .chunks()
            .iter()
            .map(|own| json!({"text": str::from_utf8(own).unwrap()})),
    );
    let entry = json!({
        "request": {"protocol": "http", "action": "GET", "target": "https://api.test/chat"},
        "response": {"status": 200, "headers": {"content-type": EVENTS}, "chunks": chunks},
    });
    let older = Tape::new().holding(json!({"format": 2, "entries": [entry]}).to_string());
    let findings = older.cassette().check(&Default::default());
    assert_eq!(findings[0].place(), "response $.delta.text");
}

#[test]
fn a_selector_reaches_into_the_joined_text() {
    let tape = Tape::new().with(|builder| builder.redact(["$.delta.text.iban"]));
    let live = Stream::Events.of(&[r#"{"ib"#, r#"an":"DE89 3704"#, r#" 0044"}"#]);
    let expected = Stream::Events.of(&[r#"{"ib"#, r#"an":"REDACTED_iban_1"#, r#""}"#]);
    assert_eq!(
        tape.round_trip(get("/chat"), live).chunks(),
        expected.chunks()
    );
}

#[test]
fn the_values_of_records_are_not_run_together() {
    let lines = [
        "login failed for password=hunter2x",
        "retrying in five seconds",
    ];
    let [first, second] = lines.map(|line| format!("{}\n", json!({"message": line})));
    let log = Response::new()
        .with_header("content-type", "application/x-ndjson")
        .with_chunk(first)
        .with_chunk(second);
    let replayed = Tape::new().round_trip(get("/log"), log.clone());
    assert_eq!(replayed.chunks()[1], log.chunks()[1]);
}

#[test]
fn verify_shows_a_changed_text_once_and_whole() {
    let tape = recorded([(get("/chat"), Stream::Events.of(&["It is ", "sun", "ny."]))]);
    let run = tape.play(
        Mode::Verify,
        [(get("/chat"), Stream::Events.of(&["It is ", "rai", "ning."]))],
    );
    let report = run.outcome().to_string();
    assert_mentions(
        &report,
        &["streamed $.delta.text", "It is sunny.", "It is raining."],
    );
    assert!(!report.contains("event 2"), "{report}");
}
