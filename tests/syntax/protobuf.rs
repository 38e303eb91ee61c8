//! Protobuf with no schema: its fields go by number.

use replay_runtime::{ErrorKind, Mode, Request, Response};

use crate::support::messages::{chunked, typed, upload};
use crate::support::protobuf::{bytes, framed, message, number};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, holds};
use crate::support::tokens::{assert_hidden, github, opaque};

const GRPC: &str = "application/grpc";

fn call(fields: impl IntoIterator<Item = Vec<u8>>) -> Request {
    upload("/shop.Shop/Call", GRPC, framed(fields))
}

fn answer(fields: impl IntoIterator<Item = Vec<u8>>) -> Response {
    typed(GRPC, framed(fields))
}

#[test]
fn a_cassette_shows_the_fields_and_gives_the_same_bytes_back() {
    let fields = [
        bytes(1, "widget"),
        message(2, [number(1, 300), bytes(3, [0xff, 0])]),
        number(4, u64::MAX),
        number(4, 2),
        [&[0x29][..], &1.5_f64.to_le_bytes()].concat(),
    ];
    let json =
        r#"{"1": "widget", "2": {"1": 300, "3": "\\xff00"}, "4": [-1, 2], "5": {"double": 1.5}}"#;
    let plain = typed("application/x-protobuf", fields.concat());
    for (response, key) in [(answer(fields.clone()), "grpc"), (plain, "protobuf")] {
        let tape = Tape::new();
        assert_eq!(
            tape.round_trip(call(fields.clone()), response.clone())
                .body(),
            response.body()
        );
        let file: serde_json::Value = serde_json::from_str(&tape.text()).unwrap();
        let stored = &file["entries"][0]["response"]["chunks"][0][key];
        assert_eq!(*stored, json.parse::<serde_json::Value>().unwrap());
    }
}

#[test]
fn what_would_not_come_back_the_same_stays_bytes() {
    for broken in [&[0x08, 0x80, 0x00][..], &[0x0b, 0x0c], &[0x0a, 0x7f, 1]] {
        let (tape, response) = (Tape::new(), answer([broken.to_vec()]));
        assert_eq!(
            tape.round_trip(call([]), response.clone()).body(),
            response.body()
        );
        assert_mentions(tape.text(), &["base64"]);
    }
}

#[test]
fn a_field_that_was_edited_by_hand_gets_true_lengths_and_a_bad_one_is_named() {
    let tape = Tape::new();
    tape.record([(
        call([]),
        answer([message(1, [bytes(1, "short"), number(2, 1)])]),
    )]);
    let longer = "long".repeat(50);
    let run = tape.edited("short", &longer).replay([call([])]).passed();
    assert_eq!(
        run.answer(0).body(),
        framed([message(1, [bytes(1, longer), number(2, 1)])])
    );
    let error = tape
        .edited(r#""short""#, "true")
        .builder(Mode::Replay)
        .build()
        .unwrap_err();
    assert_mentions(error, &["a protobuf message is an object"]);
}

#[test]
fn a_login_takes_one_redact_line() {
    let (password, token) = (opaque(1), opaque(2));
    let login = |password: &str| call([bytes(1, "root"), bytes(2, password)]);
    let then = |token: &str| {
        call([message(
            3,
            [bytes(1, "key"), bytes(7, format!("as {token}"))],
        )])
    };
    let tape = Tape::new().with(|builder| builder.redact(["$.2"]));
    let calls = [
        (
            login(&password),
            answer([message(1, [number(1, 9)]), bytes(2, &token)]),
        ),
        (then(&token), answer([])),
    ];
    tape.play(Mode::Record, calls).passed();
    assert_hidden(tape.contents(), &password, "the password");
    assert_hidden(tape.contents(), &token, "the token");

    let placeholder = "REDACTED_2_1";
    let run = tape.replay([login("another"), then(placeholder)]).passed();
    assert_eq!(
        run.answer(0).body(),
        framed([message(1, [number(1, 9)]), bytes(2, placeholder)])
    );
}

#[test]
fn a_vendors_token_is_refused_with_the_selector_that_replaces_it() {
    let token = github(3);
    let items = |first: &str| {
        [
            message(2, [bytes(1, first), number(2, 1)]),
            message(2, [bytes(1, "plain"), number(2, 1)]),
        ]
    };
    let calls = [(call([]), answer(items(&token)))];
    let report = Tape::new()
        .play(Mode::Record, calls.clone())
        .failed(ErrorKind::Secret);
    assert_mentions(&report, &[r#"redact = ["$.2.1"]"#]);
    assert_eq!(
        report.matches("holds a GitHub token").count(),
        1,
        "{report}"
    );
    let tape = Tape::new().with(|builder| builder.redact(["$.2.1"]));
    tape.play(Mode::Record, calls).passed();
    assert_hidden(tape.contents(), &token, "a list");
}

#[test]
fn a_selector_reaches_a_field_however_often_it_is_repeated() {
    let items = |ids: &[u64]| {
        call(
            ids.iter()
                .map(|id| message(2, [bytes(1, "name"), number(3, *id)])),
        )
    };
    for selector in ["$.2.3", "$.2[*].3", "$..3"] {
        let tape = Tape::new().with(move |builder| builder.ignore([selector]));
        assert!(tape.matches(items(&[1]), items(&[2])), "{selector}");
        assert!(tape.matches(items(&[1, 2]), items(&[3, 4])), "{selector}");
        assert!(!tape.matches(items(&[1, 2]), items(&[1])), "{selector}");
    }
    let second = Tape::new().with(|builder| builder.ignore(["$.2[1].3"]));
    assert!(second.matches(items(&[1, 2]), items(&[1, 3])));
    assert!(!second.matches(items(&[1, 2]), items(&[3, 2])));
}

#[test]
fn the_order_of_fields_does_not_count_and_that_of_a_map_need_not() {
    let (one, other) = (bytes(1, "a"), number(2, 5));
    assert!(Tape::new().matches(call([one.clone(), other.clone()]), call([other, one])));
    let map =
        |keys: [&str; 2]| call(keys.map(|key| message(4, [bytes(1, key), bytes(2, "value")])));
    let (recorded, sent) = (map(["colour", "size"]), map(["size", "colour"]));
    assert!(!Tape::new().matches(recorded.clone(), sent.clone()));
    assert!(
        Tape::new()
            .with(|builder| builder.unordered(["$.4"]))
            .matches(recorded, sent)
    );
}

#[test]
fn a_volatile_field_rewrites_no_file_and_verify_names_another() {
    let calls = |revision, value: &str| {
        let fields = [message(1, [number(3, revision)]), bytes(2, value)];
        [(
            call([]),
            chunked(GRPC, [framed(fields.clone()), framed(fields)]),
        )]
    };
    let tape = Tape::new().with(|builder| builder.volatile(["$.1.3"]));
    tape.record(calls(1, "a"));
    assert!(!tape.record(calls(2, "a")).outcome().saved());
    let verified = tape.play(Mode::Verify, calls(3, "b")).outcome().to_string();
    assert!(
        holds(&verified, "$.2") && !holds(&verified, "$.1.3"),
        "{verified}"
    );
}

#[test]
fn a_dropped_field_is_gone_and_the_lengths_are_true() {
    let tape = Tape::new().with(|builder| builder.drop(["$.1.2"]));
    let live = answer([message(1, [number(1, 7), bytes(2, "12 Main Street")])]);
    assert_eq!(
        tape.round_trip(call([]), live).body(),
        framed([message(1, [number(1, 7)])])
    );
}

#[test]
fn a_miss_shows_the_changed_field_and_hides_a_token_in_it() {
    let send = |text: &str| upload("/", "application/x-protobuf", message(1, [bytes(3, text)]));
    let tape = Tape::new();
    tape.record([(send("none"), answer([]))]);
    let report = tape.replay([send(&github(1))]).failed(ErrorKind::Miss);
    assert_mentions(&report, &[r#"$.1.3: "none" → "REDACTED""#]);
    assert_hidden(report, &github(1), "a miss");
}

#[test]
fn a_word_that_may_be_the_password_itself_is_not_shown() {
    let broken = [bytes(1, "root"), bytes(2, "mydbpassword"), vec![0x0b]];
    let report = Tape::new()
        .play(Mode::Record, [(call(broken), answer([]))])
        .failed(ErrorKind::Secret);
    assert!(
        holds(&report, "`…password`") && !holds(&report, "mydb"),
        "{report}"
    );
}
