//! A stock exchange on loopback, which quotes prices over a WebSocket.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::{Message, Result};

/// Gives its URL.
pub async fn start() -> std::io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("ws://{}/quotes", listener.local_addr()?);
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream));
        }
    });
    Ok(url)
}

async fn serve(stream: TcpStream) -> Result<()> {
    let mut socket = tokio_tungstenite::accept_async(stream).await?;
    while let Some(Ok(Message::Text(text))) = socket.next().await {
        let question: Value = serde_json::from_str(&text).unwrap_or_default();
        let cents = match question["quote"].as_str() {
            Some("TEA") => Some(300),
            Some("COCOA") => Some(450),
            _ => None,
        };
        let quote = json!({"symbol": question["quote"], "cents": cents});
        socket.send(quote.to_string().into()).await?;
    }
    Ok(())
}
