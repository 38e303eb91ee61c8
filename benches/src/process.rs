//! What a whole test costs, in a process of its own as under nextest, and as one of many.

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use wait4::Wait4;

use crate::api::Shape;
use crate::report::print_head;
use crate::scenario::{Work, row};
use crate::tool::Tool;
use crate::{cargo, measure};

/// The tests of `tests/process.rs`.
const TESTS: [&str; 16] = [
    "empty",
    "five_calls::own_client",
    "five_calls::client_http",
    "five_calls::client_https",
    "five_calls::middleware",
    "five_calls::reqwest_vcr",
    "five_calls::wiremock",
    "suite::own_client_",
    "suite::client_http_",
    "suite::client_https_",
    "suite::wiremock_",
    "thousand_calls::floor",
    "thousand_calls::own_client",
    "thousand_calls::middleware",
    "thousand_calls::reqwest_vcr",
    "thousand_calls::client_https",
];

/// `suite` has so many copies of each test. One process runs them in turn, as under `cargo test`.
const COPIES: u32 = 20;

/// A test may take at most this share of the time of another.
const TARGETS: [(&str, &str, f64); 7] = [
    ("five_calls::own_client", "five_calls::wiremock", 0.5),
    ("five_calls::client_http", "five_calls::wiremock", 0.5),
    ("five_calls::client_https", "five_calls::wiremock", 0.5),
    ("suite::own_client_", "suite::wiremock_", 0.5),
    ("suite::client_http_", "suite::wiremock_", 0.5),
    ("suite::client_https_", "suite::wiremock_", 0.5),
    (
        "thousand_calls::middleware",
        "thousand_calls::reqwest_vcr",
        0.4,
    ),
];

/// How often to measure.
#[derive(Args, Default)]
pub struct ProcessOptions {
    /// The number of runs, of which the median is shown [default: 21]
    #[arg(long)]
    runs: Option<NonZeroUsize>,
}

/// What one test took.
#[derive(Clone, Copy)]
struct Cost {
    wall: Duration,
    /// User and system time, which other work on the machine changes less.
    cpu: Duration,
}

pub fn run(options: &ProcessOptions) -> Result<()> {
    let executable = cargo::build_test("process")?;
    prepare()?;
    let mut samples = TESTS.map(|_| Vec::new());
    for _ in 0..options.runs.map_or(21, NonZeroUsize::get) {
        for (test, taken) in TESTS.into_iter().zip(&mut samples) {
            taken.push(time(&executable, test)?);
        }
    }
    let costs = samples.map(|taken| Cost {
        wall: median(taken.iter().map(|cost| cost.wall).collect()),
        cpu: median(taken.iter().map(|cost| cost.cpu).collect()),
    });

    print_head(&["Test", "Wall time", "CPU time"]);
    for (test, cost) in TESTS.into_iter().zip(costs) {
        println!("| {test} | {:.1?} | {:.1?} |", cost.wall, cost.cpu);
    }
    println!();
    print_head(&["Ratio", "Target", "Wall time", "CPU time"]);
    let cost_of = |test| TESTS.into_iter().zip(costs).find(|(own, _)| *own == test);
    for (ours, peer, target) in TARGETS {
        if let Some(((_, ours_cost), (_, peer_cost))) = cost_of(ours).zip(cost_of(peer)) {
            let wall = ours_cost.wall.div_duration_f64(peer_cost.wall);
            let cpu = ours_cost.cpu.div_duration_f64(peer_cost.cpu);
            println!("| {ours} / {peer} | {target} | {wall:.2} | {cpu:.2} |");
        }
    }
    Ok(())
}

fn prepare() -> Result<()> {
    for calls in [5, 1_000] {
        let scenario = row("", Work::Replay, Shape::Lists, calls, &[]);
        for tool in [Tool::Ours, Tool::ClientHttps, Tool::ReqwestVcr] {
            measure::prepare(scenario, tool)?;
        }
    }
    Ok(())
}

fn time(executable: &Path, test: &str) -> Result<Cost> {
    let mut command = Command::new(executable);
    command.args([test, "--ignored"]);
    command
        .env("CASSETTE_DIR", cargo::data_dir()?)
        .env_remove("RECORD");
    let count = if test.starts_with("suite::") {
        command.arg("--test-threads=1");
        COPIES
    } else {
        command.args(["--exact", "--nocapture"]);
        command.env("NEXTEST_EXECUTION_MODE", "process-per-test");
        command.env("NEXTEST_TEST_NAME", test);
        1
    };
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let output = child
        .stdout
        .take()
        .map(std::io::read_to_string)
        .transpose()?;
    let usage = child.wait4()?.rusage;
    let wall = start.elapsed() / count;
    let output = output.unwrap_or_default();
    ensure!(output.contains(&format!(" {count} passed")), "{output}");
    let cpu = (usage.utime + usage.stime) / count;
    Ok(Cost { wall, cpu })
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
