//! Messages arrive unchanged, and how they were framed is not stored.

use fastrand::Rng;
use futures_util::StreamExt;
use replay_runtime::{Mode, Response, Stub};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::rig::Rig;
use crate::service::echo;
use crate::socket::Socket;
use crate::support::random::joined;
use crate::support::text::{assert_mentions, assert_omits};

through_each_way!(
    any_message_arrives_unchanged,
    a_subprotocol_is_agreed_and_compression_is_not,
    a_rejected_handshake_is_rejected_again,
);

fn message(rng: &mut Rng) -> Message {
    let alphabet: [&[u8]; 10] = [
        b"{\"a\": 1.50}",
        b"[]",
        b"{\"text_message\":\"a\"}",
        b"{\"base64_message\":7}",
        b"\"",
        b" ",
        b"\r\n",
        b"data: 1",
        b"\0",
        b"\xff",
    ];
    match String::from_utf8(joined(rng, &alphabet, 2)) {
        Ok(text) if rng.bool() => Message::text(text),
        Ok(text) => Message::binary(text),
        Err(error) => Message::binary(error.into_bytes()),
    }
}

async fn any_message_arrives_unchanged(rig: Rig) {
    let mut rng = Rng::with_seed(1);
    let messages: Vec<_> = (0..80).map(|_| message(&mut rng)).collect();
    let service = rig.service(echo).await;
    let echoes = rig.round_trip(&service, async |dialer| {
        let mut socket = dialer.open("/").await;
        let mut echoes = Vec::new();
        for message in &messages {
            socket.say(message.clone()).await;
            echoes.extend(socket.next().await);
        }
        echoes
    });
    assert_eq!(echoes.await, messages);
}

async fn a_subprotocol_is_agreed_and_compression_is_not(rig: Rig) {
    let service = rig.service(echo).await;
    let headers = [
        ("sec-websocket-protocol", "chat.v1, chat.v2"),
        ("sec-websocket-extensions", "permessage-deflate"),
    ];
    rig.round_trip(&service, async |dialer| {
        let mut socket = dialer.try_open("/", &headers).await.unwrap();
        socket.ask("hello").await
    })
    .await;

    assert!(!service.handshakes()[0].contains_key("sec-websocket-extensions"));
    let cassette = rig.tape.cassette();
    let agreed = cassette.entries()[0].response().headers();
    assert_eq!(agreed.get("sec-websocket-protocol").unwrap(), b"chat.v2");
    assert_omits(rig.tape.text(), &["websocket-key", "websocket-accept"]);
}

async fn a_rejected_handshake_is_rejected_again(rig: Rig) {
    let service = rig.service(echo).await;
    let status = rig.round_trip(&service, async |dialer| {
        dialer.try_open("/private", &[]).await.err()
    });
    assert_eq!(status.await, Some(403));
    assert_mentions(rig.tape.text(), &["members only"]);
}

#[tokio::test]
async fn fragments_and_the_spelling_of_json_do_not_count() {
    let rig = Rig::plain();
    let service = rig.service(echo).await;
    let recording = rig.passes(Mode::Record, &service, async |dialer| {
        dialer.open("/").await.ask(r#"{"a":1,"b":2}"#).await
    });
    let live = recording.await;

    let replayed = rig.passes(Mode::Replay, &service, async |dialer| {
        let mut socket = dialer.open("/").await;
        let start = Frame::message(r#"{"b": 2, "#, OpCode::Data(Data::Text), false);
        let end = Frame::message(r#""a": 1}"#, OpCode::Data(Data::Continue), true);
        socket.say(Message::Frame(start)).await;
        socket.ask(Message::Frame(end)).await
    });
    assert_eq!(replayed.await, live);
}

#[tokio::test]
async fn heartbeats_are_answered_however_many_there_are() {
    let rig = Rig::plain();
    let service = rig.service(async |mut socket: Socket| {
        socket.say(Message::Ping("there?".into())).await;
        while socket.0.next().await.unwrap().unwrap() != Message::Pong("there?".into()) {}
        socket.say("welcome").await;
        echo(socket).await;
    });
    let service = service.await;
    for (mode, pings) in [(Mode::Record, 1), (Mode::Replay, 0), (Mode::Replay, 3)] {
        rig.passes(mode, &service, async |dialer| {
            let mut socket = dialer.open("/").await;
            assert_eq!(socket.hear().await, "welcome");
            for _ in 0..pings {
                socket.say(Message::Ping("beat".into())).await;
                let pong = socket.0.next().await.unwrap().unwrap();
                assert_eq!(pong, Message::Pong("beat".into()));
            }
            assert_eq!(socket.ask("hello").await, "hello");
        })
        .await;
    }
}

#[tokio::test]
async fn a_stub_answers_an_applications_own_heartbeat() {
    let rig = Rig::plain();
    let service = rig.service(echo).await;
    for (mode, beats) in [(Mode::Record, 2), (Mode::Replay, 0), (Mode::Replay, 3)] {
        rig.passes(mode, &service, async |dialer| {
            let pong = Response::new().with_chunk("pong");
            let stub = Stub::new(|request| request.body() == "ping", pong);
            dialer.broker.stub(stub);
            let mut socket = dialer.open("/").await;
            for _ in 0..beats {
                assert_eq!(socket.ask("ping").await, "pong");
            }
            assert_eq!(socket.ask("hello").await, "hello");
        })
        .await;
    }
}
