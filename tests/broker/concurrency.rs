//! Many callers on one broker.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::thread;

use futures_util::future::join_all;
use futures_util::stream;
use replay_runtime::{Client, ErrorKind, Mode, Request, ResponseChunk};

use crate::support::messages::{get, plain, text_of};
use crate::support::play::recorded;
use crate::support::tape::Tape;

const CALLERS: usize = 64;
const CALLS_EACH: usize = 8;

fn on_every_thread<T: Send>(work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&Barrier::new(CALLERS), &work);
    let run = |caller| {
        move || {
            start.wait();
            work(caller)
        }
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..CALLERS)
            .map(|caller| scope.spawn(run(caller)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

fn own_requests(caller: usize) -> impl Iterator<Item = Request> {
    (0..CALLS_EACH).map(move |call| get(&format!("/{caller}/{call}")))
}

#[test]
fn threads_and_tasks_each_get_their_own_answers() {
    let echo = |request: &Request| Ok([ResponseChunk::data(request.target().to_owned())]);
    let tape = Tape::new().with(move |b| b.responder(echo));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(4)
        .build()
        .unwrap();
    for mode in [
        Mode::Record,
        Mode::Replay,
        Mode::Auto,
        Mode::Verify,
        Mode::Record,
    ] {
        let (broker, is_first) = (tape.broker(mode), tape.is_blank());
        let task = |caller| {
            let client = broker.client();
            runtime.spawn(async move {
                for request in own_requests(CALLERS + caller) {
                    assert_eq!(
                        client.send_async(request.clone()).await.unwrap().body(),
                        request.target()
                    );
                    tokio::task::yield_now().await;
                }
            })
        };
        let tasks: Vec<_> = (0..CALLERS).map(task).collect();
        on_every_thread(|caller| {
            own_requests(caller).for_each(|r| {
                assert_eq!(broker.client().send(r.clone()).unwrap().body(), r.target())
            });
        });
        runtime
            .block_on(join_all(tasks))
            .into_iter()
            .for_each(Result::unwrap);
        assert_eq!(broker.finish().unwrap().saved(), is_first, "{mode}");
        assert_eq!(tape.cassette().entries().len(), 2 * CALLERS * CALLS_EACH);
    }
}

#[test]
fn each_entry_of_one_key_goes_to_exactly_one_thread() {
    let tickets = Arc::new(AtomicUsize::new(0));
    let next = move |_: &Request| {
        Ok([ResponseChunk::data(
            tickets.fetch_add(1, SeqCst).to_string(),
        )])
    };
    let tape = Tape::new().with(move |b| b.responder(next.clone()));
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let take = || {
            text_of(&broker.client().send(get("/ticket")).unwrap())
                .parse::<usize>()
                .unwrap()
        };
        let mut taken = on_every_thread(|_| [(); CALLS_EACH].map(|()| take())).concat();
        taken.sort();
        assert_eq!(taken, (0..CALLERS * CALLS_EACH).collect::<Vec<_>>());
        broker.finish().unwrap();
    }
}

#[test]
fn every_thread_can_be_in_a_live_call_at_once() {
    let (broker, all_live) = (Tape::new().broker(Mode::Record), Barrier::new(CALLERS));
    let client =
        Client::new(move |_| Ok([ResponseChunk::data(all_live.wait().is_leader().to_string())]));
    let client = client.with_broker(broker.clone());
    let answers = on_every_thread(|_| text_of(&client.send(get("/")).unwrap()));
    assert_eq!(answers.iter().filter(|answer| *answer == "true").count(), 1);
    broker.finish().unwrap();
}

#[test]
fn every_task_can_be_in_a_live_call_at_once() {
    let (broker, all_live) = (
        Tape::new().broker(Mode::Record),
        Arc::new(tokio::sync::Barrier::new(CALLERS)),
    );
    let client = Client::new_async(move |_| {
        let all_live = all_live.clone();
        stream::once(
            async move { ResponseChunk::data(all_live.wait().await.is_leader().to_string()) },
        )
    });
    let client = client.with_broker(broker.clone());
    let answers = crate::support::runtime::block_on(join_all(
        (0..CALLERS).map(|_| client.send_async(get("/"))),
    ));
    assert_eq!(
        answers
            .into_iter()
            .filter(|answer| answer.as_ref().unwrap().body() == "true")
            .count(),
        1
    );
    broker.finish().unwrap();
}

#[test]
fn a_budget_is_exact_under_contention() {
    let broker = recorded([(get("/"), plain(""))])
        .builder(Mode::Replay)
        .allow_repeats(true)
        .max_calls(10)
        .build()
        .unwrap();
    let faults = on_every_thread(|_| {
        broker
            .client()
            .send(get("/"))
            .err()
            .map(|error| error.kind())
    });
    assert_eq!(
        faults.into_iter().flatten().collect::<Vec<_>>(),
        [ErrorKind::Admission; CALLERS - 10]
    );
}
