//! The explicit adapters work under `intercept`, and record each call once.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::thread;

use rstest::rstest;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY, round_trip};
use crate::support::upstream::Upstream;

/// Answers one connection with `pong`, after a line from the client if it `listens_first`.
pub fn pong_service(listens_first: bool) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        if listens_first {
            BufReader::new(&stream).read_line(&mut String::new())?;
        }
        stream.write_all(b"pong")
    });
    address
}

#[rstest]
fn an_adapters_call_is_recorded_once_beside_an_intercepted_one(
    #[values("client", "server", "middleware", "layer")] adapter: &str,
) {
    let package = Package::new();
    let upstream = Upstream::counter();
    let url = upstream.url("");
    let steps = format!("{adapter} {url}/a, get {url}/b");
    round_trip(&package, &upstream, &steps, " gave 1.\nget gave 2.");
    assert_eq!(package.recorded(), ["GET /a", "GET /b"]);
    for seen in upstream.seen() {
        assert_eq!(seen.header("x-cassette-live"), None);
    }
}

#[test]
fn a_cassette_of_the_explicit_client_replays_under_intercept_and_the_reverse() {
    let explicit = ("intercept = false", "client");
    let intercepted = ("intercept = true", "get");
    let mut cassettes = Vec::new();
    for (recorder, player) in [(explicit, intercepted), (intercepted, explicit)] {
        let package = Package::new();
        let upstream = Upstream::counter();
        for (mode, (settings, step)) in [(RECORD, recorder), (REPLAY, player)] {
            package.set(settings);
            let steps = format!("{step} {}", upstream.url("/a?b=c"));
            package.script(mode, &steps).passes().says("gave 1.");
        }
        cassettes.push(package.cassette());
    }
    assert_eq!(cassettes[0], cassettes[1]);
}

#[test]
fn a_long_replay_keeps_the_clients_connection() {
    let (package, upstream) = (Package::new(), Upstream::counter());
    let steps = format!("many {}", upstream.url(""));
    for (mode, answer) in [(RECORD, "new connections"), (REPLAY, "kept connections")] {
        package.script(mode, &steps).passes().says(answer);
    }
    assert_eq!(upstream.seen().len(), 100);
}

#[test]
fn in_a_long_replay_a_call_beside_a_set_up_is_still_the_tests() {
    let (package, upstream) = (Package::new(), Upstream::counter());
    let steps = format!("many-and-set-up {}", upstream.url(""));
    for mode in [RECORD, REPLAY] {
        package.script(mode, &steps).passes().says("101 and 102");
    }
    assert_eq!(package.recorded_in("last"), ["GET /last"]);
    assert_eq!(upstream.seen().len(), 102);
}

#[test]
fn the_http_calls_of_a_recorded_function_are_not_recorded_again() {
    let package = Package::new();
    let upstream = Upstream::counter();
    let url = upstream.url("");
    let steps = format!("function blocking {url}/a, get {url}/b");
    round_trip(&package, &upstream, &steps, "function gave 1.\nget gave 2.");
    assert_eq!(package.recorded(), ["function /", "GET /b"]);
}

#[test]
fn a_recorded_function_or_client_may_speak_any_protocol() {
    let package = Package::new();
    let [first, second, greeter] = [true, true, false].map(pong_service);
    let steps = format!("function ping {first}, responder {second}, function greeting {greeter}");
    for mode in [RECORD, REPLAY] {
        let log = package.script(mode, &steps).passes();
        assert_eq!(log.0.matches("gave pong.").count(), 3, "{}", log.0);
    }
}
