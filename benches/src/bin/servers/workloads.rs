//! What the clients do. Each checks every answer.

use std::env;

use anyhow::{Context, Result, ensure};
use futures_util::future::LocalBoxFuture;
use futures_util::{SinkExt, StreamExt};
use mysql_async::prelude::Queryable;
use redis::aio::MultiplexedConnection;
use redis::{AsyncCommands, AsyncConnectionConfig};
use tokio_postgres::NoTls;
use tokio_tungstenite::tungstenite::Message;

use crate::echo;

pub struct Workload {
    pub name: &'static str,
    pub usual_size: i32,
    /// Gives the real server's URL.
    pub server: fn() -> Result<String>,
    pub run: fn(String, i32) -> LocalBoxFuture<'static, Result<()>>,
}

macro_rules! workloads {
    ($($run:ident: $size:literal, $server:expr;)*) => {
        &[$(Workload {
            name: stringify!($run),
            usual_size: $size,
            server: $server,
            run: |url, size| Box::pin($run(url, size)),
        }),*]
    };
}

pub const WORKLOADS: &[Workload] = workloads! {
    postgres_statements: 500, || variable("DATABASE_URL");
    postgres_rows: 10_000, || variable("DATABASE_URL");
    mysql_statements: 500, || variable("MYSQL_URL");
    redis_commands: 500, || variable("REDIS_URL");
    redis_pipeline: 500, || variable("REDIS_URL");
    websocket_messages: 100, echo::websocket;
    grpc_calls: 100, echo::grpc;
};

fn variable(name: &str) -> Result<String> {
    env::var(name).with_context(|| format!("{name} is not set"))
}

async fn postgres(url: &str) -> Result<tokio_postgres::Client> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

async fn postgres_statements(url: String, count: i32) -> Result<()> {
    let client = postgres(&url).await?;
    let statement = client.prepare("SELECT $1 * 2 AS double").await?;
    for number in 0..count {
        let row = client.query_one(&statement, &[&number]).await?;
        ensure!(row.get::<_, i32>(0) == number * 2);
    }
    Ok(())
}

async fn postgres_rows(url: String, count: i32) -> Result<()> {
    let sql = "SELECT n AS id, 'user' || n || '@example.com' AS email, n % 2 = 0 AS is_active, \
               timestamptz '2020-01-01 00:00+00' + n * interval '1 minute' AS joined \
               FROM generate_series(1, $1) n";
    let rows = postgres(&url).await?.query(sql, &[&count]).await?;
    ensure!(rows.iter().map(|row| row.get::<_, i32>(0)).eq(1..=count));
    Ok(())
}

async fn mysql_statements(url: String, count: i32) -> Result<()> {
    let options = mysql_async::OptsBuilder::from_opts(&*url).prefer_socket(false);
    let mut connection = mysql_async::Conn::new(options).await?;
    let statement = connection.prep("SELECT ? * 2 AS twice").await?;
    for number in 0..count {
        ensure!(connection.exec_first(&statement, (number,)).await? == Some(number * 2));
    }
    Ok(connection.disconnect().await?)
}

async fn redis(url: String) -> Result<MultiplexedConnection> {
    // A slow answer is to be measured, and not to end the run.
    let config = AsyncConnectionConfig::new().set_response_timeout(None);
    let client = redis::Client::open(url)?;
    let connecting = client.get_multiplexed_async_connection_with_config(&config);
    Ok(connecting.await?)
}

async fn redis_commands(url: String, count: i32) -> Result<()> {
    let mut connection = redis(url).await?;
    for number in 0..count / 2 {
        let key = format!("benchmark:{number}");
        let () = connection.set(&key, number).await?;
        ensure!(connection.get::<_, i32>(&key).await? == number);
    }
    Ok(())
}

async fn redis_pipeline(url: String, count: i32) -> Result<()> {
    let mut pipeline = redis::pipe();
    for number in 0..count / 2 {
        let key = format!("benchmark:{number}");
        pipeline.set(&key, number).ignore().get(&key);
    }
    let numbers: Vec<i32> = pipeline.query_async(&mut redis(url).await?).await?;
    ensure!(numbers.into_iter().eq(0..count / 2));
    Ok(())
}

async fn websocket_messages(url: String, count: i32) -> Result<()> {
    let (mut socket, _) = tokio_tungstenite::connect_async(url).await?;
    for number in 0..count {
        let message = Message::text(format!(r#"{{"type":"move","step":{number}}}"#));
        socket.send(message.clone()).await?;
        ensure!(socket.next().await.transpose()? == Some(message));
    }
    socket.close(None).await?;
    while socket.next().await.transpose()?.is_some() {}
    Ok(())
}

async fn grpc_calls(url: String, count: i32) -> Result<()> {
    // It needs no roots, and reading them would take longer than the calls.
    let client = reqwest::Client::builder().tls_certs_only([]);
    let client = client.http2_prior_knowledge().build()?;
    for number in 0..count {
        // A frame whose message has one string.
        let frame = format!("\0\0\0\0\x0c\x0a\x0aitem {number:05}");
        let request = client.post(format!("{url}/shop.Items/Get"));
        let request = request.header("content-type", "application/grpc");
        ensure!(request.body(frame.clone()).send().await?.bytes().await? == frame);
    }
    Ok(())
}
