//! How a socket closes.

use futures_util::{SinkExt, StreamExt};
use replay_runtime::http::Listen;
use replay_runtime::{ErrorKind, Mode};
use tokio::sync::mpsc;
use tokio_tungstenite::connect_async;

use crate::rig::{Dialer, Rig};
use crate::service::{Service, echo};
use crate::socket::{Socket, close};
use crate::support::runtime::block_on;
use crate::support::tape::Tape;
use crate::support::text::assert_omits;

through_each_way!(
    the_servers_close_code_is_replayed,
    replies_arrive_before_the_echo_of_the_clients_close,
    a_last_message_that_nobody_waits_for_is_still_checked,
);

async fn the_servers_close_code_is_replayed(rig: Rig) {
    let service = rig.service(async |mut socket: Socket| {
        socket.hear().await;
        socket.say("bye").await;
        socket.ask(close(4008, "too fast")).await;
    });
    let service = service.await;
    let heard = rig.round_trip(&service, async |dialer| {
        let mut socket = dialer.open("/").await;
        [socket.ask("hello").await, socket.hear().await]
    });
    assert_eq!(heard.await, ["bye", "close 4008 too fast"]);
}

async fn replies_arrive_before_the_echo_of_the_clients_close(rig: Rig) {
    let service = rig.service(echo).await;
    let heard = rig.round_trip(&service, async |dialer| {
        let mut socket = dialer.open("/").await;
        socket.say("last words").await;
        [socket.ask(close(1000, "done")).await, socket.hear().await]
    });
    assert_eq!(heard.await, ["last words", "close 1000 done"]);
}

async fn a_last_message_that_nobody_waits_for_is_still_checked(rig: Rig) {
    let service = rig.service(async |mut socket: Socket| while socket.next().await.is_some() {});
    let service = service.await;
    let saying = |text| async move |dialer: &Dialer| dialer.open("/").await.say(text).await;
    rig.round_trip(&service, saying("one")).await;
    rig.fails((Mode::Replay, ErrorKind::Miss), &service, saying("two"))
        .await;

    let silent = async |dialer: &Dialer| drop(dialer.open("/").await);
    rig.fails((Mode::Replay, ErrorKind::Unused), &service, silent)
        .await;
}

#[tokio::test]
async fn the_clients_close_code_counts_unless_it_is_an_ordinary_one() {
    let rig = Rig::plain();
    let (heard, mut codes) = mpsc::unbounded_channel();
    let service = rig.service(move |mut socket: Socket| {
        let heard = heard.clone();
        async move {
            heard.send(socket.hear().await).unwrap();
            socket.next().await;
        }
    });
    let service = service.await;
    let closing =
        |code| async move |dialer: &Dialer| dialer.open("/").await.ask(close(code, "why")).await;

    assert_eq!(
        rig.round_trip(&service, closing(4001)).await,
        "close 4001 why"
    );
    assert_eq!(codes.recv().await.unwrap(), "close 4001 why");
    rig.fails((Mode::Replay, ErrorKind::Miss), &service, closing(4002))
        .await;

    rig.passes(Mode::Record, &service, closing(1000)).await;
    rig.passes(Mode::Replay, &service, async |dialer| {
        drop(dialer.open("/").await)
    })
    .await;
}

#[test]
fn a_server_that_ends_with_its_test_is_no_failure() {
    let tape = Tape::new();
    for _ in 0..10 {
        let broker = tape.broker(Mode::Record);
        block_on(async {
            let service = Service::start(None, echo).await;
            let listen = Listen::new().with_broker(broker.clone());
            let server = listen.server(&service.origin).unwrap();
            let (mut socket, _) = connect_async(format!("{}/", server.url())).await.unwrap();
            socket.send("hello".into()).await.unwrap();
            socket.next().await.unwrap().unwrap();
        });
        broker.finish().unwrap();
        assert_omits(tape.text(), &["cut-short"]);
    }
}
