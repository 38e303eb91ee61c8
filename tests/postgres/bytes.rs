//! A `bytea` is looked into as a body is.

use std::pin::pin;

use bytes::Bytes;
use futures_util::TryStreamExt;
use replay_runtime::{Broker, ErrorKind, Mode, cassette};
use rstest::rstest;
use tokio_postgres::binary_copy::{BinaryCopyInWriter, BinaryCopyOutStream};
use tokio_postgres::types::Type;

use crate::fake::Fake;
use crate::rig::{connect, start, start_for, with_schema};
use crate::support::packed::{Packed, pickle};
use crate::support::tape::Tape;
use crate::support::tokens::{github, opaque};

fn from_hex(digits: &[u8]) -> Vec<u8> {
    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap();
    digits.chunks(2).map(byte).collect()
}

/// Replay sends other secrets than were recorded, and must get those back.
async fn store_and_read(format: Packed) {
    let schema = format!("packed_{format:?}");
    let client = with_schema(
        &start(),
        &schema,
        "CREATE TABLE blobs (id serial, data bytea)",
    )
    .await;
    let is_replay = Broker::current().unwrap().mode() == Mode::Replay;
    let secrets = [1, 2, 3].map(|seed| opaque(seed) + if is_replay { "longer" } else { "" });
    let [first, second, third] = secrets.each_ref().map(|own| format.write("password", own));
    let sql = "INSERT INTO blobs (data) SELECT unnest($1::bytea || $2::bytea[])";
    client.execute(sql, &[&first, &vec![second]]).await.unwrap();
    let sink = client
        .copy_in("COPY blobs (data) FROM STDIN BINARY")
        .await
        .unwrap();
    let mut writer = pin!(BinaryCopyInWriter::new(sink, &[Type::BYTEA]));
    writer.as_mut().write(&[&third]).await.unwrap();
    writer.finish().await.unwrap();

    let assert_all = |values: Vec<Vec<u8>>| {
        let read: Vec<_> = values
            .iter()
            .map(|own| format.read("password", own))
            .collect();
        assert_eq!(read, secrets);
    };
    let rows = client
        .query("SELECT data FROM blobs ORDER BY id", &[])
        .await
        .unwrap();
    assert_all(rows.iter().map(|row| row.get(0)).collect());
    let row = client
        .query_one("SELECT array_agg(data ORDER BY id) FROM blobs", &[])
        .await;
    assert_all(row.unwrap().get(0));
    let stream = client
        .copy_out("COPY blobs (data) TO STDOUT BINARY")
        .await
        .unwrap();
    let rows: Vec<_> = BinaryCopyOutStream::new(stream, &[Type::BYTEA])
        .try_collect()
        .await
        .unwrap();
    assert_all(rows.iter().map(|row| row.get(0)).collect());
    let lines = client
        .copy_out("COPY blobs (data) TO STDOUT")
        .await
        .unwrap();
    let lines: Vec<Bytes> = lines.try_collect().await.unwrap();
    assert_all(
        lines
            .iter()
            .map(|line| from_hex(line[3..].trim_ascii_end()))
            .collect(),
    );

    for ordinary in [format.write("etag", &opaque(4)), pickle("etag", &opaque(4))] {
        let row = client
            .query_one("SELECT $1::bytea", &[&ordinary])
            .await
            .unwrap();
        assert_eq!(row.get::<_, Vec<u8>>(0), ordinary);
    }
}

#[cassette("postgres/messagepack")]
#[tokio::test]
async fn messagepack_is_edited() {
    store_and_read(Packed::MessagePack).await;
}

#[cassette("postgres/gzipped_json")]
#[tokio::test]
async fn gzipped_json_is_edited() {
    store_and_read(Packed::GzippedJson).await;
}

#[rstest]
#[case(Packed::MessagePack.write("note", &github(1)))]
#[case(Packed::GzippedJson.write("note", &github(1)))]
#[case(pickle("note", &github(1)))]
#[case(pickle("access_token", &opaque(1)))]
#[tokio::test]
async fn what_cannot_be_replaced_is_refused(#[case] value: Vec<u8>) {
    let digits: String = value.iter().map(|byte| format!("{byte:02x}")).collect();
    let fake = Fake::start(move |_| vec![format!("\\x{digits}")]);
    let tape = Tape::new();
    let broker = tape.broker(Mode::Record);
    let client = connect(&start_for(&broker, &fake.url())).await;
    client.batch_execute("SELECT v FROM blobs").await.unwrap();
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Secret);
    assert!(tape.is_blank());
}
