//! Calls whose request stays open while the replies come.

use futures_util::FutureExt;
use replay_runtime::{Broker, ErrorKind, Mode};
use tokio::time::timeout;

use super::service::Service;
use super::{A_WHILE, in_every_mode};
use crate::rig::Rig;
use crate::support::text::assert_mentions;

through!([layer, server, proxy]:
    each_reply_waits_for_the_message_before_it,
    a_conversation_that_takes_another_turn_misses,
    a_caller_may_leave_while_it_waits,
    a_message_past_where_the_caller_left_misses,
    a_response_policy_does_not_hold_replies_back,
    two_conversations_never_take_each_others_entries,
    frozen_conversations_of_each_format_replay,
);
through!([layer]: a_request_that_fails_ends_the_call);

async fn talk(service: &Service, broker: &Broker, word: &str) -> Option<String> {
    let (outbox, response) = service.call(broker, "Shout");
    let mut inbox = response.await;
    inbox.next().await.unwrap();
    outbox.send(word);
    let reply = inbox.next().await;
    drop(outbox);
    inbox.rest().await;
    reply
}

async fn each_reply_waits_for_the_message_before_it(rig: Rig) {
    in_every_mode(&rig, async |service, broker| {
        let (outbox, response) = service.call(broker, "Shout");
        let mut inbox = response.await;
        assert_eq!(inbox.next().await.unwrap(), "ready");
        for word in ["ping", "pong", "ping"] {
            assert_eq!(
                inbox.next().now_or_never(),
                None,
                "a reply came before {word} was sent"
            );
            outbox.send(word);
            assert_eq!(inbox.next().await.unwrap(), word.to_uppercase());
        }
        drop(outbox);
        assert_eq!((inbox.next().await, inbox.status()), (None, Some("0")));
    })
    .await;
}

async fn a_conversation_that_takes_another_turn_misses(rig: Rig) {
    in_every_mode(&rig, async |service, broker| {
        assert_eq!(talk(service, broker, "yes").await.unwrap(), "YES")
    })
    .await;
    let broker = rig.tape.broker(Mode::Replay);
    assert_eq!(
        talk(&Service::start(rig.adapter).await, &broker, "no").await,
        None
    );
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Miss);
}

async fn two_conversations_never_take_each_others_entries(rig: Rig) {
    let mut verdicts = Vec::new();
    for (mode, words) in [
        (Mode::Record, [["a", "b"], ["c", "d"]]),
        (Mode::Replay, [["c", "d"], ["a", "b"]]),
        (Mode::Replay, [["a", "d"], ["c", "b"]]),
    ] {
        let service = Service::start(rig.adapter).await;
        let broker = rig.tape.clone().with(|b| b.ordered(false)).broker(mode);
        for words in words {
            let (outbox, response) = service.call(&broker, "Shout");
            let mut inbox = response.await;
            inbox.next().await;
            for word in words {
                outbox.send(word);
                inbox.next().await;
            }
        }
        verdicts.push(broker.finish().map(drop).map_err(|error| error.to_string()));
    }
    assert_eq!(verdicts[..2], [Ok(()), Ok(())]);
    let report = verdicts[2].as_ref().unwrap_err();
    assert_mentions(
        report,
        &[
            "another place of a conversation",
            "- recorded after",
            "recorded after → this one",
        ],
    );
}

async fn a_caller_may_leave_while_it_waits(rig: Rig) {
    in_every_mode(&rig, async |service, broker| {
        let (outbox, response) = service.call(broker, "Shout");
        let mut inbox = response.await;
        inbox.next().await.unwrap();
        outbox.send("ping");
        assert_eq!(
            inbox.next().await.as_deref(),
            Some("PING"),
            "{}",
            broker.mode()
        );
        assert!(timeout(A_WHILE, inbox.next()).await.is_err());
    })
    .await;
}

async fn a_message_past_where_the_caller_left_misses(rig: Rig) {
    for mode in [Mode::Record, Mode::Replay] {
        let service = Service::start(rig.adapter).await;
        let broker = rig.tape.broker(mode);
        let (outbox, response) = service.call(&broker, "Shout");
        let mut inbox = response.await;
        inbox.next().await.unwrap();
        assert!(timeout(A_WHILE, inbox.next()).await.is_err());
        if mode == Mode::Replay {
            outbox.send("one more");
            assert_eq!(inbox.next().await, None);
        }
        assert_eq!(
            broker.finish().err().map(|error| error.kind()),
            (mode == Mode::Replay).then_some(ErrorKind::Miss)
        );
    }
}

async fn a_response_policy_does_not_hold_replies_back(rig: Rig) {
    let rig = rig.with(|builder| builder.drop(["$.debug", "header:x-debug"]));
    in_every_mode(&rig, async |service, broker| {
        assert_eq!(talk(service, broker, "yes").await.unwrap(), "YES")
    })
    .await;
}

async fn a_request_that_fails_ends_the_call(rig: Rig) {
    in_every_mode(&rig, async |service, broker| {
        let (outbox, response) = service.call(broker, "Shout");
        let mut inbox = response.await;
        inbox.next().await.unwrap();
        outbox.fail();
        assert_eq!(
            (inbox.next().await, inbox.status()),
            (None, Some("13")),
            "{}",
            broker.mode()
        );
    })
    .await;
}

async fn frozen_conversations_of_each_format_replay(rig: Rig) {
    for name in [
        "grpc_turns",
        "format2/conversations",
        "format3/conversations",
    ] {
        let service = Service::start(rig.adapter).await;
        let broker = rig.frozen(name).tape.broker(Mode::Replay);
        assert_eq!(talk(&service, &broker, "yes").await.unwrap(), "YES");
        assert_eq!(talk(&service, &broker, "again").await.unwrap(), "AGAIN");
        broker.finish().unwrap();
        assert_eq!(service.connections(), 0);
    }
}
