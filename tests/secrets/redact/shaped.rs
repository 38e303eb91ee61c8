//! A placeholder keeps the shape that a client parses, and can be sent back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::{Mode, call};
use serde_json::{Value, json};

use crate::support::messages::{get, json_of, ok, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_omits;
use crate::support::tokens::shaped;

const UUID: &str = "<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>";

/// What replay gives for a secret that a service issued, which the client then sends back.
#[track_caller]
fn replayed(name: &str, secret: Value) -> Value {
    let flow = || {
        let issued: Value = call("issue", &(), || json!({name: secret}));
        call("use", &issued, || true);
        issued[name].clone()
    };
    let tape = Tape::new();
    tape.passing(Mode::Record, flow);
    assert_eq!(tape.cassette().check(&Default::default()), []);
    let placeholder = tape.passing(Mode::Replay, flow);
    assert_ne!(placeholder, secret);
    placeholder
}

fn is_uuid(text: &str) -> bool {
    let is_hex = |group: &str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && text.split('-').all(is_hex)
}

#[test]
fn a_uuid_stays_a_uuid() {
    let placeholder = replayed("api_token", json!(shaped(UUID, 1)));
    assert!(is_uuid(placeholder.as_str().unwrap()), "{placeholder}");
}

#[test]
fn a_number_stays_a_number_that_fits_its_type() {
    for name in ["api_token", "password"] {
        let number = replayed(name, json!(48_151_623));
        assert!(i32::try_from(number.as_i64().unwrap()).is_ok(), "{number}");
        let digits = replayed(name, json!("48151623"));
        assert!(digits.as_str().unwrap().parse::<i32>().is_ok(), "{digits}");
    }
    let tape = Tape::new().with(|b| b.redact(["$.pin"]));
    let answer = tape.round_trip(get("/"), ok(json!({"pin": -12345})));
    assert_eq!(json_of(&answer)["pin"], 0);
}

#[test]
fn bytes_in_hex_keep_their_length() {
    for (name, prefix) in [("session_token", "\\x"), ("signing_key", "")] {
        let placeholder = replayed(name, json!(shaped(&format!("{prefix}<hex:64>"), 1)));
        let digits = placeholder.as_str().unwrap().strip_prefix(prefix).unwrap();
        assert_eq!(digits.len(), 64, "{placeholder}");
        assert!(digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
    }
}

#[test]
fn bytes_in_base64_keep_their_length() {
    let length = |text: &Value| STANDARD.decode(text.as_str().unwrap()).unwrap().len();
    let padded = replayed("api_key", json!(shaped("<base64:42>A=", 1)));
    assert_eq!(length(&padded), 32);
    let wrapped = replayed("password", json!({"base64": shaped("<alnum:32>", 2)}));
    assert_eq!(length(&wrapped["base64"]), 24);
}

#[test]
fn an_account_key_in_a_connection_string_still_decodes() {
    let key = shaped("<base64:85>A==", 1);
    let text = format!("AccountName=shop;AccountKey={key};EndpointSuffix=core.windows.net");
    let placeholder = replayed("connection", json!(text));
    let mut settings = placeholder.as_str().unwrap().split(';');
    let replaced = settings.find_map(|own| own.strip_prefix("AccountKey="));
    assert_eq!(STANDARD.decode(replaced.unwrap()).unwrap().len(), 64);
}

#[test]
fn a_secret_that_the_client_brought_keeps_its_shape_when_it_comes_back() {
    let uuid = shaped(UUID, 1);
    let bytes = shaped("\\x<hex:48>", 2);
    let row = json!({"api_token": uuid, "secret": bytes, "password": 48_151_623});
    let tape = recorded([(post("/", &row), ok(&row))]);
    assert_omits(tape.contents(), &[&uuid, &bytes[2..], "48151623"]);
    let echo = json_of(tape.replay([post("/", &row)]).passed().answer(0));
    assert!(is_uuid(echo["api_token"].as_str().unwrap()), "{echo}");
    assert_eq!(echo["secret"].as_str().unwrap().len(), bytes.len());
    assert_eq!(echo["password"], 0);
}
