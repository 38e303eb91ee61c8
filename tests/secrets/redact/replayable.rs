//! Redaction never leaves a recording that passes but does not replay, or that answers another call.

use replay_runtime::{Client, ErrorKind, Mode, Request, call};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::messages::{get, ok, pieces, plain, post, upload};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::tokens::{assert_hidden, opaque};

#[test]
fn a_dummy_matches_only_where_the_recording_had_a_secret() {
    let places: [fn(&str) -> Request; 3] = [
        |s| get(&format!("/?key={s}")),
        |s| get(&format!("/?token={s}")),
        |s| post("/", json!({"token": s})),
    ];
    for place in places {
        assert!(Tape::new().matches(place(&opaque(1)), place("123")));
        assert!(!Tape::new().matches(place("456"), place("123")));
    }
}

#[test]
fn a_switch_under_a_secret_sounding_name_stays_in_the_key() {
    assert!(!Tape::new().matches(get("/?include_secret=1"), get("/?include_secret=0")));
    assert!(!Tape::new().matches(get("/?auth=basic"), get("/?auth=oauth")));
}

#[test]
fn an_argument_that_only_a_nested_call_names_as_a_secret_replays() {
    let (tape, key) = (Tape::new(), opaque(1));
    let service = || {
        Client::new(|_| Ok(pieces(&plain(""))))
            .send(get("/").with_header("x-api-key", &key))
            .is_ok()
    };
    assert!(tape.passing(Mode::Record, || call("ping", &[&key], service)));
    assert_hidden(tape.contents(), &key, "the file");
    assert!(tape.passing(Mode::Replay, || call("ping", &[&key], || false)));
}

#[test]
fn a_value_that_only_a_dropped_field_names_as_a_secret_replays() {
    let (tape, lookup) = (
        Tape::new().with(|builder| builder.drop(["$.api_key"])),
        get(&format!("/keys/{}", opaque(1))),
    );
    tape.record([
        (get("/"), ok(json!({"api_key": opaque(1)}))),
        (lookup.clone(), plain("found")),
    ]);
    assert_hidden(tape.contents(), &opaque(1), "the file");
    assert_eq!(tape.replay([get("/"), lookup]).texts()[1], "found");
}

#[test]
fn a_short_issued_token_replays_as_an_xml_element() {
    let logout = |token: &str| {
        upload(
            "/",
            "text/xml",
            format!("<logout><sid>{token}</sid></logout>"),
        )
    };
    let tape = recorded([
        (get("/"), ok(r#"{"access_token":"t-1"}"#)),
        (logout("t-1"), plain("bye")),
    ]);
    assert_eq!(
        tape.replay([get("/"), logout("REDACTED_access_token_1")])
            .texts()[1],
        "bye"
    );
}

#[test]
fn a_wildcard_stands_for_one_path_segment() {
    let tape = recorded([
        (get("/reset"), ok(r#"{"passcode":"42"}"#)),
        (get("/users/42"), plain("Ada")),
    ]);
    for path in ["/users/42/delete", "/users/REDACTED_passcode_1/delete"] {
        tape.replay([get("/reset"), get(path)])
            .failed(ErrorKind::Miss);
    }
}

#[test]
fn a_result_whose_type_refuses_a_placeholder_fails_while_recording() {
    #[derive(Serialize, Deserialize)]
    struct Account {
        secret: std::net::Ipv4Addr,
    }
    let (tape, account) = (Tape::new(), || {
        call("account", &(), || Account {
            secret: [10, 20, 30, 40].into(),
        })
    });
    let error = tape.within(Mode::Record, account).1.unwrap_err();
    assert_eq!((error.kind(), tape.is_blank()), (ErrorKind::Serde, true));
    assert_mentions(error, &["account", "`public`"]);

    let tape = tape.with(|builder| builder.public(["$.secret"]));
    assert_eq!(
        tape.passing(Mode::Record, account).secret,
        tape.passing(Mode::Replay, account).secret
    );
}
