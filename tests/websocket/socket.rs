//! Either end of a WebSocket, for a test to talk through.

use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// What [`Socket::hear`] gives once the connection is gone.
pub const GONE: &str = "gone";

pub struct Socket(pub WebSocketStream<Box<dyn Stream>>);

impl Socket {
    pub async fn say(&mut self, message: impl Into<Message>) {
        self.0.send(message.into()).await.unwrap();
    }

    /// The next message that is no ping or pong.
    pub async fn next(&mut self) -> Option<Message> {
        loop {
            match self.0.next().await?.ok()? {
                Message::Ping(_) | Message::Pong(_) => {}
                message => return Some(message),
            }
        }
    }

    /// The same as text. A close frame reads `close CODE REASON`.
    pub async fn hear(&mut self) -> String {
        match self.next().await {
            Some(Message::Close(Some(frame))) => format!("close {} {}", frame.code, frame.reason),
            Some(Message::Close(None)) => "close".into(),
            Some(message) => message.to_string(),
            None => GONE.into(),
        }
    }

    pub async fn ask(&mut self, message: impl Into<Message>) -> String {
        self.say(message).await;
        self.hear().await
    }
}

pub fn close(code: u16, reason: &str) -> Message {
    Message::Close(Some(CloseFrame {
        code: code.into(),
        reason: reason.into(),
    }))
}
