//! A panic, over a WebSocket. To record, start a server that answers `TEA` with `{"cents": 300}`.

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;

use crate::Result;

pub struct Ticker {
    pub url: String,
}

impl Ticker {
    pub async fn quote(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.ask().await?)?)
    }

    pub async fn quote_trusting_the_message(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.ask().await?).expect("a quote is JSON"))
    }

    async fn ask(&self) -> Result<String> {
        let (mut socket, _) = tokio_tungstenite::connect_async(&self.url).await?;
        socket.send("TEA".into()).await?;
        let message = socket.next().await.ok_or("the ticker has left")??;
        Ok(message.to_text()?.into())
    }
}

#[cfg(test)]
mod tests {
    use replay_runtime::cassette;
    use replay_runtime::http::Server;

    use super::*;

    fn ticker() -> Ticker {
        let server = Server::start("ws://127.0.0.1:8431/quotes");
        Ticker {
            url: server.unwrap().url().into(),
        }
    }

    #[cassette("quote")]
    #[tokio::test]
    async fn panics() {
        let quote = ticker().quote_trusting_the_message().await.unwrap();
        assert_eq!(quote["cents"], 300);
    }

    #[cassette("quote")]
    #[tokio::test]
    async fn passes_the_error_on() {
        assert_eq!(ticker().quote().await.unwrap()["cents"], 300);
    }
}
