//! A finished broker leaves no thread, socket or file descriptor behind.
//!
//! The counts belong to the whole process, so this binary holds one test.

#![cfg(target_os = "linux")]

mod support;

use std::fs;
use std::path::Path;
use std::time::Duration;

use replay_runtime::Mode;
use replay_runtime::http::{Proxy, Server, blocking};
use support::reply::Reply;
use support::tape::Tape;
use support::upstream::Upstream;

/// Leaves out the one timer thread that futures-timer keeps for the whole process.
fn threads_and_descriptors() -> [usize; 2] {
    let is_timer =
        |path: &Path| fs::read(path.join("comm")).is_ok_and(|name| name == b"futures-timer\n");
    ["/proc/self/task", "/proc/self/fd"].map(|folder| {
        let paths = fs::read_dir(folder).unwrap().flatten().map(|it| it.path());
        paths.filter(|path| !is_timer(path)).count()
    })
}

/// Uses every listener, and leaves an idle connection and an open stream for the broker to clear
/// up.
fn run(api: &Upstream, tape: &Tape, mode: Mode, finishes: bool) -> impl Sized + use<> {
    let broker = tape.broker(mode);
    let _entered = broker.enter();
    let (server, proxy, http) = (
        Server::start(&api.url("")).unwrap(),
        Proxy::start().unwrap(),
        blocking::client(),
    );
    let direct = || {
        reqwest::blocking::Client::builder()
            .tls_certs_only([])
            .no_proxy()
    };
    let through_proxy = direct()
        .proxy(reqwest::Proxy::all(proxy.url()).unwrap())
        .build()
        .unwrap();
    let server_client = direct().build().unwrap();
    for request in [
        server_client.get(server.url()),
        through_proxy.get(api.url("/")),
        http.get(api.url("/")),
    ] {
        assert_eq!(request.send().unwrap().text().unwrap(), "ok");
    }
    let open_stream = http.get(api.url("/endless")).send().unwrap();
    assert_eq!(open_stream.status(), 200);
    if finishes {
        broker.finish().unwrap();
    }
    // Finishing must be enough, even while these handles live on.
    finishes.then(|| (broker.clone(), server, proxy))
}

#[test]
fn many_brokers_with_listeners_leave_nothing_behind() {
    let api = Upstream::start(|seen| match &*seen.target {
        "/endless" => Reply::stream("text/event-stream").chunk_forever("data: tick\n\n"),
        _ => Reply::text("ok"),
    });
    let (before, mut handles) = (threads_and_descriptors(), Vec::new());
    for _ in 0..15 {
        let tape = Tape::new();
        for (mode, finishes) in [
            (Mode::Record, true),
            (Mode::Replay, true),
            (Mode::Record, false),
        ] {
            handles.push(run(&api, &tape, mode, finishes));
        }
    }

    // The upstream closes its ends, and the kernel reaps threads, a moment after the brokers let
    // go.
    for _ in 0..3000 {
        if threads_and_descriptors() == before {
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    assert_eq!(threads_and_descriptors(), before);
}
