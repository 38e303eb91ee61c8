//! Which broker gets a call, when the adapter is not given one.

use std::sync::Barrier;
use std::thread;

use replay_runtime::Mode;
use replay_runtime::http::{Layer, Middleware, Proxy, Server};

use crate::adapters::{Adapter, plain, through_layer, through_middleware};
use crate::answer::Fetch;
use crate::rig::{Http, Rig};
use crate::support::reply::Reply;
use crate::support::runtime::block_on;
use crate::support::tape::Tape;
use crate::support::upstream::Upstream;

through!(every_adapter:
    calls_from_tasks_and_threads_reach_their_own_cassette,
    a_call_after_the_end_is_refused_and_never_live,
);
through!([middleware, layer]:
    a_shared_client_uses_the_cassette_of_the_test_that_calls,
    with_no_broker_a_call_is_refused_unless_live_is_allowed,
);

/// A client for the current broker, and the base URL to give it.
fn ambient(adapter: Adapter, api: &Upstream) -> (Http, String) {
    let client = match adapter {
        Adapter::Middleware => through_middleware(Middleware::new()),
        Adapter::Layer => through_layer(Layer::new()),
        Adapter::Client => replay_runtime::http::client().into(),
        Adapter::Proxy => plain()
            .proxy(reqwest::Proxy::all(Proxy::start().unwrap().url()).unwrap())
            .build()
            .unwrap()
            .into(),
        Adapter::Server => {
            let server = Server::start(&api.url("")).unwrap();
            return (
                plain().no_proxy().build().unwrap().into(),
                server.url().to_owned(),
            );
        }
    };
    (client, api.url(""))
}

/// Makes the same call from a task, a blocking task and a thread. Only an unbound header says who
/// is asking.
fn call_from_everywhere(adapter: Adapter, api: &Upstream, test: usize) {
    let (http, base) = ambient(adapter, api);
    let call = move || {
        let request = http
            .get(format!("{base}/who"))
            .header("x-test", test)
            .header("connection", "close");
        async move { assert_eq!(request.text().await, test.to_string()) }
    };
    let mut flavour = match test % 2 {
        0 => tokio::runtime::Builder::new_current_thread(),
        _ => tokio::runtime::Builder::new_multi_thread(),
    };
    let in_task = call();
    let in_blocking_task = call();
    let in_thread = call();
    flavour
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap()
        .block_on(async {
            tokio::spawn(in_task).await.unwrap();
            tokio::task::spawn_blocking(|| {
                tokio::runtime::Handle::current().block_on(in_blocking_task)
            })
            .await
            .unwrap();
        });
    thread::spawn(|| block_on(in_thread)).join().unwrap();
}

async fn calls_from_tasks_and_threads_reach_their_own_cassette(rig: Rig) {
    const TESTS: usize = 32;
    let api = Upstream::start(|seen| Reply::text(seen.header("x-test").unwrap()));
    let tapes: Vec<_> = (0..TESTS).map(|_| Tape::new()).collect();
    for mode in [Mode::Record, Mode::Replay] {
        let all_running = Barrier::new(TESTS);
        thread::scope(|scope| {
            for (test, tape) in tapes.iter().enumerate() {
                let api = &api;
                let all_running = &all_running;
                let broker = tape.broker(mode);
                scope.spawn(move || {
                    let _entered = broker.enter();
                    all_running.wait();
                    call_from_everywhere(rig.adapter, api, test);
                    broker.finish().unwrap();
                });
            }
        });
        assert_eq!(api.seen().len(), 3 * TESTS);
    }
}

async fn a_call_after_the_end_is_refused_and_never_live(rig: Rig) {
    let api = Upstream::counter();
    let broker = rig.tape.broker(Mode::Record);
    let entered = broker.enter();
    let (http, base) = ambient(rig.adapter, &api);
    assert_eq!(http.get(format!("{base}/")).text().await, "1");
    drop(entered);
    broker.finish().unwrap();

    if let Ok(late) = http.get(format!("{base}/")).send().await {
        assert!(
            late.status() == 500 && late.headers().contains_key("x-cassette-error"),
            "{late:?}"
        );
    }
    assert_eq!(
        (api.seen().len(), rig.tape.cassette().entries().len()),
        (1, 1)
    );
}

async fn a_shared_client_uses_the_cassette_of_the_test_that_calls(rig: Rig) {
    let api = Upstream::counter();
    let shared = std::sync::OnceLock::new();
    let first = Tape::new();
    let second = Tape::new();
    for mode in [Mode::Record, Mode::Replay] {
        for (tape, answer) in [(&first, "1"), (&second, "2")] {
            let broker = tape.broker(mode);
            let _entered = broker.enter();
            let (http, base) = shared.get_or_init(|| ambient(rig.adapter, &api));
            assert_eq!(http.get(format!("{base}/")).text().await, answer);
            broker.finish().unwrap();
        }
    }
}

async fn with_no_broker_a_call_is_refused_unless_live_is_allowed(rig: Rig) {
    let api = Upstream::counter();
    ambient(rig.adapter, &api)
        .0
        .get(api.url("/"))
        .answer()
        .await
        .assert_fault("no-broker");
    assert_eq!(api.connections(), 0);

    let live = match rig.adapter {
        Adapter::Middleware => through_middleware(Middleware::new().allow_live()),
        _ => through_layer(Layer::new().allow_live()),
    };
    assert_eq!(live.get(api.url("/")).text().await, "1");
}
