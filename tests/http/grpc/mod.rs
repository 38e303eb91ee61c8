//! gRPC through the `Layer`: messages, trailers, and calls that stream both ways.

mod wire;

use futures_util::FutureExt;
use replay_runtime::{Broker, ErrorKind, Mode};

use crate::support::runtime::block_on;
use crate::support::tape::Tape;
use wire::{Inbox, Service};

/// Sends all of a request, and reads all of its response.
async fn exchange(service: &Service, broker: &Broker, method: &str, messages: &[&str]) -> (Vec<String>, Inbox) {
    let (outbox, response) = service.call(broker, method);
    messages.iter().for_each(|message| outbox.send(message));
    drop(outbox);
    let mut inbox = response.await;
    (inbox.rest().await, inbox)
}

fn round_trip(calls: impl AsyncFn(&Service, &Broker)) -> Tape {
    let tape = Tape::new();
    block_on(async {
        for mode in [Mode::Record, Mode::Replay] {
            let (service, broker) = (Service::start().await, tape.broker(mode));
            calls(&service, &broker).await;
            broker.finish().unwrap();
            assert_eq!(service.connections() > 0, mode == Mode::Record);
        }
    });
    tape
}

#[test]
fn unary_and_one_way_streaming_calls_replay_with_their_status() {
    let calls: [(&str, &[&str], &[&str], &str); 6] = [
        ("Join", &["one"], &["one"], "0"),
        ("Join", &[""], &[""], "0"),
        ("Join", &["a", "b", "c"], &["a b c"], "0"),
        ("Split", &["a b c"], &["a", "b", "c"], "0"),
        ("Fail", &["so far"], &["so", "far"], "5"),
        ("Missing", &["x"], &[], "12"),
    ];
    let tape = round_trip(async |service, broker| {
        for (method, sent, expected, status) in calls {
            let (received, inbox) = exchange(service, broker, method, sent).await;
            assert_eq!(received, expected, "{method}");
            assert_eq!(inbox.status(), Some(status), "{method}");
        }
    });
    assert_eq!(tape.cassette().entries()[3].response().chunks().len(), 3, "one chunk a message");
}

#[test]
fn calls_to_one_method_are_told_apart_by_their_messages() {
    let tape = Tape::new();
    block_on(async {
        let service = Service::start().await;
        for (mode, words) in [(Mode::Record, ["red", "blue"]), (Mode::Replay, ["blue", "red"])] {
            let broker = tape.broker(mode);
            for word in words {
                assert_eq!(exchange(&service, &broker, "Join", &["dark", word]).await.0, [format!("dark {word}")]);
            }
            broker.finish().unwrap();
        }
    });
}

#[test]
fn each_reply_of_a_conversation_waits_for_the_message_before_it() {
    round_trip(async |service, broker| {
        let (outbox, response) = service.call(broker, "Shout");
        let mut inbox = response.await;
        assert_eq!(inbox.next().await.unwrap(), "ready");
        for word in ["ping", "pong", "ping"] {
            assert_eq!(inbox.next().now_or_never(), None, "a reply came before {word} was sent");
            outbox.send(word);
            assert_eq!(inbox.next().await.unwrap(), word.to_uppercase());
        }
        drop(outbox);
        assert_eq!((inbox.next().await, inbox.status()), (None, Some("0")));
    });
}

#[test]
fn a_changed_missing_or_extra_message_fails_the_run() {
    for method in ["Join", "Shout"] {
        let tape = round_trip(async |service, broker| drop(exchange(service, broker, method, &["a", "b"]).await));
        for messages in [&["a", "x"][..], &["a"], &["a", "b", "c"]] {
            block_on(async {
                let (service, broker) = (Service::start().await, tape.broker(Mode::Replay));
                let (_, inbox) = exchange(&service, &broker, method, messages).await;
                assert_ne!(inbox.status(), Some("0"), "{method} {messages:?}");
                assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Miss, "{method} {messages:?}");
                assert_eq!(service.connections(), 0);
            });
        }
    }
}

#[test]
fn a_conversation_that_takes_another_turn_misses() {
    let talk = async |service: &Service, broker: &Broker, word: &str| {
        let (outbox, response) = service.call(broker, "Shout");
        let mut inbox = response.await;
        inbox.next().await.unwrap();
        outbox.send(word);
        let reply = inbox.next().await;
        drop(outbox);
        inbox.rest().await;
        reply
    };
    let tape = round_trip(async |service, broker| assert_eq!(talk(service, broker, "yes").await.unwrap(), "YES"));
    block_on(async {
        let broker = tape.broker(Mode::Replay);
        assert_eq!(talk(&Service::start().await, &broker, "no").await, None);
        assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Miss);
    });
}
