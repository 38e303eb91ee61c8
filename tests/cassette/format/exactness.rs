//! Seeded random bodies and headers come back byte for byte.

use fastrand::Rng;
use replay_runtime::{Cassette, Request, Response};

use crate::support::messages::{EVENTS, FORM, JSON, typed, upload};
use crate::support::play::Call;
use crate::support::random::{joined, json_value, split};
use crate::support::tape::Tape;

const PIECES: [&[u8]; 24] = [
    b"{",
    b"}",
    b"[",
    b"]",
    b"\"a\"",
    b"\"",
    b":",
    b",",
    b" ",
    b"\n",
    b"\r\n",
    b"\r",
    b"\\",
    b"\\u00e9",
    b"1.0",
    b"-0",
    b"\0",
    b"\xff",
    b"\xc3",
    b"\xa9",
    b"\xef\xbb\xbf",
    b"data: ",
    b"=&%",
    b"--a",
];

/// Noise, JSON in a common layout, or JSON with one small oddity.
fn body(rng: &mut Rng) -> Vec<u8> {
    let value = json_value(rng, 3);
    let mut bytes = match rng.u8(..6) {
        0 | 1 => return joined(rng, &PIECES, 12),
        2 => value.to_string(),
        3 => format!("{value:#}"),
        4 => format!("{value:#}")
            .replace("  ", rng.choice(["\t", "    ", ""]).unwrap())
            .replace('\n', "\r\n"),
        _ => value
            .to_string()
            .replace(',', ", ")
            .replace("\":", "\": ")
            .replace('é', "\\u00E9")
            .replace("1.5", "15e-1"),
    }
    .into_bytes();
    if rng.bool() {
        let anywhere = rng.usize(..=bytes.len());
        let at = rng.choice([0, anywhere, bytes.len()]).unwrap();
        bytes.splice(at..at, joined(rng, &PIECES, 1));
    }
    bytes
}

fn assert_exact(calls: Vec<Call>, same: impl Fn(&Response, &Response) -> bool) {
    // Noise can pass for a compressed gRPC message.
    let tape = Tape::new().with(|b| b.allow_opaque(true));
    tape.record(calls.clone());
    let run = tape
        .replay(calls.iter().map(|(request, _)| request.clone()))
        .passed();
    for (index, (_, live)) in calls.iter().enumerate() {
        let replayed = run.answer(index);
        assert!(
            same(live, replayed),
            "call {index}: {:?} came back as {:?}",
            live.chunks(),
            replayed.chunks()
        );
    }
    assert!(
        Cassette::from_bytes(tape.text())
            .unwrap()
            .to_bytes()
            .unwrap()
            == tape.text().as_bytes()
    );
    assert!(
        serde_json::from_str::<serde::de::IgnoredAny>(&tape.text()).is_ok(),
        "the file is not JSON"
    );
}

#[test]
fn any_http_body_comes_back_exactly() {
    let mut rng = Rng::with_seed(1);
    let types = [
        JSON,
        JSON,
        FORM,
        EVENTS,
        "application/x-ndjson",
        "application/grpc",
        "multipart/mixed; boundary=a",
        "",
    ];
    let call = |index| {
        let content_type = rng.choice(types).unwrap();
        (
            upload(&format!("/{index}"), content_type, body(&mut rng)),
            typed(content_type, body(&mut rng)),
        )
    };
    assert_exact((0..2000).map(call).collect(), |live, replayed| {
        live.body() == replayed.body()
    });
}

#[test]
fn any_chunks_headers_and_trailers_come_back_exactly() {
    let mut rng = Rng::with_seed(2);
    let call = |_| {
        let text = |rng: &mut Rng| String::from_utf8_lossy(&joined(rng, &PIECES, 3)).into_owned();
        let whole = body(&mut rng);
        let mut response = split(&mut rng, &whole)
            .into_iter()
            .fold(Response::new(), Response::with_chunk);
        let mut names: Vec<_> = (0..rng.u8(..4))
            .map(|_| {
                if rng.bool() {
                    "x".into()
                } else {
                    text(&mut rng)
                }
            })
            .collect();
        names.sort();
        for name in names {
            response = response
                .with_header(&name, joined(&mut rng, &PIECES, 4))
                .with_trailer(name, body(&mut rng));
        }
        let request =
            Request::new(text(&mut rng), text(&mut rng), text(&mut rng)).with_body(body(&mut rng));
        (
            request.with_header(text(&mut rng), body(&mut rng)),
            response,
        )
    };
    assert_exact((0..1500).map(call).collect(), Response::eq);
}
