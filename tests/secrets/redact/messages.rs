//! Tables, and the messages of protocols that are spoken over a WebSocket.

use replay_runtime::Request;
use serde_json::json;

use crate::assert_settled;
use crate::support::messages::{get, ok, plain, text_of, typed};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::tokens::{assert_hidden, opaque};

fn message(text: impl Into<Vec<u8>>) -> Request {
    Request::new("websocket-wire", "text", "wss://api.test/socket").with_body(text.into())
}

#[test]
fn a_column_of_passwords_is_replaced_and_the_rest_of_its_table_is_as_it_was() {
    for (content_type, separator) in [
        ("text/csv", ","),
        ("text/csv", ";"),
        ("text/tab-separated-values", "\t"),
    ] {
        let table = |first: &str, second: &str| {
            format!(
                "\u{feff}name|password|note\r\nada|{first}|\"a|\"\"b\"\"\"\r\nbob|\"{second}\"|\r\n"
            )
            .replace('|', separator)
        };
        let tape = Tape::new();
        let replayed = tape.round_trip(
            get("/users"),
            typed(content_type, table("hunter2!", "say\"\"When9")),
        );
        assert_eq!(
            text_of(&replayed),
            table("REDACTED_password_1", "REDACTED_password_2")
        );
        assert_settled(&tape, content_type);
    }
}

#[test]
fn a_column_can_be_dropped() {
    let tape = Tape::new().with(|builder| builder.drop(["$[*].email"]));
    let replayed = tape.round_trip(
        get("/users"),
        typed("text/csv", "id,email\n1,ada@example.com\n"),
    );
    assert_eq!(text_of(&replayed), "id,email\n1,\n");
}

#[test]
fn a_socket_io_packet_is_json() {
    let packet = |json: &str| message(format!("42/chat,7{json}"));
    let (recorded, sent) = (
        packet(r#"["say",{"a":1,"ts":1}]"#),
        packet(r#"["say", {"ts":2, "a":1}]"#),
    );
    assert!(!Tape::new().matches(recorded.clone(), sent.clone()));
    let tape = Tape::new().with(|builder| builder.ignore(["$..ts"]));
    assert!(tape.matches(recorded.clone(), sent));
    assert!(!tape.matches(recorded, message(r#"42/other,7["say",{"a":1,"ts":1}]"#)));

    let poll = |token: &str| format!("2\u{1e}40{{\"token\":\"{token}\"}}\u{1e}42[\"a\"]");
    let replayed = Tape::new().round_trip(get("/socket.io"), plain(poll(&opaque(1))));
    assert_eq!(text_of(&replayed), poll("REDACTED_token_1"));
}

#[test]
fn a_stomp_frame_loses_its_passcode_and_keeps_a_true_length() {
    let connect =
        |passcode: &str| message(format!("CONNECT\nlogin:ada\npasscode:{passcode}\n\n\0"));
    let frame = |token: &str| {
        let body = json!({"access_token": token}).to_string();
        json!({"text_message": format!("MESSAGE\ncontent-length:{}\n\n{body}\0", body.len())})
    };
    let (passcode, token) = (opaque(2), opaque(3));
    let tape = recorded([(connect(&passcode), ok(frame(&token)))]);
    assert_hidden(tape.contents(), &passcode, "the passcode");
    assert!(tape.text().contains("login:ada"));
    let run = tape.replay([connect(&opaque(4))]);
    assert_eq!(run.texts(), [frame("REDACTED_access_token_1").to_string()]);
}
