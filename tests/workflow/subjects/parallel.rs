//! 32 tests at once, which make the same calls from many places and each expect answers of their
//! own.

use std::sync::Barrier;
use std::thread;

use replay_runtime::{
    Broker, Client, InCassette, Mode, Request, ResponseChunk, bind, call, cassette,
};
use reqwest_middleware::ClientWithMiddleware;
use rstest::rstest;
use tokio::task::{spawn, spawn_blocking};

use super::{in_process_client, url};

/// The tests wait for each other, so none can have a process of its own.
static ALL_RUNNING: Barrier = Barrier::new(32);

#[cassette(rehearse = false, intercept = false)]
#[rstest]
#[tokio::test]
#[ignore = "run in a child process"]
async fn current_thread(#[values(0, 1, 2, 3)] row: u32, #[values(0, 1, 2, 3)] column: u32) {
    call_from_everywhere(format!("current {row} {column}")).await;
}

#[rstest]
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[cassette(rehearse = false, intercept = false)]
#[ignore = "run in a child process"]
async fn multi_thread(#[values(0, 1, 2, 3)] row: u32, #[values(0, 1, 2, 3)] column: u32) {
    call_from_everywhere(format!("multi {row} {column}")).await;
}

async fn call_from_everywhere(me: String) {
    let (in_process, proxied) = (
        in_process_client(),
        ClientWithMiddleware::from(replay_runtime::http::client()),
    );
    // In replay a live answer would be wrong.
    let live = if Broker::current().unwrap().mode() == Mode::Replay {
        String::new()
    } else {
        me.clone()
    };
    let answer = live.clone();
    let client = Client::new(move |_: &Request| Ok([ResponseChunk::data(answer.clone())]));
    let send = move || {
        let body = client
            .send(Request::new("test", "WHO", "me"))
            .unwrap()
            .body();
        String::from_utf8(body.into()).unwrap()
    };
    let who = move || call("who", &(), || live.clone());
    let in_task = who.clone();
    ALL_RUNNING.wait();

    let tasks = [
        spawn(get(in_process, me.clone())),
        spawn(get(proxied, me.clone())),
        spawn(async move { in_task() }),
        spawn_blocking(who.clone()),
    ];
    let threads = [
        thread::spawn(send),
        thread::spawn(bind(who)),
        on_another_runtime(get(in_process_client(), me.clone())),
        on_another_runtime(get(in_process_client(), me.clone()).in_cassette()),
    ];
    for task in tasks {
        assert_eq!(task.await.unwrap(), me);
    }
    for thread in threads {
        assert_eq!(thread.join().unwrap(), me);
    }
}

async fn get(client: ClientWithMiddleware, me: String) -> String {
    client
        .get(url("/who"))
        .header("x-echo", me)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap()
}

fn on_another_runtime(
    future: impl Future<Output = String> + Send + 'static,
) -> thread::JoinHandle<String> {
    thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(future)
    })
}
