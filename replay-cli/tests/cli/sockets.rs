//! The commands, on cassettes of Redis and of a WebSocket.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use replay_runtime::{Request, Response};
use rustix::process::Signal;

use crate::support::running::Running;
use crate::support::{Project, get, vendor_token};

/// The URL of a server that answers one `GET name` with `value`.
fn redis_with(value: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut lines = BufReader::new(&stream).lines().map(Result::unwrap);
        lines.find(|line| line == "name");
        write!(stream, "${}\r\n{value}\r\n", value.len()).unwrap();
    });
    url
}

fn send(server: &Running, command: &str) -> String {
    let mut stream = TcpStream::connect(server.url.strip_prefix("redis://").unwrap()).unwrap();
    write!(stream, "{command}\r\n").unwrap();
    stream.shutdown(Shutdown::Write).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

fn record(project: &Project, file: &str, value: &'static str) {
    let mut serve = project.command(&format!("serve {file} --upstream {}", redis_with(value)));
    let server = Running::start(serve.env("RECORD", "1"));
    assert!(send(&server, "GET name").contains(value));
    server.stop(Signal::TERM).exits(0).says("redis GET name");
}

#[test]
fn redis_is_served_without_its_upstream_and_a_miss_fails_the_run() {
    let project = Project::new();
    record(&project, "cache.json", "Ada");
    let server = Running::start(&mut project.command("serve cache.json"));
    assert_eq!(send(&server, "GET name"), "$3\r\nAda\r\n");
    assert!(send(&server, "GET age").starts_with("-ERR cassette miss"));
    server.stop(Signal::TERM).exits(1).says("redis GET age");
}

#[test]
fn redis_is_listed_shown_compared_and_checked() {
    let project = Project::new();
    record(&project, "old.json", "Ada");
    record(&project, "new.json", "Grace");
    project.run("list old.json").exits(0).says("GET name");
    project
        .run("show old.json")
        .exits(0)
        .says(r#""value": "Ada""#);
    project
        .run("diff old.json new.json")
        .says(r#"$.value: "Ada" → "Grace""#);
    project.run("check old.json").exits(0);
    project.edit("old.json", "Ada", &vendor_token());
    project.run("check old.json").exits(1);
}

#[test]
fn a_cassette_of_nothing_but_websockets_is_served_at_a_ws_url() {
    let project = Project::new();
    let handshake = (
        Request::new("http", "GET", "https://api.test/feed"),
        Response::new().with_status(101),
    );
    project.record("feed.json", [handshake.clone()]);
    project.record("both.json", [handshake, get("https://api.test/a", "1")]);
    for (file, scheme) in [("feed.json", "ws://"), ("both.json", "http://")] {
        let server = Running::start(&mut project.command(&format!("serve {file}")));
        assert!(server.url.starts_with(scheme), "{}", server.url);
    }
}
