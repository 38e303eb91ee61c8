//! Runs a row's `setup` in an empty schema of `DATABASE_URL`, and records its `calls`.

use std::error::Error;

use bytes::BytesMut;
use check_postgres::reset;
use replay_runtime::Mode;
use replay_runtime::postgres::Listen;
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, NoTls};

use crate::support::tape::Tape;
use crate::support::traffic::{Recording, items, text};

pub fn recorder(schema: &str) -> impl FnMut(&Value) -> Recording {
    let url = std::env::var("DATABASE_URL").expect("DATABASE_URL names a server for tests");
    let runtime = Runtime::new().unwrap();
    let direct = runtime.block_on(connect(&url, schema));
    move |row| {
        let setup = Vec::from_iter(items(&row["setup"]).iter().map(text)).join(";");
        let setup = format!("{}; {setup}", reset(schema));
        runtime.block_on(direct.batch_execute(&setup)).unwrap();

        let tape = Tape::new();
        let broker = tape.broker(Mode::Record);
        let listen = Listen::new().with_broker(broker.clone());
        let server = listen.postgres(&url).unwrap();
        runtime.block_on(run(row, server.url(), schema));
        Recording {
            tape,
            verdict: broker.finish(),
            joined: String::new(),
        }
    }
}

async fn connect(url: &str, schema: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    let sql = format!("SET search_path = {schema}");
    client.batch_execute(&sql).await.unwrap();
    client
}

async fn run(row: &Value, url: &str, schema: &str) {
    let (client, name) = (connect(url, schema).await, text(&row["name"]));
    for call in items(&row["calls"]) {
        let params = Vec::from_iter(items(&call["params"]).iter().map(|own| Text(text(own))));
        let params = Vec::from_iter(params.iter().map(|own| own as &(dyn ToSql + Sync)));
        if let Err(error) = client.query(text(&call["sql"]), &params).await {
            // Some rows break a constraint on purpose.
            let is_violation = error.code().is_some_and(|own| own.code().starts_with("23"));
            assert!(is_violation, "{name}: {error:?}");
        }
    }
}

/// A parameter of any type, in the text format.
#[derive(Debug)]
struct Text<'a>(&'a str);

impl ToSql for Text<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Send + Sync>> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}
