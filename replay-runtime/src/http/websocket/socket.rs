//! The framing of one WebSocket, to the client or to the real server.

use futures_util::stream::{BoxStream, StreamExt};
use futures_util::{SinkExt, TryStreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncWriteExt, empty, join, sink, split};
use tokio::sync::mpsc;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::syntax::MAX_BODY;

/// The messages to send. There is no bound, as a peer may write any amount before it reads.
pub(super) type Sender = mpsc::UnboundedSender<Message>;

/// The messages that arrive. Pings have been answered.
pub(super) type Messages = BoxStream<'static, Result<Message, tungstenite::Error>>;

/// Sends what `queue` yields, until its senders and the returned stream are dropped.
///
/// Each direction has a state of its own. With one for both, reading a peer's close frame would
/// echo it at once, ahead of the messages that the other side has yet to send.
pub(super) async fn open(
    connection: Upgraded,
    role: Role,
    sender: Sender,
    mut queue: mpsc::UnboundedReceiver<Message>,
) -> Messages {
    let config = WebSocketConfig::default()
        .max_message_size(Some(MAX_BODY))
        .max_frame_size(Some(MAX_BODY));
    let (input, output) = split(TokioIo::new(connection));
    let mut writer = WebSocketStream::from_raw_socket(join(empty(), output), role, None).await;
    tokio::spawn(async move {
        while let Some(message) = queue.recv().await {
            // If the peer has gone, the reader finds out.
            let _ = writer.send(message).await;
        }
        let _ = writer.get_mut().shutdown().await;
    });
    let reader = WebSocketStream::from_raw_socket(join(input, sink()), role, Some(config)).await;
    let answer_ping = move |message: &Message| {
        if let Message::Ping(payload) = message {
            let _ = sender.send(Message::Pong(payload.clone()));
        }
    };
    reader.inspect_ok(answer_ping).boxed()
}
