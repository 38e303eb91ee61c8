//! Misses, guards, and frames that break the protocol.

use replay_runtime::{ErrorKind, Mode};
use tokio::io::AsyncWriteExt;

use crate::rig::{Dialer, Rig};
use crate::service::echo;
use crate::socket::{GONE, Socket};
use crate::support::text::assert_mentions;

const MISS: (Mode, ErrorKind) = (Mode::Replay, ErrorKind::Miss);

/// The head of a masked binary frame of 1 GiB.
const HUGE: &[u8] = b"\x82\xff\0\0\0\0\x40\0\0\0mask";

through_each_way!(
    a_changed_message_closes_the_socket_and_fails_with_a_diff,
    a_changed_handshake_gets_a_500,
);

async fn a_changed_message_closes_the_socket_and_fails_with_a_diff(rig: Rig) {
    let service = rig.service(echo).await;
    let asking = |text| async move |dialer: &Dialer| dialer.open("/feed").await.ask(text).await;
    rig.passes(Mode::Record, &service, asking(r#"{"topic":"tea"}"#))
        .await;

    let (reply, report) = rig
        .fails(MISS, &service, asking(r#"{"topic":"rum"}"#))
        .await;
    assert_mentions(reply, &["close 1011 cassette miss"]);
    assert_mentions(
        report,
        &["websocket text", "/feed", r#"$.topic: "tea" → "rum""#],
    );
}

async fn a_changed_handshake_gets_a_500(rig: Rig) {
    let service = rig.service(echo).await;
    let opening = |path, subprotocol| {
        async move |dialer: &Dialer| {
            let headers = [("sec-websocket-protocol", subprotocol)];
            dialer.try_open(path, &headers).await.err()
        }
    };
    rig.passes(Mode::Record, &service, opening("/?room=1", "v1"))
        .await;
    for changed in [opening("/?room=2", "v1"), opening("/?room=1", "v2")] {
        assert_eq!(rig.fails(MISS, &service, changed).await.0, Some(500));
    }
}

#[tokio::test]
async fn the_order_the_number_and_the_kind_of_messages_count() {
    let rig = Rig::plain();
    let service = rig.service(echo).await;
    let saying = |messages: &'static [&str]| {
        async move |dialer: &Dialer| {
            let mut socket = dialer.open("/").await;
            for message in messages {
                let reply = match message.strip_prefix("binary ") {
                    Some(bytes) => socket.ask(bytes.as_bytes()).await,
                    None => socket.ask(*message).await,
                };
                if reply.starts_with("close") {
                    break;
                }
            }
        }
    };
    rig.passes(Mode::Record, &service, saying(&["a", "b"]))
        .await;
    for changed in [&["b", "a"][..], &["a", "b", "b"], &["a", "binary b"]] {
        rig.fails(MISS, &service, saying(changed)).await;
    }
}

#[tokio::test]
async fn read_only_lets_a_client_listen_but_not_send() {
    let rig = Rig::plain().with(|builder| builder.read_only(true));
    let service = rig.service(async |mut socket: Socket| {
        socket.say("news").await;
        echo(socket).await;
    });
    let service = service.await;
    rig.round_trip(&service, async |dialer| dialer.open("/").await.hear().await)
        .await;

    let refused = (Mode::Record, ErrorKind::Admission);
    let (reply, _) = rig
        .fails(refused, &service, async |dialer| {
            let mut socket = dialer.open("/").await;
            socket.hear().await;
            socket.ask("delete").await
        })
        .await;
    assert_mentions(reply, &["close 1011"]);
}

fn writing(bytes: &[u8]) -> impl AsyncFn(&Dialer) -> String {
    async move |dialer| {
        let mut socket = dialer.open("/").await;
        socket.0.get_mut().write_all(bytes).await.unwrap();
        socket.hear().await
    }
}

#[tokio::test]
async fn a_clients_bad_frame_gets_the_close_code_for_it() {
    let rig = Rig::plain();
    let service = rig.service(echo).await;
    for (frame, code) in [
        (&b"\x81\x01a"[..], "close 1002"),
        (b"\x83\x80\0\0\0\0", "close 1002"),
        (b"\x81\x81\0\0\0\0\xff", "close 1007"),
    ] {
        assert_mentions(rig.round_trip(&service, writing(frame)).await, &[code]);
    }
    let limit = (Mode::Record, ErrorKind::Limit);
    let (reply, report) = rig.fails(limit, &service, writing(HUGE)).await;
    assert_mentions(reply, &["close 1009"]);
    assert_mentions(report, &["128 MiB"]);
}

#[tokio::test]
async fn a_servers_bad_frame_fails_the_test() {
    let rig = Rig::plain();
    for (frame, kind) in [
        (&b"\x83\x00"[..], ErrorKind::Uninspectable),
        (b"\x82\x7f\0\0\0\0\x40\0\0\0", ErrorKind::Limit),
    ] {
        let service = rig.service(move |mut socket: Socket| async move {
            socket.0.get_mut().write_all(frame).await.unwrap();
            socket.next().await;
        });
        let listening = async |dialer: &Dialer| dialer.open("/").await.hear().await;
        let (heard, _) = rig
            .fails((Mode::Record, kind), &service.await, listening)
            .await;
        assert_eq!(heard, GONE);
    }
}
