//! A service on a Unix socket is recorded or blocked, as one on TCP is.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::child::Expect;
use crate::fake_postgres::Fake;
use crate::package::{Package, RECORD, REPLAY};

/// Answers like Docker's daemon, and gives the first line of each request.
fn daemon(path: &Path) -> Receiver<String> {
    let listener = UnixListener::bind(path).unwrap();
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            if let Some(first) = head.first() {
                sender.send(first.clone()).unwrap();
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\ngone");
            }
        }
    });
    requests
}

pub fn http_is_recorded_and_replay_reaches_nobody(prefix: &str) {
    let package = Package::new();
    let path = package.0.path().join("docker.sock");
    let requests = daemon(&path);
    let steps = format!("{prefix}unix docker.sock");
    package.script(RECORD, &steps).passes().says("gave gone.");
    assert_eq!(
        requests.try_recv().unwrap(),
        "DELETE /containers/web HTTP/1.1"
    );
    assert!(
        package
            .cassette()
            .contains("http://docker.sock/containers/web")
    );

    package.script(REPLAY, &steps).passes().says("gave gone.");
    std::fs::remove_file(path).unwrap();
    package.script(REPLAY, &steps).passes().says("gave gone.");
    assert!(requests.try_recv().is_err());
}

pub fn a_call_that_was_not_recorded_is_not_made() {
    let package = Package::new();
    let requests = daemon(&package.0.path().join("docker.sock"));
    package
        .script(REPLAY, "unix docker.sock")
        .fails()
        .says("DELETE");
    assert!(requests.try_recv().is_err());

    package.set("intercept = true\npass_through = ['docker.sock']");
    package.script(REPLAY, "unix docker.sock").passes();
    assert!(requests.try_recv().is_ok());
}

pub fn postgres_is_recorded() {
    let package = Package::new();
    let fake = Fake::with_tls(None);
    fake.also_at(&package.0.path().join(".s.PGSQL.5432"));
    for mode in [RECORD, REPLAY] {
        let mut run = package.script(mode, "unix-postgres .s.PGSQL.5432");
        run.passes().says("gave a session.");
    }
    assert_eq!(fake.seen(), ["plain app:open-sesame/shop"]);
}

pub fn a_datagram_is_blocked() {
    let package = Package::new();
    let service = UnixDatagram::bind(package.0.path().join("statsd.sock")).unwrap();
    let log = package.script(RECORD, "unix-datagram statsd.sock").fails();
    log.says("blocked: statsd.sock\n");
    service.set_nonblocking(true).unwrap();
    assert!(service.recv(&mut [0; 16]).is_err());
}

pub fn the_tests_own_socket_and_a_missing_one_are_left_alone() {
    let log = Package::new()
        .script(REPLAY, "own-unix, unix absent.sock")
        .passes();
    log.says("own-unix gave mine.").says("No such file");
}
