//! Measures Postgres replay with sqlx as the client. It needs a server, at `DATABASE_URL`.
//!
//! With no argument it records each scenario, and then takes every measurement in a fresh process.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use check_postgres::MIGRATOR;
use futures_util::TryStreamExt;
use replay_runtime::postgres::Listen;
use replay_runtime::{Broker, FileStore, Mode};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection, Row};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const MIB: f64 = (1 << 20) as f64;

/// One run, or the median of several.
struct Sample {
    seconds: f64,
    peak_bytes: f64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.as_slice() {
        [] => compare(9),
        [rounds] => compare(rounds.parse()?),
        [scenario, mode, file] => measure(scenario, mode, file).await,
        _ => Err("usage: benchmark [ROUNDS | SCENARIO MODE FILE]".into()),
    }
}

fn compare(rounds: usize) -> Result {
    println!("| Scenario | Live | Replay | Replay's peak | Stored |\n|---|--:|--:|--:|--:|");
    for scenario in ["test-20", "statements-1k", "statements-10k", "rows-100k"] {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("cassette.json");
        sample(scenario, "record", &file)?;
        let mut live = Vec::new();
        let mut replay = Vec::new();
        for _ in 0..rounds {
            live.push(sample(scenario, "live", &file)?);
            replay.push(sample(scenario, "replay", &file)?);
        }
        let replay = median(replay);
        println!(
            "| {scenario} | {:.0} ms | {:.0} ms | {:.0} MiB | {:.2} MiB |",
            median(live).seconds * 1e3,
            replay.seconds * 1e3,
            replay.peak_bytes / MIB,
            stored_bytes(folder.path())? as f64 / MIB,
        );
    }
    Ok(())
}

/// A large result is in a side file.
fn stored_bytes(path: &Path) -> Result<u64> {
    if !path.is_dir() {
        return Ok(fs::metadata(path)?.len());
    }
    let entries = fs::read_dir(path)?;
    entries.map(|entry| stored_bytes(&entry?.path())).sum()
}

fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    samples.swap_remove(samples.len() / 2)
}

fn sample(scenario: &str, mode: &str, file: &Path) -> Result<Sample> {
    let mut command = Command::new(env::current_exe()?);
    let output = command.args([scenario, mode]).arg(file).output()?;
    let text = String::from_utf8(output.stdout)?;
    let Some((seconds, peak_bytes)) = text.trim().split_once(' ') else {
        return Err(String::from_utf8(output.stderr)?.into());
    };
    Ok(Sample {
        seconds: seconds.parse()?,
        peak_bytes: peak_bytes.parse()?,
    })
}

/// Prints seconds and peak bytes.
async fn measure(scenario: &str, mode: &str, file: &str) -> Result {
    let upstream_url = env::var("DATABASE_URL")?;
    let start = Instant::now();
    if mode == "live" {
        run(scenario, &upstream_url).await?;
    } else {
        let mode = if mode == "record" {
            Mode::Record
        } else {
            Mode::Replay
        };
        let broker = Broker::builder(FileStore::new(file)).mode(mode).build()?;
        let listen = Listen::new().with_broker(broker.clone());
        run(scenario, listen.postgres(&upstream_url)?.url()).await?;
        broker.finish()?;
    }
    println!("{} {}", start.elapsed().as_secs_f64(), peak_bytes()?);
    Ok(())
}

fn peak_bytes() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let (_, rest) = status.split_once("VmHWM:").ok_or("no peak is reported")?;
    let kib = rest.split_whitespace().next().unwrap_or_default();
    Ok(kib.parse::<u64>()? << 10)
}

async fn run(scenario: &str, url: &str) -> Result {
    let options: PgConnectOptions = url.parse()?;
    let connection = &mut PgConnection::connect_with(&options).await?;
    match scenario {
        "test-20" => test_on_a_fresh_database(connection, options).await,
        "statements-1k" => statements(connection, 1_000).await,
        "statements-10k" => statements(connection, 10_000).await,
        "rows-100k" => rows(connection, 100_000).await,
        _ => Err("there is no such scenario".into()),
    }
}

/// Makes a database, migrates it, runs 20 statements and drops it, as `#[sqlx::test]` does.
async fn test_on_a_fresh_database(admin: &mut PgConnection, options: PgConnectOptions) -> Result {
    let create = sqlx::raw_sql("CREATE DATABASE benchmark");
    create.execute(&mut *admin).await?;
    let mut connection = PgConnection::connect_with(&options.database("benchmark")).await?;
    MIGRATOR.run(&mut connection).await?;
    for id in 0..10 {
        let sql = "INSERT INTO accounts (id, owner, balance) VALUES ($1, 'ada', $1)";
        sqlx::query(sql).bind(id).execute(&mut connection).await?;
        let balance = sqlx::query_scalar("SELECT balance FROM accounts WHERE id = $1");
        let balance: i64 = balance.bind(id).fetch_one(&mut connection).await?;
        assert_eq!(balance, i64::from(id));
    }
    connection.close().await?;
    let drop = sqlx::raw_sql("DROP DATABASE benchmark");
    drop.execute(admin).await?;
    Ok(())
}

async fn statements(connection: &mut PgConnection, count: i32) -> Result {
    for number in 0..count {
        let double = sqlx::query_scalar("SELECT $1 * 2 AS double").bind(number);
        let double: i32 = double.fetch_one(&mut *connection).await?;
        assert_eq!(double, number * 2);
    }
    Ok(())
}

async fn rows(connection: &mut PgConnection, count: i32) -> Result {
    let sql = "SELECT n AS id, 'user' || n || '@example.com' AS email, n % 2 = 0 AS is_active, \
               timestamptz '2020-01-01 00:00+00' + n * interval '1 minute' AS joined \
               FROM generate_series(1, $1) n";
    let mut rows = sqlx::query(sql).bind(count).fetch(connection);
    let mut seen = 0;
    while let Some(row) = rows.try_next().await? {
        seen += 1;
        assert_eq!(row.get::<i32, _>("id"), seen);
    }
    assert_eq!(seen, count);
    Ok(())
}
