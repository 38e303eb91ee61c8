//! Scripts whose calls share a connection. They were recorded from servers at the addresses that
//! they name, which a replay never connects to.

use futures_util::{SinkExt, StreamExt};
use http_body_util::BodyExt;
use replay_runtime::http::{Layer, Listen};
use serde_json::json;
use tokio::net::TcpStream;
use tokio_postgres::NoTls;
use tokio_tungstenite::tungstenite::Message;
use tower::{BoxError, Layer as _, ServiceExt};
use uuid::Uuid;

use super::grpc_wire::{Inbox, Outbox};
use super::session::{Case, Session};
use crate::support::runtime::block_on;
use crate::support::tokens::opaque;

pub const CASES: &[Case] = &[
    Case {
        name: "postgres",
        settings: r#"generated = ["uuid"]"#,
        script: postgres,
    },
    Case {
        name: "redis",
        settings: r#"generated = ["uuid"]"#,
        script: redis,
    },
    Case {
        name: "websocket",
        settings: "",
        script: websocket,
    },
    Case {
        name: "grpc",
        settings: "",
        script: grpc,
    },
];

fn listen(s: &Session) -> Listen {
    Listen::new().with_broker(s.broker.clone())
}

fn postgres(s: &Session) {
    let server = listen(s)
        .postgres("postgres://shop@127.0.0.1:15439/postgres")
        .unwrap();
    // An error ends the script. The run has failed by then, or fails for its unused entries.
    let _: Result<(), tokio_postgres::Error> = block_on(async {
        let (mut client, connection) = tokio_postgres::connect(server.url(), NoTls).await?;
        tokio::spawn(connection);
        let table = "CREATE TEMPORARY TABLE users (id uuid, name text, password text, age int)";
        client.batch_execute(table).await?;

        let id = Uuid::new_v4();
        let name = s.vary("a parameter", "Ada", "Bob");
        let password = opaque(s.vary("a password", 1, 2));
        let insert = "INSERT INTO users (id, name, password, age) VALUES ($1, $2, $3, 36)";
        let transaction = client.transaction().await?;
        s.expect(
            transaction
                .execute(insert, &[&id, &name, &password])
                .await?,
            1,
        );
        let update = "UPDATE users SET age = age + 1";
        if s.vary("a write leaves its transaction", true, false) {
            transaction.execute(update, &[]).await?;
            match s.vary("a rollback for a commit", true, false) {
                true => transaction.commit().await?,
                false => transaction.rollback().await?,
            }
        } else {
            transaction.commit().await?;
            client.execute(update, &[]).await?;
        }

        let select = s.vary(
            "a statement",
            "SELECT id, name, age, password FROM users WHERE id = $1",
            "SELECT id, name, age, password FROM users WHERE id <> $1",
        );
        let row = client
            .query_one(select, &[&s.vary("another id", id, Uuid::new_v4())])
            .await?;
        s.expect(
            (
                row.get::<_, Uuid>(0),
                row.get::<_, &str>(1),
                row.get::<_, i32>(2),
            ),
            (id, "Ada", 37),
        );
        s.note(row.get::<_, &str>(3));
        let role = format!(
            "BEGIN; CREATE ROLE ada PASSWORD '{}'; ROLLBACK",
            opaque(s.vary("a password in a statement", 3, 4))
        );
        client.batch_execute(&role).await?;
        let error = client.batch_execute("SELECT 1 / 0").await.unwrap_err();
        s.expect(error.code().map(|state| state.code()), Some("22012"));
        Ok(())
    });
}

fn redis(s: &Session) {
    let server = listen(s).redis("redis://127.0.0.1:16399").unwrap();
    let mut connection = redis::Client::open(server.url())
        .unwrap()
        .get_connection()
        .unwrap();
    let mut send = |line: &str| {
        let mut command = redis::Cmd::new();
        command.arg(Vec::from_iter(line.split(' ')));
        match command.query(&mut connection) {
            Ok(redis::Value::BulkString(bytes)) => String::from_utf8(bytes).unwrap(),
            other => format!("{other:?}"),
        }
    };
    let id = Uuid::new_v4();
    send("FLUSHALL");
    send(&format!(
        "SET lock {id} NX EX {}",
        s.vary("an option", 30, 31)
    ));
    s.expect(send("GET lock"), id.to_string());
    send(&format!(
        "SET order:{} tea",
        s.vary("another id", id, Uuid::new_v4())
    ));
    send(&format!(
        "HSET user name {} password {}",
        s.vary("a field", "Ada", "Bob"),
        opaque(s.vary("a password", 1, 2))
    ));
    s.note(send("HGET user password"));
    send(&format!(
        "SET session {}",
        json!({"access_token": opaque(s.vary("a token in JSON", 3, 4))})
    ));
    s.note(send("GET session"));

    send("WATCH count");
    send("MULTI");
    send("INCR count");
    let [first, second] = s.vary(
        "a write leaves its transaction",
        ["INCR total", "EXEC"],
        ["EXEC", "INCR total"],
    );
    send(first);
    s.expect(send(second), "Ok(array([int(1), int(1)]))");
    send(s.vary("the database", "SELECT 1", "SELECT 2"));
    s.expect(send("GET count"), "Ok(nil)");
}

/// The server sent each message back.
fn websocket(s: &Session) {
    let server = listen(s).server("ws://127.0.0.1:16393").unwrap();
    let address = server.url().strip_prefix("ws://").unwrap();
    block_on(async {
        let key = opaque(s.vary("a key in the handshake", 1, 2));
        let url = format!(
            "ws://{address}/{}?api_key={key}",
            s.vary("the path", "chat", "news")
        );
        let stream = TcpStream::connect(address).await.unwrap();
        let (mut socket, _) = tokio_tungstenite::client_async(url, stream).await.ok()?;
        let mut ask = async |message: Message| {
            socket.send(message).await.ok()?;
            socket.next().await?.ok()
        };
        let login = json!({"password": opaque(s.vary("a password", 3, 4))});
        s.note(ask(Message::text(login.to_string())).await?);
        let rpc = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
        let words = s
            .vary("the order of messages", ["one", "two"], ["two", "one"])
            .map(Message::text);
        let bytes = Message::binary(vec![0, 255, s.vary("a byte", 1, 2)]);
        for message in words
            .into_iter()
            .chain([bytes, Message::text(rpc.to_string())])
        {
            s.expect(ask(message.clone()).await?, message);
        }
        ask(Message::Close(None)).await
    });
}

/// Two calls that stream both ways, to a service that answers each word in capitals.
fn grpc(s: &Session) {
    let service = tower::service_fn(async |request: http::Request<replay_runtime::http::Body>| {
        let body = request.into_body().map_err(BoxError::from).boxed_unsync();
        let mut inbox = Inbox::new(body, Default::default());
        let (outbox, body) = Outbox::open();
        tokio::spawn(async move {
            outbox.send("ready");
            while let Some(word) = inbox.next().await {
                outbox.send(&word.to_uppercase());
            }
            outbox.finish("0");
        });
        http::Response::builder()
            .header("content-type", "application/grpc")
            .body(body)
    });
    let layer = Layer::new().with_broker(s.broker.clone());
    let talk = async |words: [&str; 2]| {
        let (outbox, body) = Outbox::open();
        let request = http::Request::post("https://api.test/words.Words/Shout")
            .header("content-type", "application/grpc")
            .header(
                "authorization",
                format!("Bearer {}", opaque(s.vary("a token", 1, 2))),
            );
        let response = layer.layer(service).oneshot(request.body(body).unwrap());
        let (head, body) = response.await.ok()?.into_parts();
        let mut inbox = Inbox::new(body.map_err(Into::into).boxed_unsync(), head.headers);
        s.expect(inbox.next().await?, "ready");
        for word in words {
            outbox.send(word);
            s.expect(inbox.next().await?, word.to_uppercase());
        }
        drop(outbox);
        inbox.rest().await;
        s.expect(inbox.status(), Some("0"));
        Some(())
    };
    block_on(async {
        let [b, d] = s.vary("two conversations swap a message", ["b", "d"], ["d", "b"]);
        talk([s.vary("a message", "a", "z"), b]).await;
        talk(["c", d]).await;
    });
}
