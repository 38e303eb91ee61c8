//! gRPC: messages, trailers, and calls that stream both ways.

mod conversations;
mod reflection;
mod service;
mod wire;

use std::time::Duration;

use replay_runtime::{Broker, ErrorKind, Mode};
use tokio::time::{sleep, timeout};

use self::service::Service;
use self::wire::Inbox;
use crate::rig::Rig;

through!([layer, server, proxy]:
    unary_and_one_way_streaming_calls_replay_with_their_status,
    calls_to_one_method_are_told_apart_by_their_messages,
    a_changed_missing_or_extra_message_fails_the_run,
    a_status_with_no_messages_ends_the_stream_with_its_head,
    a_miss_is_a_status_in_a_head_with_no_data,
    a_reset_stream_has_the_status_of_its_code,
    a_caller_may_give_up_on_a_stream_again,
    verify_waits_for_a_request_that_has_become_slow,
);

/// Longer than a request may take before it counts as a conversation.
const A_WHILE: Duration = Duration::from_millis(300);

/// Sends all of a request, and reads all of its response.
async fn exchange(
    service: &Service,
    broker: &Broker,
    method: &str,
    messages: &[&str],
) -> (Vec<String>, Inbox) {
    let (outbox, response) = service.call(broker, method);
    messages.iter().for_each(|message| outbox.send(message));
    drop(outbox);
    let mut inbox = response.await;
    (inbox.rest().await, inbox)
}

async fn in_every_mode(rig: &Rig, calls: impl AsyncFn(&Service, &Broker)) {
    for mode in [Mode::Record, Mode::Replay, Mode::Auto, Mode::Verify] {
        let service = Service::start(rig.adapter).await;
        let broker = rig.tape.broker(mode);
        calls(&service, &broker).await;
        broker
            .finish()
            .unwrap_or_else(|error| panic!("failed in {mode:?}:\n{error}"));
        match mode {
            Mode::Replay | Mode::Auto => assert_eq!(service.connections(), 0),
            Mode::Record => assert_ne!(service.connections(), 0),
            _ => {}
        }
    }
}

async fn unary_and_one_way_streaming_calls_replay_with_their_status(rig: Rig) {
    let calls: [(&str, &[&str], &[&str], &str); 6] = [
        ("Join", &["one"], &["one"], "0"),
        ("Join", &[""], &[""], "0"),
        ("Join", &["a", "b", "c"], &["a b c"], "0"),
        ("Split", &["a b c"], &["a", "b", "c"], "0"),
        ("Fail", &["so far"], &["so", "far"], "5"),
        ("Missing", &["x"], &[], "12"),
    ];
    in_every_mode(&rig, async |service, broker| {
        for (method, sent, expected, status) in calls {
            let (received, inbox) = exchange(service, broker, method, sent).await;
            assert_eq!(received, expected, "{method}");
            assert_eq!(inbox.status(), Some(status), "{method}");
        }
    })
    .await;
    assert!(
        rig.tape
            .cassette()
            .entries()
            .iter()
            .any(|entry| entry.response().chunks().len() == 3),
        "a chunk a message"
    );
}

async fn a_reset_stream_has_the_status_of_its_code(rig: Rig) {
    let service = Service::resetting(rig.adapter).await;
    for mode in [Mode::Record, Mode::Replay] {
        let broker = rig.tape.broker(mode);
        for (code, status) in [(2, "13"), (7, "14"), (8, "1"), (11, "8"), (12, "7")] {
            for moment in ["Early", "Late"] {
                let method = format!("{moment}_{code}");
                let (_, inbox) = exchange(&service, &broker, &method, &["one"]).await;
                assert_eq!(inbox.status(), Some(status), "{method} in {mode:?}");
            }
        }
        broker.finish().unwrap();
    }
}

async fn calls_to_one_method_are_told_apart_by_their_messages(rig: Rig) {
    let service = Service::start(rig.adapter).await;
    for (mode, words) in [
        (Mode::Record, ["red", "blue"]),
        (Mode::Replay, ["blue", "red"]),
    ] {
        let broker = rig.tape.clone().with(|b| b.ordered(false)).broker(mode);
        for word in words {
            assert_eq!(
                exchange(&service, &broker, "Join", &["dark", word]).await.0,
                [format!("dark {word}")]
            );
        }
        broker.finish().unwrap();
    }
}

async fn a_changed_missing_or_extra_message_fails_the_run(rig: Rig) {
    for method in ["Join", "Shout"] {
        in_every_mode(&rig, async |service, broker| {
            drop(exchange(service, broker, method, &["a", "b"]).await)
        })
        .await;
        for messages in [&["a", "x"][..], &["a"], &["a", "b", "c"]] {
            let service = Service::start(rig.adapter).await;
            let broker = rig.tape.broker(Mode::Replay);
            let (_, inbox) = exchange(&service, &broker, method, messages).await;
            assert_ne!(inbox.status(), Some("0"), "{method} {messages:?}");
            assert_eq!(
                broker.finish().unwrap_err().kind(),
                ErrorKind::Miss,
                "{method} {messages:?}"
            );
            assert_eq!(service.connections(), 0);
        }
    }
}

/// Most gRPC libraries take a status from the head only if nothing follows it.
async fn a_status_with_no_messages_ends_the_stream_with_its_head(rig: Rig) {
    for ends_its_request in [true, false] {
        in_every_mode(&rig, async |service, broker| {
            let (outbox, response) = service.call(broker, "Missing");
            outbox.send("x");
            let _open = (!ends_its_request).then_some(outbox);
            let inbox = response.await;
            assert_eq!(
                (inbox.status(), inbox.has_ended()),
                (Some("12"), true),
                "{}",
                broker.mode()
            );
        })
        .await;
    }
}

async fn a_miss_is_a_status_in_a_head_with_no_data(rig: Rig) {
    rig.tape.broker(Mode::Record).finish().unwrap();
    let service = Service::start(rig.adapter).await;
    let broker = rig.tape.broker(Mode::Replay);
    let (outbox, response) = service.call(&broker, "Join");
    outbox.send("new");
    drop(outbox);
    let inbox = response.await;
    assert_eq!((inbox.status(), inbox.has_ended()), (Some("13"), true));
    assert_eq!(inbox.metadata["content-type"], "application/grpc");
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Miss);
}

async fn a_caller_may_give_up_on_a_stream_again(rig: Rig) {
    in_every_mode(&rig, async |service, broker| {
        let (_, response) = service.call(broker, "Watch");
        let mut inbox = response.await;
        assert_eq!(inbox.next().await.unwrap(), "first");
        assert!(
            timeout(A_WHILE, inbox.next()).await.is_err(),
            "the stream ended in {}",
            broker.mode()
        );
    })
    .await;
}

async fn verify_waits_for_a_request_that_has_become_slow(rig: Rig) {
    in_every_mode(&rig, async |service, broker| {
        let (outbox, response) = service.call(broker, "Join");
        let send = async move {
            if broker.mode() == Mode::Verify {
                sleep(A_WHILE).await;
            }
            outbox.send("late");
        };
        assert_eq!(tokio::join!(send, response).1.rest().await, ["late"]);
    })
    .await;
}
