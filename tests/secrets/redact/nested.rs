//! A field inside any nesting of formats: a secret there is replaced, and nothing else changes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use serde_json::json;

use crate::assert_settled;
use crate::support::messages::{EVENTS, FORM, JSON, chunked, get, plain, upload};
use crate::support::play::recorded;
use crate::support::random::split;
use crate::support::tape::Tape;
use crate::support::tokens::{awkward, opaque};

const SEEDS: u64 = 300;

/// A body and its media type.
struct Document {
    media: String,
    bytes: Vec<u8>,
}

impl Document {
    fn new(media: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            media: media.to_owned(),
            bytes: bytes.into(),
        }
    }

    /// One field in up to three other documents. The seed alone chooses the formats.
    fn nested(seed: u64, name: &str, value: &str) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut text = field(&mut rng, name, value);
        for _ in 0..rng.u8(..3) {
            text = in_text(&mut rng, &text);
        }
        let mut document = as_body(&mut rng, &text);
        for level in 0..rng.u8(..3) {
            document = in_parts(&mut rng, &document, &format!("boundary{level}"));
        }
        document
    }
}

fn percent(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'_' => "_".to_owned(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}

fn entities(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// A text with one named value.
fn field(rng: &mut Rng, name: &str, value: &str) -> String {
    match rng.u8(..5) {
        0 => format!(r#"{{"z": 1.0, "{name}": "{value}"}}"#),
        1 => format!("<a><{name}>{value}</{name}></a>"),
        2 => format!(r#"<a z="1" {name}="{value}"/>"#),
        3 => format!(r#"<!doctype html><input name="{name}" value="{value}">"#),
        _ => format!("https://app.test/a?z=1&{name}={}", percent(value)),
    }
}

/// A text that holds another in one of its values.
fn in_text(rng: &mut Rng, inner: &str) -> String {
    match rng.u8(..6) {
        0 => json!({"inner": inner}).to_string(),
        1 => json!([STANDARD.encode(inner)]).to_string(),
        2 => format!("<a><inner>{}</inner></a>", entities(inner)),
        3 => format!(r#"<a inner="{}"/>"#, entities(inner)),
        4 => format!(r#"<!doctype html><p data-inner="{}">"#, entities(inner)),
        _ => format!("https://app.test/a?inner={}", percent(inner)),
    }
}

fn as_body(rng: &mut Rng, text: &str) -> Document {
    let json = json!({"body": text}).to_string();
    let envelope = [
        &[0][..],
        &(json.len() as u32).to_be_bytes(),
        json.as_bytes(),
    ]
    .concat();
    match rng.u8(..6) {
        0 => Document::new(JSON, json),
        1 => Document::new(FORM, format!("z=1&body={}", percent(text))),
        2 => Document::new("text/xml", format!("<body>{}</body>", entities(text))),
        3 => Document::new(EVENTS, format!("data: 1\n\nevent: a\ndata: {json}\n\n")),
        4 => Document::new("application/connect+json", envelope),
        _ => Document::new("application/grpc+json", envelope),
    }
}

/// A multipart body that holds a document as a part, or as the body of a batched call.
fn in_parts(rng: &mut Rng, inner: &Document, boundary: &str) -> Document {
    let length = inner.bytes.len();
    let media = &inner.media;
    let head = if rng.bool() {
        format!("Content-Disposition: form-data; name=\"part\"\r\nContent-Type: {media}")
    } else {
        format!(
            "Content-Type: application/http\r\n\r\nPOST /a HTTP/1.1\r\n\
             Content-Type: {media}\r\nContent-Length: {length}"
        )
    };
    let opening = format!("--{boundary}\r\n{head}\r\n\r\n");
    let closing = format!("\r\n--{boundary}--\r\n");
    Document::new(
        &format!("multipart/mixed; boundary={boundary}"),
        [opening.as_bytes(), &inner.bytes, closing.as_bytes()].concat(),
    )
}

/// What replay gives for a document that was received in random chunks.
fn round_trip(seed: u64, document: &Document) -> (Tape, String) {
    let chunks = split(&mut Rng::with_seed(seed), &document.bytes);
    let tape = Tape::new();
    let answer = tape.round_trip(get("/"), chunked(&document.media, chunks));
    (tape, answer.body().escape_ascii().to_string())
}

#[test]
fn a_received_secret_is_replaced_and_every_escape_and_length_around_it_is_redone() {
    for seed in 0..SEEDS {
        let secret = [opaque, awkward][seed as usize % 2](seed);
        let (tape, body) = round_trip(seed, &Document::nested(seed, "password", &secret));
        let expected = Document::nested(seed, "password", "REDACTED_password_1");
        assert_eq!(
            body,
            expected.bytes.escape_ascii().to_string(),
            "seed {seed}"
        );
        assert_settled(&tape, &format!("seed {seed}"));
    }
}

#[test]
fn a_sent_secret_leaves_no_trace_and_another_matches_it() {
    for seed in 0..SEEDS {
        let request = |secret: &str| {
            let document = Document::nested(seed, "password", secret);
            upload("/", &document.media, document.bytes)
        };
        let [first, second] = [opaque(seed), awkward(seed)].map(|secret| request(&secret));
        let tape = recorded([(first, plain(""))]);
        let other = recorded([(second.clone(), plain(""))]);
        assert_eq!(tape.text(), other.text(), "seed {seed}");
        let verdict = tape.replay([second]).verdict;
        assert!(verdict.is_ok(), "seed {seed}: {verdict:?}");
    }
}

#[test]
fn a_document_with_no_secret_comes_back_byte_for_byte() {
    for seed in 0..SEEDS {
        let document = Document::nested(seed, "checksum", &awkward(seed));
        let (_, body) = round_trip(seed, &document);
        assert_eq!(
            body,
            document.bytes.escape_ascii().to_string(),
            "seed {seed}"
        );
    }
}
