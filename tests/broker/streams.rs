//! Answers that come a chunk at a time.

use std::sync::{Mutex, mpsc};

use futures_util::{FutureExt, StreamExt, stream};
use replay_runtime::{
    Client, Error, ErrorKind, Mode, Request, Response, ResponseChunk, TransportError,
    TransportErrorKind,
};

use crate::support::messages::pieces;
use crate::support::play::recorded;
use crate::support::runtime::block_on;
use crate::support::tape::Tape;

fn subscribe() -> Request {
    Request::new("queue", "SUBSCRIBE", "orders")
}

fn rows(count: usize) -> impl Iterator<Item = ResponseChunk> {
    (0..count).map(|row| ResponseChunk::data(format!("row {row}")))
}

#[test]
fn a_chunk_reaches_the_caller_before_the_next_exists() {
    let (sender, receiver) = mpsc::channel();
    let receiver = Mutex::new(Some(receiver));
    let tape = Tape::new();
    tape.passing(Mode::Record, || {
        let mut chunks = Client::new(move |_| Ok(receiver.lock().unwrap().take().unwrap()))
            .stream(subscribe())
            .unwrap();
        for row in rows(2) {
            sender.send(row.clone()).unwrap();
            assert_eq!(chunks.next(), Some(Ok(row)));
        }
        drop(sender);
        assert_eq!(chunks.next(), None);
    });
    assert_eq!(
        tape.replay([subscribe()]).answer(0).chunks(),
        ["row 0", "row 1"]
    );
}

#[test]
fn an_async_chunk_reaches_the_caller_while_the_stream_is_open() {
    let broker = Tape::new().broker(Mode::Record);
    let client = Client::new_async(|_| stream::iter(rows(1)).chain(stream::pending()))
        .with_broker(broker.clone());
    let mut chunks = client.stream_async(subscribe()).unwrap();
    assert_eq!(block_on(chunks.next()), rows(1).next().map(Ok));
    assert_eq!(chunks.next().now_or_never(), None);
}

#[test]
fn the_head_chunks_trailers_and_failure_replay_in_order() {
    let answer = Response::new()
        .with_status(7)
        .with_header("shard", "b")
        .with_chunk("a")
        .with_chunk("")
        .with_chunk("b");
    let cut = TransportError::new(TransportErrorKind::CutShort, "lost the leader");
    for response in [
        Response::new(),
        answer.clone().with_trailer("rows", "3"),
        answer.with_error(cut),
    ] {
        let expected: Vec<_> = pieces(&response)
            .into_iter()
            .map(|piece| piece.map_err(Error::from))
            .collect();
        let tape = recorded([(subscribe(), response)]);
        let read = || {
            Client::default()
                .stream(subscribe())
                .unwrap()
                .collect::<Vec<_>>()
        };
        let awaited = || {
            Client::default()
                .stream_async(subscribe())
                .unwrap()
                .collect::<Vec<_>>()
                .now_or_never()
                .unwrap()
        };
        assert_eq!(tape.passing(Mode::Replay, read), expected);
        assert_eq!(tape.passing(Mode::Replay, awaited), expected);
    }
}

#[test]
fn an_endless_stream_keeps_what_was_read_and_reading_further_is_an_error() {
    let tape = Tape::new().with(|b| b.responder(|_| Ok(rows(usize::MAX))));
    let read = |count| {
        move || {
            Client::default()
                .stream(subscribe())
                .unwrap()
                .take(count)
                .collect::<Vec<_>>()
        }
    };
    for mode in [Mode::Record, Mode::Replay] {
        assert_eq!(
            tape.passing(mode, read(2)),
            rows(2).map(Ok).collect::<Vec<_>>()
        );
    }
    assert_eq!(
        tape.cassette().entries()[0]
            .response()
            .error()
            .unwrap()
            .kind(),
        TransportErrorKind::Incomplete
    );

    let chunks = tape.passing(Mode::Replay, read(3));
    assert_eq!(
        chunks[2].as_ref().unwrap_err().kind(),
        ErrorKind::Incomplete
    );
}

#[test]
fn a_stream_that_outlives_its_test_keeps_what_was_read() {
    let tape = Tape::new().with(|b| b.responder(|_| Ok(rows(5))));
    for mode in [Mode::Record, Mode::Replay] {
        let broker = tape.broker(mode);
        let mut chunks = broker.client().stream(subscribe()).unwrap();
        assert_eq!(chunks.next(), rows(1).next().map(Ok));
        broker.finish().unwrap();
        assert_eq!(tape.cassette().entries()[0].response().chunks(), ["row 0"]);
    }
}

#[test]
fn entries_stand_in_the_order_their_calls_began() {
    let tape = Tape::new().with(|b| b.responder(|_| Ok(rows(2))));
    tape.passing(Mode::Record, || {
        let slow = Client::default().stream(subscribe()).unwrap();
        Client::default()
            .send(Request::new("queue", "PING", ""))
            .unwrap();
        assert_eq!(slow.count(), 2);
    });
    assert_eq!(
        tape.cassette()
            .entries()
            .iter()
            .map(|entry| entry.action())
            .collect::<Vec<_>>(),
        ["SUBSCRIBE", "PING"]
    );
}
