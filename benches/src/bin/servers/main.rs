//! Replay beside the real server, for each protocol. A database is measured if its variable is set.
//!
//! Every measurement has a fresh process, and includes reading or writing the cassette.

mod echo;
mod workloads;

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use replay_runtime::http::Listen;
use replay_runtime::{Broker, FileStore, Mode};

use crate::workloads::{WORKLOADS, Workload};

const USAGE: &str = "usage: servers [RUNS [WORKLOAD] | WORKLOAD SIZE MODE URL FILE]";

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => compare(9, ""),
        [runs] => compare(runs.parse()?, ""),
        [runs, filter] => compare(runs.parse()?, filter),
        [name, size, mode, url, file] => {
            let workload = WORKLOADS.iter().find(|own| own.name == *name);
            let time = measure(workload.context(USAGE)?, size.parse()?, mode, url, file)?;
            println!("{}", time.as_micros());
            Ok(())
        }
        _ => bail!(USAGE),
    }
}

fn compare(runs: usize, filter: &str) -> Result<()> {
    ensure!(runs > 0, USAGE);
    println!(
        "| Work | Size | Live | Recording | Replay | Replay / live |\n|---|--:|--:|--:|--:|--:|"
    );
    for workload in WORKLOADS.iter().filter(|own| own.name.contains(filter)) {
        let name = workload.name;
        let url = match (workload.server)() {
            Ok(url) => url,
            Err(error) => {
                println!("| {name} | not measured: {error} | | | | |");
                continue;
            }
        };
        for size in [workload.usual_size, 10 * workload.usual_size] {
            let mut samples = [const { Vec::new() }; 3];
            for _ in 0..runs {
                let folder = tempfile::tempdir()?;
                let file = folder.path().join("cassette.json");
                for (mode, times) in ["live", "record", "replay"].into_iter().zip(&mut samples) {
                    times.push(sample(&[name, &size.to_string(), mode, &url], &file)?);
                }
            }
            let [live, record, replay] = samples.map(|mut times| {
                times.sort();
                times[times.len() / 2]
            });
            let ratio = replay.div_duration_f64(live);
            println!("| {name} | {size} | {live:.1?} | {record:.1?} | {replay:.1?} | {ratio:.1} |");
        }
    }
    Ok(())
}

fn sample(arguments: &[&str], file: &Path) -> Result<Duration> {
    let mut command = Command::new(env::current_exe()?);
    command.args(arguments).arg(file).stderr(Stdio::inherit());
    let output = command.output()?;
    ensure!(output.status.success(), "{} failed", arguments[0]);
    let micros = String::from_utf8(output.stdout)?.trim().parse()?;
    Ok(Duration::from_micros(micros))
}

#[tokio::main(flavor = "current_thread")]
async fn measure(
    workload: &Workload,
    size: i32,
    mode: &str,
    url: &str,
    file: &str,
) -> Result<Duration> {
    let start = Instant::now();
    let mode = match mode {
        "live" => {
            return (workload.run)(url.into(), size)
                .await
                .map(|()| start.elapsed());
        }
        "record" => Mode::Record,
        "replay" => Mode::Replay,
        _ => bail!(USAGE),
    };
    let broker = Broker::builder(FileStore::new(file)).mode(mode).build()?;
    let listen = Listen::new().with_broker(broker.clone());
    let stand_in = match url.split(':').next() {
        Some("postgres") => listen.postgres(url)?.url().to_owned(),
        Some("mysql") => listen.mysql(url)?.url().to_owned(),
        Some("redis") => listen.redis(url)?.url().to_owned(),
        _ => listen.server(url)?.url().to_owned(),
    };
    (workload.run)(stand_in, size).await?;
    broker.finish()?;
    Ok(start.elapsed())
}
