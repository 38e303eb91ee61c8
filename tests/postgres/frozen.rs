//! A cassette of format 2 that is never recorded again. It pins how statements are keyed and how
//! values, errors, COPY and the OIDs of a user's types are stored.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::TryStreamExt;
use replay_runtime::Mode;

use crate::rig::{code, connect, start_for};
use crate::support::tape::Tape;

async fn session(url: &str) {
    let mut client = connect(url).await;
    let transaction = client.transaction().await.unwrap();
    let table = "CREATE TYPE size AS ENUM ('big'); \
                 CREATE TABLE pets (name varchar(9), born timestamptz, tags int[], photo bytea, \
                 size size DEFAULT 'big')";
    transaction.batch_execute(table).await.unwrap();

    let born = SystemTime::UNIX_EPOCH + Duration::from_millis(1_500);
    let tags = vec![Some(1), None];
    let photo = vec![0_u8, 255];
    let sql = "INSERT INTO pets (name, born, tags, photo) VALUES ($1, $2, $3, $4) RETURNING *";
    let insert = transaction.prepare(sql).await.unwrap();
    assert_eq!(insert.columns()[4].type_().name(), "size");
    let row = transaction
        .query_one(&insert, &[&"Rex", &born, &tags, &photo])
        .await
        .unwrap();
    let stored = (row.get(0), row.get(1), row.get(2), row.get(3));
    assert_eq!(stored, ("Rex", born, tags, photo));

    let lines = transaction
        .copy_out("COPY pets (name, size) TO STDOUT")
        .await;
    let lines: Vec<Bytes> = lines.unwrap().try_collect().await.unwrap();
    assert_eq!(lines, ["Rex\tbig\n"]);

    let error = transaction.batch_execute("SELECT 1 / 0").await.unwrap_err();
    assert_eq!(code(&error), "22012");
    transaction.rollback().await.unwrap();
}

#[tokio::test]
async fn format_2_still_replays() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/frozen/format2/postgres.json"
    );
    let tape = Tape::new().holding(std::fs::read(path).unwrap());
    let broker = tape.broker(Mode::Replay);
    session(&start_for(&broker, "")).await;
    broker.finish().unwrap();
}
