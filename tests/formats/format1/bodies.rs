//! Entries of format 1, whose bodies were read less deeply, still replay.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use replay_runtime::Request;
use serde_json::json;

use crate::support::bodies::{CONNECT_JSON, XML, batch, envelope, mixed};
use crate::support::messages::{ORIGIN, upload};
use crate::support::tape::Tape;

/// A cassette of format 1 that holds these bodies, and answers each with its position.
fn stored(tape: Tape, origin: &str, content_type: &str, bodies: &[&[u8]]) -> Tape {
    let entry = |(position, body): (usize, &&[u8])| {
        let request = json!({
            "protocol": "http",
            "action": "POST",
            "target": format!("{origin}/"),
            "headers": {"content-type": content_type},
            "body": {"base64": STANDARD.encode(body)},
        });
        json!({"request": request, "response": {"chunks": [{"text": position.to_string()}]}})
    };
    let entries: Vec<_> = bodies.iter().enumerate().map(entry).collect();
    tape.holding(json!({"format": 1, "entries": entries}).to_string())
}

#[test]
fn an_upload_keeps_the_framing_that_was_not_known() {
    let framed = b"3\r\none\r\n0\r\n\r\n";
    let request = upload("/", "text/plain", framed)
        .with_header("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER");
    stored(Tape::new(), ORIGIN, "text/plain", &[framed])
        .replay([request])
        .passed();
}

#[test]
fn the_ignore_that_took_out_every_part_with_no_name_still_does() {
    let tape = Tape::new().with(|b| b.ignore(["$['']"]));
    let tape = stored(
        tape,
        ORIGIN,
        &mixed("cassette-boundary"),
        &[b"--cassette-boundary--\r\n"],
    );
    let request = batch(["A", "B"], "PUT /a", "{}").with_target(format!("{ORIGIN}/"));
    tape.replay([request]).passed();
}

#[test]
fn a_length_that_was_left_stale_still_matches() {
    let message = envelope(0, r#"{"u":"http://127.0.0.1:41234/"}"#);
    let stale = [&message[..5], br#"{"u":"http://loopback-1.invalid/"}"#].concat();
    let request = Request::new("http", "POST", "http://127.0.0.1:41234/")
        .with_header("content-type", CONNECT_JSON)
        .with_body(message);
    let tape = stored(
        Tape::new(),
        "http://loopback-1.invalid",
        CONNECT_JSON,
        &[&stale],
    );
    tape.replay([request]).passed();
}

#[test]
fn two_spellings_of_one_document_keep_their_own_answers() {
    let spellings = [&b"<a></a>"[..], b"<a/>"];
    let tape = stored(Tape::new(), ORIGIN, XML, &spellings);
    let reversed = spellings.iter().rev().map(|body| upload("/", XML, *body));
    assert_eq!(tape.replay(reversed).texts(), ["1", "0"]);
}

#[test]
fn a_new_ignore_reaches_into_an_old_entry() {
    let tape = Tape::new().with(|b| b.ignore(["$..Nonce"]));
    let tape = stored(tape, ORIGIN, XML, &[b"<a><Nonce>1</Nonce></a>"]);
    tape.replay([upload("/", XML, "<a><Nonce>2</Nonce></a>")])
        .passed();
}
