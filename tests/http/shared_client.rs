//! Where the calls of `http::client()` go when tests share it, or when its builder is changed.

use std::sync::{Barrier, OnceLock};
use std::thread;

use replay_runtime::http::{client, client_builder};
use replay_runtime::{ErrorKind, Mode};

use crate::https::{root_file, secure};
use crate::support::authority::Authority;
use crate::support::runtime::block_on;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;
use crate::support::upstream::Upstream;

#[test]
fn overlapping_tests_that_share_a_client_each_use_their_own_cassette() {
    let authority = Authority::new();
    let root = root_file(&authority);
    let apis = [Upstream::echo(), secure(&authority, "127.0.0.1")];
    let tapes = [Tape::new(), Tape::new(), Tape::new()];
    let shared = OnceLock::new();
    for mode in [Mode::Record, Mode::Replay] {
        let in_step = Barrier::new(tapes.len());
        let test = |number: usize, tape: &Tape| {
            let roots = [root.path().to_str().unwrap()];
            let broker = tape.builder(mode).extra_roots(roots).build().unwrap();
            let _entered = broker.enter();
            block_on(async {
                for api in apis.iter().cycle().take(6) {
                    in_step.wait();
                    let request = shared.get_or_init(client).post(api.url("/"));
                    let response = request.body(number.to_string()).send().await.unwrap();
                    response.error_for_status().unwrap().bytes().await.unwrap();
                }
            });
            broker.finish().unwrap();
        };
        thread::scope(|scope| {
            for (number, tape) in tapes.iter().enumerate() {
                scope.spawn(move || test(number, tape));
            }
        });
    }
    for (number, tape) in tapes.iter().enumerate() {
        let cassette = tape.cassette();
        let requests = cassette.entries().iter().map(|entry| entry.request());
        let bodies: Vec<_> = requests.map(|request| request.unwrap().body()).collect();
        assert_eq!(bodies, [number.to_string().as_bytes(); 6]);
    }
}

#[test]
fn a_shared_client_refuses_a_call_from_a_thread_of_no_test() {
    let api = Upstream::counter();
    let first = Tape::new().broker(Mode::Record);
    let second = Tape::new().broker(Mode::Record);
    let shared = {
        let _entered = first.enter();
        client()
    };
    let get = || block_on(async { shared.get(api.url("/")).send().await });
    {
        let _entered = second.enter();
        get().unwrap();
    }
    assert_mentions(format!("{:?}", get().unwrap_err()), &["no running test"]);
    assert_eq!(api.seen().len(), 1);
}

#[test]
fn a_client_without_its_proxy_reaches_nothing_and_fails_the_test() {
    let api = Upstream::counter();
    let tape = Tape::new();
    tape.broker(Mode::Record).finish().unwrap();
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let _entered = broker.enter();
        let direct = client_builder().no_proxy().build().unwrap();
        block_on(async { direct.get(api.url("/")).send().await.unwrap_err() });
        let error = broker.finish().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Settings);
        assert_mentions(error, &["no_proxy"]);
    }
    assert_eq!(api.connections(), 0);
}
