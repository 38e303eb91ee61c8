use replay_runtime::{Request, Response, TransportError, TransportErrorKind};
use serde_json::json;

use crate::support::{Project, get, gzip};

#[test]
fn every_kind_of_exchange_imports_back_to_the_same_file() {
    let project = Project::new();
    let post = |path: &str, body: &[u8]| {
        Request::new("http", "POST", format!("https://api.test/{path}")).with_body(body.to_vec())
    };
    let ok = || Response::new().with_status(200);
    let failure = |kind| TransportError::new(kind, "it broke");
    let events = ok()
        .with_header("content-type", "text/event-stream")
        .with_chunk("data: 1\n\n")
        .with_chunk("data: 2\n\n");
    let stored = ok().with_header("content-encoding", "gzip");
    let calls = [
        get(
            "https://api.test/a?b=%20&b=2",
            "{\"z\": 1,  \"a\":\"\u{9b}\\u00e9\"}\n",
        ),
        get(
            "http://127.0.0.1:41001/login",
            r#"{"access_token":"t0ken-0f-the-server"}"#,
        ),
        (
            post("binary", b"\x00\xff"),
            ok().with_header("x-raw", b"caf\xe9")
                .with_chunk(&b"\xc3\x28"[..]),
        ),
        (
            post("stream", b"").with_header("authorization", "Bearer abcdefgh12345"),
            events.clone(),
        ),
        (
            post("dropped", b""),
            events.with_error(failure(TransportErrorKind::Incomplete)),
        ),
        (
            post("late", b"x"),
            Response::new().with_error(failure(TransportErrorKind::TimedOut)),
        ),
        (
            post("trailers", b""),
            ok().with_chunk("x").with_trailer("grpc-status", "0"),
        ),
        (
            post("cookies", b""),
            ok().with_header("set-cookie", "a=12345678x")
                .with_header("set-cookie", "b=2; Path=/"),
        ),
        (
            post("stored", b""),
            stored.clone().with_chunk(gzip(b"exact")),
        ),
        (
            Request::new("http", "HEAD", "https://api.test/big"),
            stored.with_header("content-length", "73400"),
        ),
    ];
    project.record("a.json", calls);
    project
        .import(project.run("export a.json --har").exits(0).stdout)
        .exits(0);
    assert_eq!(project.read("out.json"), project.read("a.json"));
}

#[test]
fn the_har_has_each_field_that_the_specification_requires() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/?q=a+b", "[]")]);
    let har = project.run("export a.json --har").exits(0).json();
    let entry = &har["log"]["entries"][0];
    let message = "httpVersion cookies headers headersSize bodySize";
    for (object, fields) in [
        (&har["log"], "version creator"),
        (entry, "startedDateTime time cache timings"),
        (
            &entry["request"],
            &format!("method url queryString {message}"),
        ),
        (
            &entry["response"],
            &format!("status statusText content redirectURL {message}"),
        ),
        (&entry["response"]["content"], "size mimeType"),
    ] {
        fields
            .split(' ')
            .for_each(|field| assert!(object.get(field).is_some(), "no {field} in {object}"));
    }
    assert_eq!(
        entry["request"]["queryString"],
        json!([{"name": "q", "value": "a b"}])
    );
}

#[test]
fn calls_that_har_cannot_hold_are_counted() {
    let project = Project::new();
    let redis = || (Request::new("redis", "GET", "key"), Response::new());
    project.record("mixed.json", [get("https://api.test/", "1"), redis()]);
    project.record("redis.json", [redis()]);
    project
        .run("export mixed.json --har")
        .exits(0)
        .says("skipped 1 call");
    project
        .run("export redis.json --har")
        .exits(1)
        .says("nothing to export");
}

#[test]
fn an_output_file_is_replaced_only_when_asked() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/", "1")]);
    project.write("a.har", "mine");
    project
        .run("export a.json --har -o a.har")
        .exits(2)
        .says("--force");
    assert_eq!(project.read("a.har"), "mine");
    project
        .run("export a.json --har --output a.har --force")
        .exits(0);
    assert_eq!(
        project.read("a.har"),
        project.run("export a.json --har").stdout
    );
}
