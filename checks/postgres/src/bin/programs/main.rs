//! Checks both directions on random programs: each replays, and a mutant of it that has another
//! result live fails.
//!
//! `programs FIRST_SEED END_SEED` needs DATABASE_URL, CACHE_URL and QUEUE_URL. No recording is
//! rehearsed, so replay has only what one run has shown.

mod clients;
mod program;
mod services;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Mutex;

use fastrand::Rng;
use replay_runtime::http::Listen;
use replay_runtime::{Broker, FileStore, Mode};
use tokio::runtime::{Builder, Runtime};

use self::clients::{Error, Trace, Urls};
use self::program::Program;
use self::services::Services;

/// More than there are cores, which keeps the machine busy.
const WORKERS: usize = 6;
const REPLAYS: usize = 2;

fn main() -> ExitCode {
    let bounds = Vec::from_iter(
        std::env::args()
            .skip(1)
            .map(|own| own.parse::<u64>().expect("a seed")),
    );
    let seeds = Mutex::new(bounds[0]..bounds[1]);
    let counts = Mutex::new(BTreeMap::<String, usize>::new());
    std::thread::scope(|scope| {
        for worker in 0..WORKERS {
            let (seeds, counts) = (&seeds, &counts);
            scope.spawn(move || {
                let mut services = Services::open(worker).expect("the services");
                for seed in std::iter::from_fn(|| seeds.lock().unwrap().next()) {
                    let outcomes = check(seed, &mut services).unwrap_or_else(|error| {
                        println!("seed {seed}: {error}");
                        vec!["FAILED".into()]
                    });
                    for outcome in outcomes {
                        *counts.lock().unwrap().entry(outcome).or_default() += 1;
                    }
                }
            });
        }
    });
    let counts = counts.into_inner().unwrap();
    counts
        .iter()
        .for_each(|(outcome, count)| println!("{count:6} {outcome}"));
    if counts.contains_key("FAILED") {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}

fn check(seed: u64, services: &mut Services) -> Result<Vec<String>, Error> {
    let rng = &mut Rng::with_seed(seed);
    let program = Program::random(rng);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("program.json");
    let urls = services.urls.clone();
    let run = |program: &Program, mode| {
        run(
            program,
            &urls,
            Broker::builder(FileStore::new(&path)).mode(mode).build()?,
        )
    };
    let failure = |problem: String| {
        let cassette = std::fs::read_to_string(&path).unwrap_or_default();
        let kept = std::env::temp_dir().join(format!("program-{seed}.txt"));
        let _ = std::fs::write(&kept, format!("{program:#?}\n{cassette}"));
        Error::from(format!("{problem}\n  see {}", kept.display()))
    };

    services.drain()?;
    let trace =
        run(&program, Mode::Record).map_err(|error| failure(format!("recording: {error}")))?;
    let state = services.drain()?;
    for _ in 0..REPLAYS {
        let replayed =
            run(&program, Mode::Replay).map_err(|error| failure(format!("replay: {error}")))?;
        if replayed != trace {
            return Err(failure(format!(
                "replay gave {replayed:?}\n  and not {trace:?}"
            )));
        }
    }
    let sort = if program.is_sequential() {
        "sequential"
    } else {
        "concurrent"
    };
    let mut outcomes = vec![format!("{sort} programs replayed")];

    let (mutant, kind) = program.mutant(rng);
    let live = runtime(&mutant)?.block_on(clients::run(&mutant, urls.clone(), plain_client()?))?;
    if (live, services.drain()?) != (trace, state) {
        // Only the broker's verdict counts, as if the test asserted nothing.
        let is_caught = run(&mutant, Mode::Replay).is_err();
        if !is_caught && program.is_sequential() {
            return Err(failure(format!("this mutant passes: {mutant:?}")));
        }
        outcomes.push(format!(
            "{sort} mutants, {kind}: {}",
            if is_caught { "caught" } else { "passed" }
        ));
    }
    Ok(outcomes)
}

fn run(program: &Program, real: &Urls, broker: Broker) -> Result<Trace, Error> {
    let runtime = runtime(program)?;
    let trace = runtime.block_on(async {
        let _entered = broker.enter();
        let listen = || Listen::new().with_broker(broker.clone());
        let redis = |url: &str| listen().redis(url).map(|own| own.url().to_owned());
        let urls = Urls {
            postgres: listen().postgres(&real.postgres)?.url().to_owned(),
            redis: [redis(&real.redis[0])?, redis(&real.redis[1])?],
            web: listen().server(&real.web)?.url().to_owned(),
        };
        clients::run(program, urls, plain_client()?).await
    });
    broker.finish()?;
    trace
}

fn runtime(program: &Program) -> std::io::Result<Runtime> {
    let mut builder = if program.has_workers {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    builder.worker_threads(3).enable_all().build()
}

fn plain_client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().no_proxy().build()
}
