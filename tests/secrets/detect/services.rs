//! The forms in which real services hand out and take in secrets.

use replay_runtime::{Mode, Request, Response};
use serde_json::json;

use crate::support::codings::{decode, encode};
use crate::support::messages::{FORM, JSON, get, ok, plain, post, text_of, typed, upload};
use crate::support::play::{Call, recorded};
use crate::support::tape::Tape;
use crate::support::text::holds;
use crate::support::tokens::{Encoding, github, opaque, private_key, shaped};

/// The cases whose cassette is written with `secret` in it.
fn leaks<'a>(secret: &str, cases: impl IntoIterator<Item = (&'a str, Call)>) -> Vec<&'a str> {
    let is_leak = |call: &Call| {
        let tape = Tape::new();
        tape.play(Mode::Record, [call.clone()]).verdict.is_ok() && holds(tape.contents(), secret)
    };
    cases
        .into_iter()
        .filter(|(_, call)| is_leak(call))
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn a_named_secret_in_a_response_is_never_stored() {
    let s = opaque(1);
    let redirect = |to: String| Response::new().with_status(302).with_header("location", to);
    let responses = [
        ("a bare token", ok(json!({"token": s}))),
        ("a session", ok(json!({"sessionToken": s, "session_id": 1}))),
        ("a vault login", ok(json!({"auth": {"client_token": s}}))),
        ("a webhook", ok(json!({"id": "we_1", "secret": s}))),
        (
            "cloud credentials",
            ok(json!({"Credentials": {"SecretKey": s}})),
        ),
        ("a list of keys", ok(json!({"api_keys": [s]}))),
        (
            "JSON in a string",
            ok(json!({"SecretString": json!({"password": s}).to_string()})),
        ),
        (
            "JSON in a log line",
            ok(json!({"body": json!({"password": s}).to_string()})),
        ),
        ("JSON called text", plain(json!({"access_token": s}))),
        (
            "JSON with no type",
            Response::new()
                .with_status(200)
                .with_chunk(json!({"access_token": s}).to_string()),
        ),
        (
            "JSON after a byte order mark",
            ok(format!("\u{feff}{}", json!({"access_token": s}))),
        ),
        (
            "JSON after a guard",
            ok(format!(")]}}'\n{}", json!({"access_token": s}))),
        ),
        (
            "JSON that was cut short",
            ok(format!(r#"{{"access_token":"{s}","sco"#)),
        ),
        (
            "a form called HTML",
            typed("text/html", format!("oauth_token=a&oauth_token_secret={s}")),
        ),
        (
            "XML",
            typed(
                "text/xml",
                format!("<Credentials><SecretAccessKey>{s}</SecretAccessKey></Credentials>"),
            ),
        ),
        (
            "a database URL",
            ok(json!({"DATABASE_URL": format!("postgres://app:{s}@db.test/app")})),
        ),
        (
            "a link in JSON",
            ok(json!({"next": format!("https://api.test/feed?after=2&access_token={s}")})),
        ),
        (
            "a link header",
            plain("").with_header(
                "link",
                format!("<https://api.test/?api_key={s}>; rel=\"next\""),
            ),
        ),
        (
            "a signed URL",
            ok(
                json!({"url": format!("https://s3.test/a?X-Amz-Security-Token={s}&X-Amz-Expires=60")}),
            ),
        ),
        (
            "a redirect",
            redirect(format!("https://app.test/cb?access_token={s}")),
        ),
        (
            "a redirect with a fragment",
            redirect(format!("https://app.test/cb#access_token={s}&state=1")),
        ),
        (
            "a token header",
            plain("").with_header("x-subject-token", &s),
        ),
    ];
    assert_eq!(
        leaks(
            &s,
            responses.map(|(name, response)| (name, (get("/"), response)))
        ),
        [""; 0]
    );
}

#[test]
fn a_named_secret_in_a_request_is_never_stored() {
    let s = opaque(1);
    let requests = [
        ("a bare token", get(&format!("/?token={s}"))),
        ("a bare key", get(&format!("/?key={s}"))),
        (
            "a nested form field",
            upload("/", FORM, format!("user%5Bpassword%5D={s}")),
        ),
        (
            "a form with no type",
            get("/").with_body(format!("grant_type=password&password={s}")),
        ),
        (
            "JSON in a form field",
            upload("/", FORM, format!("data=%7B%22password%22%3A%22{s}%22%7D")),
        ),
        (
            "a URL in a parameter",
            get(&format!(
                "/?next=https%3A%2F%2Fapp.test%2F%3Faccess_token%3D{s}%26a%3D1"
            )),
        ),
        (
            "a code verifier",
            upload(
                "/",
                FORM,
                format!("grant_type=authorization_code&code_verifier={s}"),
            ),
        ),
        (
            "SOAP",
            upload(
                "/",
                "text/xml",
                format!("<wsse:Password Type=\"text\">{s}</wsse:Password>"),
            ),
        ),
        (
            "a token as the user name",
            Request::new("http", "GET", format!("https://{s}@api.test/")),
        ),
        (
            "a referrer",
            get("/").with_header("referer", format!("https://app.test/?access_token={s}")),
        ),
        (
            "a key under a vendor's prefix",
            get("/").with_header("x-rapidapi-key", &s),
        ),
        (
            "a function key",
            get("/").with_header("x-functions-key", &s),
        ),
    ];
    assert_eq!(
        leaks(
            &s,
            requests.map(|(name, request)| (name, (request, plain(""))))
        ),
        [""; 0]
    );
}

#[test]
fn a_compressed_request_is_redacted_and_replays() {
    let login = |password| {
        upload(
            "/",
            JSON,
            encode("gzip", json!({"password": password}).to_string()),
        )
        .with_header("content-encoding", "gzip")
    };
    let tape = recorded([(login(opaque(1)), plain("in"))]);
    let stored = tape.cassette().entries()[0].request().unwrap().clone();
    assert!(!holds(
        decode(
            stored.headers().get("content-encoding").map(|_| "gzip"),
            stored.body()
        ),
        opaque(1)
    ));
    assert_eq!(tape.replay([login(opaque(2))]).texts(), ["in"]);
}

#[test]
fn a_secret_in_a_base64_file_is_never_stored() {
    let wrapped = |text: String, width| {
        let encoded = Encoding::Base64(0).apply(&text);
        encoded
            .chunks(width)
            .map(|line| format!("{}\n", line.escape_ascii()))
            .collect::<String>()
    };
    let known = get("/").with_header("x-api-key", opaque(1));
    for (name, request, content) in [
        (
            "a known key across lines",
            known,
            wrapped(format!("{:>50}\n", opaque(1)), 60),
        ),
        (
            "a vendor's token",
            get("/"),
            Encoding::Base64(0).text(&github(1)),
        ),
        ("a private key", get("/"), wrapped(private_key("RSA "), 60)),
    ] {
        assert_eq!(
            leaks(
                content.lines().next().unwrap(),
                [(name, (request, ok(json!({"content": content}))))]
            ),
            [""; 0]
        );
    }
}

#[test]
fn a_vendors_key_under_a_common_name_records_and_replays() {
    let generate = |key: &str| get(&format!("/generate?key={key}"));
    let tape = recorded([(generate(&shaped("AIzaSy<url:33>", 1)), plain("hi"))]);
    assert_eq!(
        tape.replay([generate(&shaped("AIzaSy<url:33>", 2))])
            .texts(),
        ["hi"]
    );
}

#[test]
fn a_name_that_picks_the_resource_stays_in_the_key() {
    for name in [
        "key",
        "code",
        "page_token",
        "pageToken",
        "next_token",
        "continuation-token",
        "token_id",
        "secret_name",
    ] {
        let ([a, b], tape) = (["photos-2025-march", "photos-2026-april"], Tape::new());
        assert!(
            !tape.matches(get(&format!("/?{name}={a}")), get(&format!("/?{name}={b}"))),
            "{name}"
        );
        assert!(
            !tape.matches(post("/", json!({name: a})), post("/", json!({name: b}))),
            "{name}"
        );
    }
}

#[test]
fn a_coin_or_a_number_under_a_secret_sounding_name_stays_in_the_key() {
    let [first, second] = [1, 2].map(|seed| shaped("0x<hex:40>", seed));
    for (name, a, b) in [
        ("token", "ETH", "BTC"),
        ("token", &first, &second),
        ("session_key", "9158", "9159"),
    ] {
        assert!(
            !Tape::new().matches(get(&format!("/?{name}={a}")), get(&format!("/?{name}={b}"))),
            "{a}"
        );
        assert!(
            !Tape::new().matches(post("/", json!({name: a})), post("/", json!({name: b}))),
            "{a}"
        );
    }
}

#[test]
fn an_issued_number_replays_where_it_also_stands_by_chance() {
    let tape = recorded([
        (get("/reset"), ok(r#"{"passcode":"42"}"#)),
        (get("/users/42"), plain("Ada")),
    ]);
    assert_eq!(
        tape.replay([get("/reset"), get("/users/42")]).texts()[1],
        "Ada"
    );
}

#[test]
fn an_ordinary_word_used_as_a_secret_leaves_the_answer_alone() {
    let body = r#"{"error":"wrong password","db":"postgres","zone":"Europe/London","state":"deleted","at":1772000000}"#;
    for (request, cookie) in [
        (post("/", json!({"password": "password"})), "a=1"),
        (
            Request::new("http", "GET", "https://postgres:postgres@api.test/"),
            "a=1",
        ),
        (get("/"), "sid=deleted; Max-Age=0"),
        (get("/"), "tz=Europe/London"),
        (get("/"), "seen=1772000000"),
    ] {
        assert_eq!(
            text_of(&Tape::new().round_trip(request, ok(body).with_header("set-cookie", cookie))),
            body,
            "{cookie}"
        );
    }
}
