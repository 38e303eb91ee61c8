//! An unsafe retry, over Redis. To record, start an empty server on its usual port.

use redis::Cmd;

use crate::{Result, retry};

pub struct Counter {
    pub url: String,
}

impl Counter {
    /// A second `INCR` counts the visit twice.
    pub async fn add_a_visit(&self) -> Result {
        self.send(redis::cmd("INCR").arg("visits")).await
    }

    /// A second `SADD` has no effect.
    pub async fn add_a_visitor(&self) -> Result {
        self.send(redis::cmd("SADD").arg("visitors").arg("ada"))
            .await
    }

    async fn send(&self, command: &Cmd) -> Result {
        let client = redis::Client::open(self.url.as_str())?;
        retry::bounded(async || {
            let connecting = client.get_multiplexed_async_connection();
            Ok(command.exec_async(&mut connecting.await?).await?)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use replay_runtime::cassette;
    use replay_runtime::redis::Server;

    use super::*;

    fn counter() -> Counter {
        let server = Server::start("redis://127.0.0.1:6379");
        Counter {
            url: server.unwrap().url().into(),
        }
    }

    #[cassette("visit")]
    #[tokio::test]
    async fn retries_an_increment() -> Result {
        counter().add_a_visit().await
    }

    #[cassette("visitor")]
    #[tokio::test]
    async fn retries_an_addition_to_a_set() -> Result {
        counter().add_a_visitor().await
    }
}
