//! Each socket gets its own messages, after what caused them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use replay_runtime::http::Server;
use replay_runtime::{ErrorKind, Mode};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::broadcast;
use tokio::time::timeout;
use uuid::Uuid;

use crate::rig::{Dialer, Rig};
use crate::service::echo;
use crate::socket::{GONE, Socket};
use crate::support::text::assert_mentions;

through_each_way!(
    replies_may_come_out_of_order,
    two_sockets_to_one_url_keep_their_own_messages,
    a_reconnect_gets_the_second_conversation,
);

async fn replies_may_come_out_of_order(rig: Rig) {
    let service = rig.service(async |mut socket: Socket| {
        let (first, second) = (socket.hear().await, socket.hear().await);
        socket.say(second).await;
        socket.say(first).await;
        echo(socket).await;
    });
    let service = service.await;
    let replies = rig.round_trip(&service, async |dialer| {
        let mut socket = dialer.open("/").await;
        socket.say("slow").await;
        [socket.ask("quick").await, socket.hear().await]
    });
    assert_eq!(replies.await, ["quick", "slow"]);
}

async fn two_sockets_to_one_url_keep_their_own_messages(mut rig: Rig) {
    rig.tape = rig.tape.with(|b| b.ordered(false));
    let service = rig.service(async |mut socket: Socket| {
        let room = socket.hear().await;
        socket.say("joined").await;
        while socket.hear().await == "where?" {
            socket.say(room.as_str()).await;
        }
    });
    let service = service.await;
    let visit = async |dialer: &Dialer, rooms: [&str; 2]| {
        let mut sockets = [dialer.open("/").await, dialer.open("/").await];
        for (socket, room) in sockets.iter_mut().zip(rooms) {
            socket.ask(room).await;
        }
        for (socket, room) in sockets.iter_mut().zip(rooms).rev() {
            assert_eq!(socket.ask("where?").await, room);
        }
    };
    rig.round_trip(&service, async |dialer| {
        visit(dialer, ["red", "blue"]).await
    })
    .await;
    let swapped = async |dialer: &Dialer| visit(dialer, ["blue", "red"]).await;
    rig.passes(Mode::Replay, &service, swapped).await;
}

async fn a_reconnect_gets_the_second_conversation(rig: Rig) {
    let visits = Arc::new(AtomicUsize::new(0));
    let service = rig.service(move |mut socket: Socket| {
        let visit = visits.fetch_add(1, Ordering::SeqCst) % 2;
        async move {
            socket.hear().await;
            if visit == 1 {
                socket.say("second time lucky").await;
                echo(socket).await;
            }
        }
    });
    let service = service.await;
    let replies = rig.round_trip(&service, async |dialer| {
        let first = dialer.open("/").await.ask("hello").await;
        [first, dialer.open("/").await.ask("hello").await]
    });
    assert_eq!(replies.await, [GONE, "second time lucky"]);
}

#[tokio::test]
async fn a_push_comes_after_the_http_call_that_caused_it() {
    let (orders, _) = broadcast::channel::<()>(1);
    let announce = orders.clone();
    let api = axum::Router::new().fallback(async move || drop(announce.send(())));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let api_url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, api).await });

    let rig = Rig::plain();
    let service = rig.service(move |mut socket: Socket| {
        let mut orders = orders.subscribe();
        async move {
            socket.say("listening").await;
            orders.recv().await.unwrap();
            socket.say("new order").await;
            echo(socket).await;
        }
    });
    rig.round_trip(&service.await, async |dialer| {
        let api = dialer.within(|| Server::start(&api_url)).unwrap();
        let http = reqwest::Client::builder().tls_certs_only([]).no_proxy();
        let http = http.build().unwrap();
        let mut socket = dialer.open("/").await;
        assert_eq!(socket.hear().await, "listening");
        assert!(
            timeout(Duration::from_millis(30), socket.hear())
                .await
                .is_err()
        );

        http.post(api.url()).send().await.unwrap();
        assert_eq!(socket.hear().await, "new order");
    })
    .await;
}

#[tokio::test]
async fn where_a_turn_ends_leaves_the_file_alone() {
    let rig = Rig::plain();
    let calls = async |dialer: &Dialer| {
        let mut socket = dialer.open("/").await;
        let first = socket.ask("one").await;
        [first, socket.ask("two").await, socket.hear().await]
    };
    let early = rig.service(async |mut socket: Socket| {
        socket.hear().await;
        socket
            .0
            .get_mut()
            .write_all(b"\x81\x01a\x81\x01b")
            .await
            .unwrap();
        socket.hear().await;
        socket.say("c").await;
        echo(socket).await;
    });
    let late = rig.service(async |mut socket: Socket| {
        socket.hear().await;
        socket.ask("a").await;
        socket.say("b").await;
        socket.say("c").await;
        echo(socket).await;
    });
    rig.passes(Mode::Record, &early.await, calls).await;
    let file = rig.tape.text();
    let replies = rig.passes(Mode::Record, &late.await, calls).await;

    assert_eq!(replies, ["a", "b", "c"]);
    assert_eq!(rig.tape.text(), file);
}

#[tokio::test]
async fn verify_fails_on_a_field_that_is_gone() {
    let rig = Rig::plain();
    let answering = |reply: &'static str| {
        rig.service(move |mut socket: Socket| async move {
            socket.hear().await;
            socket.say(reply).await;
            echo(socket).await;
        })
    };
    let calls = async |dialer: &Dialer| dialer.open("/").await.ask("price?").await;
    let recorded = r#"{"price":1}"#;
    rig.passes(Mode::Record, &answering(recorded).await, calls)
        .await;

    let dearer = answering(r#"{"price":2}"#).await;
    assert_eq!(rig.passes(Mode::Verify, &dearer, calls).await, recorded);

    let renamed = answering(r#"{"cost":1}"#).await;
    let drift = (Mode::Verify, ErrorKind::Drift);
    let (_, report) = rig.fails(drift, &renamed, calls).await;
    assert_mentions(report, &["$.price"]);
}

#[tokio::test]
async fn verify_sends_the_id_that_an_earlier_message_has_issued_today() {
    let rig = Rig::plain();
    let issuing = |id: u32| {
        rig.service(move |mut socket: Socket| async move {
            socket.hear().await;
            socket.say(json!({"order_id": id}).to_string()).await;
            let expected = json!({"order_id": id}).to_string();
            let is_own = socket.hear().await == expected;
            socket
                .say(if is_own { "[]" } else { "no such order" })
                .await;
            echo(socket).await;
        })
    };
    let calls = async |dialer: &Dialer| {
        let mut socket = dialer.open("/").await;
        let order = socket.ask("buy").await;
        socket.ask(order.as_str()).await
    };
    rig.passes(Mode::Record, &issuing(1).await, calls).await;
    assert_eq!(
        rig.passes(Mode::Verify, &issuing(7).await, calls).await,
        "[]"
    );
}

#[tokio::test]
async fn a_reply_has_the_id_that_the_client_made_up_today() {
    let rig = Rig::plain().with(|builder| builder.generated(["uuid"]));
    let service = rig.service(async |mut socket: Socket| {
        let calls = [socket.hear().await, socket.hear().await];
        for call in calls.iter().rev() {
            let call: Value = serde_json::from_str(call).unwrap();
            socket
                .say(json!({"id": call["id"], "result": call["params"]}).to_string())
                .await;
        }
        echo(socket).await;
    });
    rig.round_trip(&service.await, async |dialer| {
        let mut socket = dialer.open("/").await;
        let orders = [(); 2].map(|()| (fastrand::u32(..), [Uuid::new_v4().to_string()]));
        for (id, order) in &orders {
            let call = json!({"jsonrpc": "2.0", "id": id, "method": "buy", "params": order});
            socket.say(call.to_string()).await;
        }
        for (id, order) in orders.iter().rev() {
            let reply = json!({"id": id, "result": order});
            assert_eq!(socket.hear().await, reply.to_string());
        }
    })
    .await;
}
