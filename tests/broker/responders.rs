//! The live responder, sync and async.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures_util::{StreamExt, stream};
use replay_runtime::{
    BrokerBuilder, Client, Error, ErrorKind, Mode, Request, Response, ResponseChunk,
    TransportError, TransportErrorKind,
};

use crate::support::messages::{get, plain, text_of};
use crate::support::play::recorded;
use crate::support::runtime::block_on;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

type Attach = fn(BrokerBuilder, Arc<AtomicUsize>) -> (BrokerBuilder, Client);
type Ask = fn(&Client, Request) -> Result<Response, Error>;

fn live(calls: &AtomicUsize) -> [ResponseChunk; 1] {
    calls.fetch_add(1, SeqCst);
    [ResponseChunk::data("live")]
}

const SYNC: Ask = |client, request| client.send(request);
const ASYNC: Ask = |client, request| block_on(client.send_async(request));

const FORMS: [(&str, Attach, Ask); 5] = [
    (
        "the broker's",
        |b, calls| (b.responder(move |_| Ok(live(&calls))), Client::default()),
        SYNC,
    ),
    (
        "the broker's, awaited",
        |b, calls| (b.responder(move |_| Ok(live(&calls))), Client::default()),
        ASYNC,
    ),
    (
        "the client's",
        |b, calls| (b, Client::new(move |_| Ok(live(&calls)))),
        SYNC,
    ),
    (
        "the broker's async",
        |b, calls| {
            (
                b.async_responder(move |_| stream::iter(live(&calls))),
                Client::default(),
            )
        },
        ASYNC,
    ),
    (
        "the client's async",
        |b, calls| (b, Client::new_async(move |_| stream::iter(live(&calls)))),
        ASYNC,
    ),
];

/// How often each form of responder has been called after a hit, and after a miss that follows it.
#[track_caller]
fn assert_live_calls(mode: Mode, expected: [usize; 2]) {
    for (form, attach, ask) in FORMS {
        let (tape, calls) = (
            recorded([(get("/hit"), plain("recorded"))]),
            Arc::new(AtomicUsize::new(0)),
        );
        let (builder, client) = attach(tape.builder(mode), calls.clone());
        let broker = builder.build().unwrap();
        let client = client.with_broker(broker.clone());

        let hit = text_of(&ask(&client, get("/hit")).unwrap());
        assert_eq!(
            (&*hit, calls.load(SeqCst)),
            (
                if mode == Mode::Record {
                    "live"
                } else {
                    "recorded"
                },
                expected[0]
            ),
            "{form}"
        );
        let miss = ask(&client, get("/miss"))
            .map(|answer| text_of(&answer))
            .map_err(|error| error.kind());
        assert_eq!(
            miss,
            if expected[1] > expected[0] {
                Ok("live".into())
            } else {
                Err(ErrorKind::Miss)
            },
            "{form}"
        );
        assert_eq!(calls.load(SeqCst), expected[1], "{form}");
    }
}

#[test]
fn the_responder_is_never_called_in_replay() {
    assert_live_calls(Mode::Replay, [0, 0]);
}

#[test]
fn the_responder_is_always_called_in_record() {
    assert_live_calls(Mode::Record, [1, 2]);
}

#[test]
fn the_responder_is_called_only_on_a_miss_in_auto() {
    assert_live_calls(Mode::Auto, [0, 1]);
}

#[test]
fn the_responder_is_called_only_for_recorded_calls_in_verify() {
    assert_live_calls(Mode::Verify, [1, 1]);
}

#[test]
fn a_live_call_with_no_responder_is_a_clear_error() {
    for ask in [SYNC, ASYNC] {
        let tape = Tape::new();
        let broker = tape.broker(Mode::Record);
        let error = ask(&broker.client(), get("/a")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoResponder);
        assert_mentions(&error, &["/a", "responder"]);
        assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::NoResponder);
        assert!(tape.is_blank());
    }
}

#[test]
fn the_clients_responder_comes_before_the_brokers() {
    let broker = Tape::new()
        .builder(Mode::Record)
        .responder(|_| Ok([ResponseChunk::data("broker")]))
        .build()
        .unwrap();
    let own = Client::new(|_| Ok([ResponseChunk::data("client")])).with_broker(broker.clone());
    assert_eq!(
        [own, broker.client()].map(|client| text_of(&client.send(get("/")).unwrap())),
        ["client", "broker"]
    );
}

#[test]
fn a_responder_that_fails_is_recorded_and_does_not_fail_the_test() {
    use TransportErrorKind::{CutShort, Other, Refused, Reset, TimedOut};
    for kind in [Refused, Reset, CutShort, TimedOut, Other] {
        let failure = move || TransportError::new(kind, "no \"route\"\nto host");
        let tape = Tape::new()
            .with(move |b| b.responder(move |_| Err::<[ResponseChunk; 0], _>(failure())));
        for mode in [Mode::Record, Mode::Replay] {
            let error = tape.passing(mode, || Client::default().send(get("/")).unwrap_err());
            assert_eq!(
                (error.kind(), error.transport()),
                (ErrorKind::Transport, Some(&failure())),
                "{mode}"
            );
        }
    }
}

#[test]
fn a_call_that_was_given_up_waits_to_be_given_up_again() {
    let tape =
        Tape::new().with(|b| b.async_responder(|_| stream::pending::<ResponseChunk>().boxed()));
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let (client, patience) = (broker.client(), std::time::Duration::from_millis(5));
        assert!(
            block_on(async { tokio::time::timeout(patience, client.send_async(get("/"))).await })
                .is_err()
        );
        broker.finish().unwrap();
    }
    assert_eq!(
        tape.cassette().entries()[0]
            .response()
            .error()
            .unwrap()
            .kind(),
        TransportErrorKind::Cancelled
    );
}
