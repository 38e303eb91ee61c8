//! Secrets planted at random places, in random encodings, across random chunk splits.

use fastrand::Rng;
use replay_runtime::{Request, Response, TransportError, TransportErrorKind};
use serde_json::json;

use crate::support::codings::{CODINGS, decode, encode};
use crate::support::messages::{
    EVENTS, FORM, JSON, chunked, get, header, multipart, ok, plain, post, upload,
};
use crate::support::play::Call;
use crate::support::random::split;
use crate::support::tokens::{Encoding, assert_hidden, awkward, github, opaque};
use crate::{assert_settled, record_without_leaking};

/// A call that shows the value to be a secret.
fn reveal(rng: &mut Rng, secret: &str) -> Call {
    let escaped = Encoding::Percent.text(secret);
    match rng.u8(..7) {
        0 => (
            get("/login").with_header("authorization", format!("Bearer {secret}")),
            plain("in"),
        ),
        1 => (
            get("/login").with_header("cookie", format!("a=b; sid={secret}")),
            plain("in"),
        ),
        2 => (get(&format!("/login?api_key={escaped}")), plain("in")),
        3 => (
            post("/login", json!({"user": {"password": secret}})),
            plain("in"),
        ),
        4 => (
            upload("/login", FORM, format!("client_secret={escaped}")),
            plain("in"),
        ),
        5 => (
            get("/login"),
            plain("in").with_header("set-cookie", format!("sid={secret}; Secure")),
        ),
        _ => (
            get("/login"),
            chunked(
                JSON,
                split(rng, json!({"access_token": secret}).to_string().as_bytes()),
            ),
        ),
    }
}

/// A call that holds the text where no name gives it away.
fn plant(rng: &mut Rng, text: &str) -> Call {
    let pieces = |rng: &mut Rng, content_type, body: &[u8]| chunked(content_type, split(rng, body));
    let response = match rng.u8(..17) {
        0 => return (get(&format!("/a/{text}/b")), plain("")),
        1 => return (get(&format!("/?q={text}")), plain("")),
        2 => return (get("/").with_header("x-note", text), plain("")),
        3 => return (post("/", format!(r#"{{"q":["{text}"]}}"#)), plain("")),
        4 => return (multipart("B", &[("q", text)]), plain("")),
        5 => {
            return (
                Request::new("sql", "QUERY", format!("SELECT '{text}'")),
                Response::new(),
            );
        }
        6 => plain("").with_header("location", format!("/next?q={text}")),
        7 => plain("").with_trailer("x-note", text),
        8 => Response::new().with_error(TransportError::new(
            TransportErrorKind::Other,
            format!("bad {text}"),
        )),
        9 => ok(format!(r#"{{"{text}":1}}"#)),
        10 => pieces(
            rng,
            JSON,
            format!(r#"{{"a":[{{"b":"see {text}."}}]}}"#).as_bytes(),
        ),
        11 => pieces(
            rng,
            JSON,
            json!({"inner": format!(r#"{{"b":"{text}"}}"#)})
                .to_string()
                .as_bytes(),
        ),
        12 => pieces(
            rng,
            EVENTS,
            format!("data: 1\n\ndata: {{\"b\":\"{text}\"}}\n\n").as_bytes(),
        ),
        13 => pieces(
            rng,
            "text/html",
            format!("<p>é\n<a href=\"{text}\">").as_bytes(),
        ),
        14 => pieces(
            rng,
            "application/octet-stream",
            &[b"\xff\x00", text.as_bytes(), b"\xfe"].concat(),
        ),
        15 => {
            let wide = rng.choice(Encoding::BINARY).unwrap().apply(text);
            pieces(rng, "application/octet-stream", &wide)
        }
        _ => {
            let coding = rng.choice(CODINGS).unwrap();
            pieces(
                rng,
                "text/plain",
                &encode(coding, format!("{text} ").repeat(9)),
            )
            .with_header("content-encoding", coding)
        }
    };
    (get("/"), response)
}

#[test]
fn no_file_or_report_holds_a_planted_secret_and_every_file_replays() {
    let mut written = 0;
    for seed in 0..600 {
        let (mut rng, context) = (Rng::with_seed(seed), format!("seed {seed}"));
        let secret = rng.choice([opaque, awkward, github]).unwrap()(seed);
        let encoding = if rng.bool() {
            Encoding::Plain
        } else {
            rng.choice(Encoding::TEXTUAL).unwrap()
        };
        let mut calls = [
            reveal(&mut rng, &secret),
            plant(&mut rng, &encoding.text(&secret)),
        ];
        rng.shuffle(&mut calls);
        let Some(tape) = record_without_leaking(calls.clone(), &secret, &context) else {
            continue;
        };
        written += 1;

        // A replaying client holds the placeholder of a value that the server issued, and its own copy of any other.
        let file = tape.text();
        let mut words = file.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let issued = words.find(|word| word.starts_with("REDACTED_") && word.ends_with("_1"));
        let requests = calls.map(|(request, _)| match &issued {
            Some(placeholder) => [encoding, Encoding::Percent, Encoding::Plain]
                .iter()
                .fold(request, |request, encoding| {
                    swap(request, &encoding.text(&secret), placeholder)
                }),
            None => request,
        });
        assert_settled(&tape, &context);
        let run = tape.replay(requests);
        assert!(
            run.verdict.is_ok(),
            "{context}: {:?}\n{}",
            run.verdict,
            tape.text()
        );
        for answer in run.answers.iter().flatten() {
            assert_hidden(
                decode(header(answer, "content-encoding"), &answer.body()),
                &secret,
                &context,
            );
        }
    }
    assert!(
        (200..550).contains(&written),
        "{written} cassettes were written"
    );
}

fn swap(request: Request, from: &str, to: &str) -> Request {
    let replace = |bytes: &[u8]| str::from_utf8(bytes).unwrap().replace(from, to);
    let headers = request
        .headers()
        .iter()
        .map(|(name, value)| (name, replace(value)))
        .collect();
    let (target, body) = (request.target().replace(from, to), replace(request.body()));
    request
        .with_target(target)
        .with_headers(headers)
        .with_body(body)
}
