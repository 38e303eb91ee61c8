//! Recordings that need more than a change of format before they replay.

use serde_json::json;

use crate::support::Project;

fn vcr(url: &str) -> String {
    let item = json!({"request": {"method": "get", "uri": url}, "response": {"status": {"code": 200}, "body": {"string": "oolong"}}});
    json!({"http_interactions": [item, item]}).to_string()
}

#[test]
fn an_origin_that_is_a_placeholder_is_named() {
    let project = Project::new();
    for (url, target) in [
        ("<API_BASE>/teas?n=1", "http://api_base.invalid/teas?n=1"),
        ("<API_BASE>teas", "http://api_base.invalid/teas"),
        ("%3CAPI_BASE%3E/teas", "http://api_base.invalid/teas"),
        (
            "https://<API_BASE>:8443/teas",
            "http://api_base.invalid/teas",
        ),
        ("<%= api_base %>/teas", "http://api_base.invalid/teas"),
        ("{{API BASE}}/teas", "http://api_base.invalid/teas"),
        ("${API_BASE}", "http://api_base.invalid/"),
        ("API_BASE/teas", "http://api_base.invalid/teas"),
        (
            "https://<SHOP>.api.test/teas",
            "https://%3cshop%3e.api.test/teas",
        ),
        ("http://[::1]:81/teas", "http://[::1]:81/teas"),
    ] {
        let warnings = project.import(vcr(url)).exits(0).stderr;
        let cassette = project.cassette("out.json");
        assert_eq!(
            cassette.entries()[0]
                .request()
                .unwrap()
                .target()
                .to_lowercase(),
            target
        );
        let expected = usize::from(target.contains(".invalid"));
        assert_eq!(
            warnings.matches("origin_names = { api_base =").count(),
            expected,
            "{url}"
        );
    }
}

#[cfg(unix)]
#[test]
fn and_replays_at_the_address_that_has_the_name() {
    let project = Project::new();
    project.import(vcr("<API_BASE>/teas")).exits(0);
    project.write(
        "cassette.toml",
        "origin_names = { api_base = 'https://tea.test' }",
    );
    let server = crate::support::running::Running::start(
        &mut project.command("serve out.json --upstream https://tea.test"),
    );
    assert!(server.fetch("/teas").ends_with("oolong"));
}

#[cfg(unix)]
#[test]
fn the_messages_of_a_websocket_replay_in_their_turns() {
    use std::io::{BufRead, BufReader, Read, Write};

    let header = |name, value| json!({"name": name, "value": value});
    let message =
        |kind, opcode, data| json!({"type": kind, "time": 1.5, "opcode": opcode, "data": data});
    let socket = json!({
        "request": {"method": "GET", "url": "wss://api.test/feed?room=1", "headers": [
            header("Upgrade", "websocket"), header("Connection", "Upgrade"),
            header("Sec-WebSocket-Key", "x3JJHMbDL1EzLkh9GBhXDw=="), header("Sec-WebSocket-Version", "13"),
        ]},
        "response": {"status": 101, "content": {"size": 0, "mimeType": "x-unknown"}, "headers": [
            header("Upgrade", "websocket"), header("Connection", "Upgrade"),
            header("Sec-WebSocket-Accept", "HSmrc0sMlYUkAGmm5OPpG2HaGWk="),
            header("Sec-WebSocket-Extensions", "permessage-deflate"),
        ]},
        "_webSocketMessages": [
            message("receive", 1, "welcome"), message("send", 1, "hi"), message("receive", 9, ""),
            message("receive", 2, "AP8="), message("receive", 1, r#"{"password":"hunter2-hunter2"}"#),
        ],
    });
    let project = Project::new();
    project
        .import(crate::support::har(&[socket]))
        .exits(0)
        .says("3 calls")
        .never_says("skipped");
    assert!(!project.read("out.json").contains("hunter2"));

    let server = crate::support::running::Running::start(&mut project.command("serve out.json"));
    let address = server
        .url
        .split_once("://")
        .unwrap()
        .1
        .trim_end_matches('/');
    let mut stream = BufReader::new(std::net::TcpStream::connect(address).unwrap());
    let handshake = "GET /feed?room=1 HTTP/1.1\r\nhost: a\r\nupgrade: websocket\r\nconnection: upgrade\r\n\
        sec-websocket-version: 13\r\nsec-websocket-key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";
    stream.get_mut().write_all(handshake.as_bytes()).unwrap();
    let head = Vec::from_iter(
        stream
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty()),
    )
    .join("\n");
    assert!(
        head.contains("101") && head.contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="),
        "{head}"
    );
    assert!(
        !head.contains("HSmrc") && !head.contains("deflate"),
        "{head}"
    );
    let mut expect = |sent: &[u8], frame: &[u8]| {
        stream.get_mut().write_all(sent).unwrap();
        let mut received = vec![0; frame.len()];
        stream.read_exact(&mut received).unwrap();
        assert_eq!(received, frame);
    };
    expect(b"", b"\x81\x07welcome");
    expect(b"\x81\x82\0\0\0\0hi", b"\x82\x02\x00\xff\x81");
    server
        .stop(rustix::process::Signal::TERM)
        .exits(0)
        .never_says("unused");
}
