//! No secret of a handshake or a message is stored.

use replay_runtime::Mode;
use serde_json::{Value, json};

use crate::rig::{Dialer, Rig};
use crate::service::echo;
use crate::socket::Socket;
use crate::support::tokens::{assert_hidden, opaque};

through_each_way!(a_token_in_the_handshake_or_the_first_message_is_not_stored);

async fn a_token_in_the_handshake_or_the_first_message_is_not_stored(rig: Rig) {
    let service = rig.service(echo).await;
    let logging_in = |seed| {
        async move |dialer: &Dialer| {
            let path = format!("/?api_key={}", opaque(seed));
            let bearer = format!("Bearer {}", opaque(seed + 1));
            let socket = dialer.try_open(&path, &[("authorization", &bearer)]).await;
            let login = json!({"type": "auth", "token": opaque(seed + 2)});
            socket.unwrap().ask(login.to_string()).await
        }
    };
    rig.passes(Mode::Record, &service, logging_in(1)).await;
    for seed in 1..=3 {
        assert_hidden(rig.tape.contents(), &opaque(seed), "a WebSocket");
    }
    rig.passes(Mode::Replay, &service, logging_in(10)).await;
}

#[tokio::test]
async fn an_issued_token_is_found_in_any_kind_of_message_and_can_be_sent_back() {
    let rig = Rig::plain();
    let service = rig.service(async |mut socket: Socket| {
        let issue = |seed| json!({"session_token": opaque(seed)}).to_string();
        socket.hear().await;
        socket.say("hello").await;
        socket.say(issue(1).into_bytes()).await;
        socket.say(format!("42[\"login\",{}]", issue(2))).await;
        socket.say(issue(3)).await;
        echo(socket).await;
    });
    let service = service.await;
    for mode in [Mode::Record, Mode::Replay] {
        rig.passes(mode, &service, async |dialer| {
            let mut socket = dialer.open("/").await;
            socket.ask("log in").await;
            socket.hear().await;
            socket.hear().await;
            let issued: Value = serde_json::from_str(&socket.hear().await).unwrap();
            let resume = format!("resume {}", issued["session_token"].as_str().unwrap());
            assert_eq!(socket.ask(resume.as_str()).await, resume);
        })
        .await;
    }
    for seed in 1..=3 {
        assert_hidden(rig.tape.contents(), &opaque(seed), "a server's message");
    }
}

const SUBPROTOCOLS: &str = "sec-websocket-protocol";

/// The service chooses the last subprotocol, and the client refuses one that it did not offer.
async fn assert_offer_is_hidden(rig: Rig, offer: &str, stored_choice: &str) {
    let service = rig.service(echo).await;
    for (mode, key) in [
        (Mode::Record, opaque(1)),
        (Mode::Replay, opaque(2)),
        (Mode::Replay, "test".into()),
    ] {
        let offer = offer.replace("KEY", &key);
        rig.passes(mode, &service, async |dialer| {
            let socket = dialer.try_open("/", &[(SUBPROTOCOLS, &offer)]).await;
            assert_eq!(socket.unwrap().ask("hello").await, "hello");
        })
        .await;
    }
    assert_hidden(rig.tape.contents(), &opaque(1), offer);
    let cassette = rig.tape.cassette();
    let chosen = cassette.entries()[0].response().headers().get(SUBPROTOCOLS);
    assert_eq!(chosen.unwrap(), stored_choice.as_bytes());
}

#[tokio::test]
async fn a_key_in_a_subprotocol_is_not_stored_and_the_handshake_replays() {
    for (offer, chosen) in [
        ("bearer, KEY, chat.v2", "chat.v2"),
        ("bearer, KEY", "REDACTED"),
        ("vendor-api-key.KEY, realtime", "realtime"),
        ("realtime, vendor-api-key.KEY", "vendor-api-key.REDACTED"),
    ] {
        assert_offer_is_hidden(Rig::plain(), offer, chosen).await;
    }
}

#[tokio::test]
async fn redacting_the_subprotocols_leaves_the_chosen_one() {
    for (offer, chosen) in [
        ("KEY, graphql-ws", "graphql-ws"),
        ("v1, KEY", "REDACTED_subprotocol_1"),
    ] {
        let rig = Rig::plain().with(|builder| builder.redact([format!("header:{SUBPROTOCOLS}")]));
        assert_offer_is_hidden(rig, offer, chosen).await;
    }
}

#[tokio::test]
async fn ordinary_subprotocols_are_stored_as_they_are() {
    let offer =
        "graphql-transport-ws, v12.stomp, mqttv3.1, ocpp2.0.1, v4.channel.k8s.io, AMQPWSB10";
    let rig = Rig::plain();
    let service = rig.service(echo).await;
    rig.round_trip(&service, async |dialer| {
        let socket = dialer.try_open("/", &[(SUBPROTOCOLS, offer)]).await;
        socket.unwrap().ask("hello").await
    })
    .await;
    assert!(rig.tape.text().contains(offer));
}

#[tokio::test]
async fn the_password_of_an_irc_login_is_not_stored() {
    let rig = Rig::plain();
    let service = rig.service(echo).await;
    for (mode, seed) in [(Mode::Record, 1), (Mode::Replay, 2)] {
        rig.passes(mode, &service, async |dialer| {
            let login = format!("PASS oauth:{}", opaque(seed));
            dialer.open("/").await.ask(login).await
        })
        .await;
    }
    assert_hidden(rig.tape.contents(), &opaque(1), "PASS");
    assert!(rig.tape.text().contains("PASS oauth:REDACTED"));
}
