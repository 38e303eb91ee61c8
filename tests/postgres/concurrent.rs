//! Sound concurrent code replays every time. `REPLAYS` sets how often that is tried.

use std::collections::BTreeMap;
use std::sync::Arc;

use replay_runtime::Mode;
use rstest::rstest;
use tokio::sync::Mutex;
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::fake::Fake;
use crate::rig::{connect, start_for};
use crate::support::tape::Tape;

/// A table of items, which lists each row as `id=name`.
fn items() -> Fake {
    let mut rows = Vec::<String>::new();
    Fake::start(move |sql| {
        let id = || sql.rsplit(' ').next().unwrap().parse::<usize>().unwrap();
        match &sql[..6] {
            "INSERT" => rows.push(String::new()),
            "UPDATE" => rows[id() - 1] = sql.split('\'').nth(1).unwrap().into(),
            _ => return vec![rows[id() - 1].clone()],
        }
        vec![rows.len().to_string()][..usize::from(sql.starts_with('I'))].to_vec()
    })
}

async fn ask(client: &Client, sql: &str) -> String {
    let rows = client.simple_query(sql).await.unwrap().into_iter();
    let value = |row| match row {
        SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
        _ => None,
    };
    rows.filter_map(value).collect()
}

/// With one connection, the tasks take turns on a lock and no two calls overlap.
#[rstest]
#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn tasks_that_insert_alike_may_swap_their_ids(#[values(1, 2, 4)] connections: usize) {
    let (tape, server) = (Tape::new(), items());
    let replays = std::env::var("REPLAYS").map_or(4, |own| own.parse().unwrap());
    for run in 0..=replays {
        let broker = tape.broker(if run == 0 { Mode::Record } else { Mode::Replay });
        let url = start_for(&broker, &server.url());
        let mut pool = Vec::new();
        for _ in 0..connections {
            pool.push(Arc::new(Mutex::new(connect(&url).await)));
        }
        let task = |number: usize| {
            let client = pool[number % connections].clone();
            tokio::spawn(async move {
                let id = ask(
                    &*client.lock().await,
                    "INSERT INTO items DEFAULT VALUES RETURNING id",
                )
                .await;
                ask(
                    &*client.lock().await,
                    &format!("UPDATE items SET name = 'item {number}' WHERE id = {id}"),
                )
                .await;
                (id, number)
            })
        };
        let mut numbers = [1, 2, 3, 4];
        fastrand::Rng::with_seed(run).shuffle(&mut numbers);
        let made = BTreeMap::from_iter(
            futures_util::future::try_join_all(numbers.map(task))
                .await
                .unwrap(),
        );
        for number in 1..=4 {
            let (id, _) = made.iter().find(|(_, own)| **own == number).unwrap();
            let name = ask(
                &*pool[0].lock().await,
                &format!("SELECT name FROM items WHERE id = {id}"),
            )
            .await;
            assert_eq!(name, format!("item {number}"), "{}", tape.text());
        }
        broker.finish().unwrap();
    }
}
