//! A cassette that is never recorded again still gives the messages that its server gave.

use replay_runtime::Mode;
use replay_runtime::http::Listen;
use rstest::rstest;
use tokio::net::TcpStream;
use tokio_tungstenite::client_async;
use tokio_tungstenite::tungstenite::Message;

use crate::socket::{Socket, Stream};
use crate::support::tape::Tape;

#[rstest]
#[case::format_2(include_str!("../frozen/format2/websocket.json"))]
#[case::format_3(include_str!("../frozen/format3/websocket.json"))]
#[tokio::test]
async fn the_frozen_cassette_replays(#[case] cassette: &str) {
    let broker = Tape::new().holding(cassette).broker(Mode::Replay);
    let listen = Listen::new().with_broker(broker.clone());
    let server = listen.server("ws://127.0.0.1:16392").unwrap();
    let address = server.url().strip_prefix("ws://").unwrap();
    let stream: Box<dyn Stream> = Box::new(TcpStream::connect(address).await.unwrap());
    let (socket, _) = client_async(format!("ws://{address}/chat"), stream)
        .await
        .unwrap();
    let mut socket = Socket(socket);

    assert_eq!(socket.hear().await, "welcome");
    for message in [
        Message::text(r#"{"a":1}"#),
        Message::binary("plain"),
        Message::binary(&b"\0\xff"[..]),
    ] {
        socket.say(message.clone()).await;
        assert_eq!(socket.next().await, Some(message));
    }
    assert_eq!(socket.ask("bye").await, "close 4001 done");
    broker.finish().unwrap();
}
