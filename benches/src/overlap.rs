//! What it costs to keep the order of calls that overlap.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use clap::Args;
use replay_runtime::http::{self, Middleware};
use replay_runtime::{Broker, FileStore, Mode};
use reqwest_middleware::ClientBuilder;
use tokio::runtime::Builder;

use crate::api::Shape;
use crate::report::print_head;
use crate::{cargo, upstream};

#[derive(Args, Default)]
pub struct OverlapOptions {
    /// How often each is timed [default: 21]
    #[arg(long)]
    runs: Option<NonZeroUsize>,
}

/// The calls of one test, each in a task of its own.
struct Workload {
    origin: String,
    calls: usize,
    has_middleware: bool,
}

pub fn run(options: &OverlapOptions) -> Result<()> {
    print_head(&["Calls", "Adapter", "Replay"]);
    let origin = format!("http://{}", upstream::start(Shape::Distinct)?);
    for calls in [8, 64] {
        for (adapter, has_middleware) in [("`Middleware`", true), ("`http::client()`", false)] {
            let workload = Workload {
                origin: origin.clone(),
                calls,
                has_middleware,
            };
            let folder = tempfile::tempdir_in(cargo::data_dir()?)?;
            let cassette = folder.path().join("overlap.json");
            let (recorded, _) = workload.run(&cassette, Mode::Record)?;
            let mut times = Vec::new();
            for _ in 0..options.runs.map_or(21, NonZeroUsize::get) {
                let (bodies, time) = workload.run(&cassette, Mode::Replay)?;
                ensure!(bodies == recorded, "replay gave other answers");
                times.push(time);
            }
            times.sort();
            println!("| {calls} | {adapter} | {:.1?} |", times[times.len() / 2]);
        }
    }
    Ok(())
}

impl Workload {
    /// The answers, and the time from the first call to the last answer.
    fn run(&self, cassette: &Path, mode: Mode) -> Result<(Vec<Bytes>, Duration)> {
        let broker = Broker::builder(FileStore::new(cassette))
            .mode(mode)
            .build()?;
        let runtime = Builder::new_multi_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let _entered = broker.enter();
            let client = match self.has_middleware {
                true => ClientBuilder::new(reqwest::Client::new())
                    .with(Middleware::new().with_broker(broker.clone())),
                false => ClientBuilder::new(http::client()),
            };
            let (client, start) = (client.build(), Instant::now());
            let spawn = |call: usize| {
                let request = client.get(format!("{}/items/{call}", self.origin));
                tokio::spawn(async { anyhow::Ok(request.send().await?.bytes().await?) })
            };
            let mut bodies = Vec::new();
            for task in Vec::from_iter((0..self.calls).map(spawn)) {
                bodies.push(task.await??);
            }
            anyhow::Ok((bodies, start.elapsed()))
        })?;
        broker.finish()?;
        Ok(outcome)
    }
}
