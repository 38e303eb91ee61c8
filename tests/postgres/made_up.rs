//! What a test makes up, with no setting. The committed cassettes were rehearsed.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

use replay_runtime::{ErrorKind, Mode, cassette};
use tokio_postgres::{Client, Error};
use uuid::Uuid;

use crate::rig::{committed, connect, start, start_for, with_schema};

const STOCK: &str = "CREATE TABLE stock (item text, count int)";

async fn restock(client: &mut Client, items: i32) -> Result<i64, Error> {
    let stock: HashMap<_, _> = (0..items).map(|own| (format!("item {own}"), own)).collect();
    let transaction = client.transaction().await?;
    for (item, count) in &stock {
        transaction
            .execute(
                "INSERT INTO stock (item, count) VALUES ($1, $2)",
                &[item, count],
            )
            .await?;
    }
    transaction.commit().await?;
    let wanted = Vec::from_iter(HashSet::<_>::from_iter(stock.into_keys()));
    let sql = "SELECT count(*) FROM stock WHERE item = ANY($1)";
    Ok(client.query_one(sql, &[&wanted]).await?.get(0))
}

#[cassette("postgres/hash_map")]
#[tokio::test]
async fn the_items_of_a_hash_map_are_inserted_in_any_order() {
    let mut client = with_schema(&start(), "hash_map", STOCK).await;
    assert_eq!(restock(&mut client, 8).await.unwrap(), 8);
}

#[tokio::test]
async fn but_none_may_be_missing() {
    let broker = committed("hash_map").broker(Mode::Replay);
    let mut client = with_schema(&start_for(&broker, ""), "hash_map", STOCK).await;
    assert!(restock(&mut client, 7).await.is_err());
    assert_eq!(broker.finish().unwrap_err().kind(), ErrorKind::Miss);
}

#[tokio::test]
async fn the_frozen_recording_of_it_replays() {
    let file = include_bytes!("../frozen/format3/transaction.json");
    let broker = crate::support::tape::Tape::new()
        .holding(file)
        .broker(Mode::Replay);
    let mut client = with_schema(&start_for(&broker, ""), "hash_map", STOCK).await;
    assert_eq!(restock(&mut client, 8).await.unwrap(), 8);
    broker.finish().unwrap();
}

#[cassette("postgres/random_databases")]
#[tokio::test]
async fn databases_have_random_names() {
    let url = start();
    let owner = connect(&url).await;
    let names = [Uuid::new_v4(), Uuid::new_v4()].map(|id| format!("test_{}", id.simple()));
    for (name, limit) in names.iter().zip([5, 6]) {
        owner
            .execute(&format!("CREATE DATABASE {name}"), &[])
            .await
            .unwrap();
        let sql = format!("ALTER DATABASE {name} CONNECTION LIMIT {limit}");
        owner.execute(&sql, &[]).await.unwrap();
    }
    for name in &names {
        let (server, _) = url.rsplit_once('/').unwrap();
        let client = connect(&format!("{server}/{name}?sslmode=disable")).await;
        let row = client
            .query_one("SELECT current_database()::text", &[])
            .await
            .unwrap();
        assert_eq!(row.get::<_, &str>(0), name);
    }
}

#[cassette("postgres/created_at")]
#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "the clock is moved only on Linux")]
async fn a_new_row_is_under_a_minute_old() {
    let table = "CREATE TABLE leases (ends timestamptz, created_at timestamptz DEFAULT now())";
    let client = with_schema(&start(), "created_at", table).await;
    let ends = SystemTime::now() + Duration::from_secs(300);
    let sql = "INSERT INTO leases (ends) VALUES ($1) RETURNING created_at, ends";
    let row = client.query_one(sql, &[&ends]).await.unwrap();
    assert!(row.get::<_, SystemTime>(0).elapsed().unwrap() < Duration::from_secs(60));
    assert!(ends.duration_since(row.get(1)).unwrap() < Duration::from_millis(1));
}
