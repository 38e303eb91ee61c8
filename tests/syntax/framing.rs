//! After a secret is replaced, the lengths and envelopes around it are true, or nothing is stored.

use replay_runtime::{ErrorKind, Mode, Response};
use serde_json::json;

use crate::support::bodies::{
    CONNECT_JSON, batch, envelope, http_part, joined_parts, messages, mixed,
};
use crate::support::codings::{decode, encode};
use crate::support::messages::{get, plain, text_of, typed};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};
use crate::support::tokens::{github, opaque, shaped};

const GZIP_FILE: &str = "application/gzip";

fn login() -> String {
    json!({"access_token": opaque(1)}).to_string()
}

/// The replayed answer, which must not hold the secret of [`login`].
#[track_caller]
fn redacted(response: Response) -> Response {
    let tape = Tape::new();
    let answer = tape.round_trip(get("/"), response);
    assert_omits(tape.contents(), &[&opaque(1)]);
    answer
}

#[track_caller]
fn refusal(response: Response, kind: ErrorKind) -> String {
    let tape = Tape::new();
    let report = tape.play(Mode::Record, [(get("/"), response)]).failed(kind);
    assert!(tape.is_blank());
    report
}

#[track_caller]
fn assert_is_redacted_login(json: &[u8]) {
    let login: serde_json::Value = serde_json::from_slice(json).unwrap();
    assert_mentions(&login["access_token"], &["REDACTED"]);
}

/// Lines that compress badly, so that the first KiB of the file holds only the first of them.
fn archive(first_line: &str) -> Vec<u8> {
    let lines = (0..200).map(|seed| shaped("line <digit:40>\n", seed));
    encode(
        "gzip",
        format!("{first_line}\n{}", lines.collect::<String>()),
    )
}

fn first_kib(file: &[u8]) -> Response {
    typed(GZIP_FILE, &file[..1024])
        .with_status(206)
        .with_header("content-range", format!("bytes 0-1023/{}", file.len()))
}

#[test]
fn a_length_inside_a_batch_follows_redaction() {
    let parts = [
        http_part("HTTP/1.1 200 OK", &login()),
        http_part("HTTP/1.1 200 OK", "{}"),
    ];
    let text = text_of(&redacted(typed(&mixed("B"), joined_parts("B", &parts))));
    let (_, rest) = text.split_once("Content-Length: ").unwrap();
    let (length, rest) = rest.split_once("\r\n\r\n").unwrap();
    let (json, rest) = rest.split_at(length.parse().unwrap());
    assert_is_redacted_login(json.as_bytes());
    assert_eq!(rest, format!("\r\n{}", joined_parts("B", &parts[1..])));
}

#[test]
fn a_batch_matches_with_a_secret_of_another_length() {
    let request = |password| {
        let json = json!({"password": password}).to_string();
        batch(["A", "B"], "POST /users", &json)
    };
    assert!(Tape::new().matches(request(opaque(1)), request(opaque(2).repeat(2))));
}

#[test]
fn only_the_checksum_of_an_edited_part_is_removed() {
    let parts = [
        http_part("HTTP/1.1 200 OK\r\nContent-MD5: stale", &login()),
        format!(
            "Content-Digest: stale\r\nContent-Type: application/json\r\n\r\n{}",
            login()
        ),
        http_part("HTTP/1.1 200 OK\r\nContent-MD5: intact", "{}"),
    ];
    let text = text_of(&redacted(typed(&mixed("B"), joined_parts("B", &parts))));
    assert_omits(&text, &["stale"]);
    assert_mentions(
        &text,
        &[
            "200 OK\r\nContent-Type",
            "--B\r\nContent-Type: application/json",
            &parts[2],
        ],
    );
}

#[test]
fn a_secret_in_a_chunked_message_of_a_batch_is_refused() {
    let head =
        "Content-Type: application/http\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked";
    let part = format!(
        "{head}\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n",
        login().len(),
        login()
    );
    let report = refusal(
        typed(&mixed("B"), joined_parts("B", &[part])),
        ErrorKind::Secret,
    );
    assert_omits(report, &[&opaque(1)]);
}

#[test]
fn the_length_of_a_connect_message_follows_redaction() {
    let stream = [
        envelope(0, login()),
        envelope(1, encode("gzip", login())),
        envelope(2, "{}"),
    ];
    let answer = redacted(typed(CONNECT_JSON, stream.concat()));
    let [(0, first), (1, second), (2, last)] = &messages(&answer.body())[..] else {
        panic!("the messages have changed");
    };
    assert_is_redacted_login(first);
    assert_is_redacted_login(&decode(Some("gzip"), second));
    assert_eq!(last, b"{}");
}

#[test]
fn a_token_in_a_compressed_protobuf_message_is_refused() {
    let token = github(1);
    let message = [&[0x0a, token.len() as u8], token.as_bytes()].concat();
    let stream = [envelope(1, encode("gzip", message)), envelope(2, "{}")].concat();
    let report = refusal(
        typed("application/connect+proto", stream),
        ErrorKind::Secret,
    );
    assert_omits(report, &[&token]);
}

#[test]
fn a_compressed_file_is_compressed_again_after_redaction() {
    for coding in ["gzip", "zstd"] {
        let answer = redacted(typed("application/octet-stream", encode(coding, login())));
        assert_is_redacted_login(&decode(Some(coding), &answer.body()));
    }
}

#[test]
fn the_start_of_a_compressed_file_is_stored_as_it_came() {
    let file = archive("notes");
    let declared = first_kib(&file).with_header("content-encoding", "gzip");
    for response in [first_kib(&file), declared] {
        assert_eq!(
            Tape::new().round_trip(get("/"), response).body(),
            file[..1024]
        );
    }
}

#[test]
fn a_token_in_the_start_of_a_compressed_file_is_refused() {
    let report = refusal(first_kib(&archive(&github(1))), ErrorKind::Secret);
    assert_omits(report, &[&github(1), "corrupt"]);
}

#[test]
fn a_later_range_of_a_coded_body_is_called_a_range() {
    let response = typed("text/plain", &archive("notes")[1024..2048])
        .with_header("content-encoding", "gzip")
        .with_header("content-range", "bytes 1024-2047/*");
    let report = refusal(response, ErrorKind::Uninspectable);
    assert_mentions(report, &["a range of gzip data", "allow_opaque"]);
}

#[test]
fn a_skippable_frame_hides_nothing_and_is_no_damage() {
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0hi";
    let body = |text: &str| [&skippable[..], &encode("zstd", text), skippable].concat();
    let coded = plain("")
        .with_header("content-encoding", "zstd")
        .with_chunk(body("notes"));
    assert_eq!(
        Tape::new().round_trip(get("/"), coded).body(),
        body("notes")
    );
    let answer = redacted(typed("application/zstd", body(&login())));
    assert_is_redacted_login(&decode(Some("zstd"), &answer.body()));
}
