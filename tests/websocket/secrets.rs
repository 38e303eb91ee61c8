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
