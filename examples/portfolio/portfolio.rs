//! The code under test: holdings in Postgres, prices from a WebSocket, and a cache of them in
//! Redis.

use futures_util::{SinkExt, StreamExt};
use redis::AsyncCommands;
use redis::aio::MultiplexedConnection;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_postgres::NoTls;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The tables are temporary, so that the example leaves nothing in your database.
const SCHEMA: &str = "
    CREATE TEMPORARY TABLE account (cash bigint NOT NULL);
    CREATE TEMPORARY TABLE purchases (symbol text NOT NULL, count bigint NOT NULL);
    INSERT INTO account VALUES (0)";
const CACHE_SECONDS: u64 = 60;

/// Where the service's three dependencies are.
pub struct Urls {
    pub database: String,
    pub cache: String,
    pub quotes: String,
}

/// What a portfolio is worth, in cents.
#[derive(Debug, PartialEq)]
pub struct Summary {
    pub cash: i64,
    pub shares: i64,
}

/// One customer's cash and shares.
pub struct Portfolio {
    database: tokio_postgres::Client,
    cache: MultiplexedConnection,
    quotes: WebSocketStream<MaybeTlsStream<TcpStream>>,
}

impl Portfolio {
    pub async fn open(urls: &Urls) -> Result<Self> {
        let (database, connection) = tokio_postgres::connect(&urls.database, NoTls).await?;
        tokio::spawn(connection);
        database.batch_execute(SCHEMA).await?;

        let cache = redis::Client::open(urls.cache.as_str())?
            .get_multiplexed_async_connection()
            .await?;
        let (quotes, _) = tokio_tungstenite::connect_async(&urls.quotes).await?;
        Ok(Self {
            database,
            cache,
            quotes,
        })
    }

    pub async fn deposit(&self, cents: i64) -> Result<()> {
        let statement = "UPDATE account SET cash = cash + $1";
        self.database.execute(statement, &[&cents]).await?;
        Ok(())
    }

    pub async fn buy(&mut self, symbol: &str, count: i64) -> Result<()> {
        let cost = self.price(symbol).await? * count;
        let transaction = self.database.transaction().await?;
        let insert = "INSERT INTO purchases (symbol, count) VALUES ($1, $2)";
        transaction.execute(insert, &[&symbol, &count]).await?;
        let pay = "UPDATE account SET cash = cash - $1 WHERE cash >= $1";
        if transaction.execute(pay, &[&cost]).await? == 0 {
            transaction.rollback().await?;
            return Err("not enough cash".into());
        }
        Ok(transaction.commit().await?)
    }

    pub async fn summary(&mut self) -> Result<Summary> {
        let account = self
            .database
            .query_one("SELECT cash FROM account", &[])
            .await?;
        let cash = account.get("cash");
        let mut shares = 0;
        for row in self
            .database
            .query("SELECT symbol, count FROM purchases", &[])
            .await?
        {
            let count: i64 = row.get("count");
            shares += self.price(row.get("symbol")).await? * count;
        }
        Ok(Summary { cash, shares })
    }

    async fn price(&mut self, symbol: &str) -> Result<i64> {
        let key = format!("portfolio:price:{symbol}");
        if let Some(cents) = self.cache.get(&key).await? {
            return Ok(cents);
        }
        let question = json!({"quote": symbol}).to_string();
        self.quotes.send(question.into()).await?;
        let message = self.quotes.next().await.ok_or("the exchange has left")??;
        let quote: Value = serde_json::from_str(message.to_text()?)?;
        let cents = quote["cents"].as_i64().ok_or("no such symbol")?;
        let () = self.cache.set_ex(&key, cents, CACHE_SECONDS).await?;
        Ok(cents)
    }
}
