//! COPY, in both directions.

use std::pin::pin;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use replay_runtime::cassette;
use tokio_postgres::binary_copy::{BinaryCopyInWriter, BinaryCopyOutStream};
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error};

use crate::rig::{code, start, with_schema};

const PETS: &str = "CREATE TABLE pets (id int, name text)";

/// Sends `data` in pieces whose size differs from run to run.
async fn copy_in(client: &Client, data: &'static str) -> Result<u64, Error> {
    let mut sink = pin!(client.copy_in("COPY pets (id, name) FROM STDIN").await?);
    for piece in data.as_bytes().chunks(fastrand::usize(1..9)) {
        sink.send(Bytes::from(piece)).await?;
    }
    sink.finish().await
}

#[cassette("postgres/copy_text")]
#[tokio::test]
async fn text_is_copied_both_ways() {
    let client = with_schema(&start(), "copy_text", PETS).await;
    assert_eq!(copy_in(&client, "1\tRex\n2\t\\N\n").await.unwrap(), 2);
    let error = copy_in(&client, "three\tTom\n").await.unwrap_err();
    assert_eq!(code(&error), "22P02");
    let lines = client.copy_out("COPY pets TO STDOUT (FORMAT csv)").await;
    let lines: Vec<Bytes> = lines.unwrap().try_collect().await.unwrap();
    assert_eq!(lines, ["1,Rex\n", "2,\n"]);
}

#[cassette("postgres/copy_binary")]
#[tokio::test]
async fn binary_is_copied_both_ways() {
    let client = with_schema(&start(), "copy_binary", PETS).await;
    let types = [Type::INT4, Type::TEXT];
    let sink = client.copy_in("COPY pets FROM STDIN BINARY").await.unwrap();
    let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
    writer.as_mut().write(&[&7, &"Rex"]).await.unwrap();
    assert_eq!(writer.finish().await.unwrap(), 1);

    let stream = client.copy_out("COPY pets TO STDOUT BINARY").await.unwrap();
    let rows = BinaryCopyOutStream::new(stream, &types);
    let rows: Vec<_> = rows.try_collect().await.unwrap();
    assert_eq!((rows[0].get(0), rows[0].get(1)), (7, "Rex"));
}
