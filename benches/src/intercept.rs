//! What `intercept` adds to a test, over the same test with an explicit `Proxy`.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use crate::cargo::{self, stdout_of};
use crate::report::print_head;

/// Of each kind, in `tests/intercept.rs`.
const TESTS: u32 = 100;

/// How often to measure.
#[derive(Args, Default)]
pub struct InterceptOptions {
    /// The number of runs, of which the median is shown [default: 5]
    #[arg(long)]
    runs: Option<NonZeroUsize>,
}

/// How the tests are started.
#[derive(Clone, Copy)]
enum Runner {
    /// One after the other, by one process.
    CargoTest,
    /// Each by a process of its own, with nextest's arguments and variables.
    Nextest,
}

/// The built tests, and the cassette for the URL that they call.
struct Suite<'a> {
    executable: &'a Path,
    cassettes: PathBuf,
    url: String,
}

pub fn run(options: &InterceptOptions) -> Result<()> {
    let executable = cargo::build_test("intercept")?;
    print_head(&["Runner, scheme", "`Proxy`", "`intercept`", "Added"]);
    for (runner, name) in [
        (Runner::CargoTest, "cargo test"),
        (Runner::Nextest, "nextest"),
    ] {
        for scheme in ["http", "https"] {
            let suite = Suite::new(&executable, format!("{scheme}://localhost/item"))?;
            let mut proxied = Vec::new();
            let mut intercepted = Vec::new();
            for _ in 0..options.runs.map_or(5, NonZeroUsize::get) {
                proxied.push(suite.time(runner, "proxied")?);
                intercepted.push(suite.time(runner, "intercepted")?);
            }
            let [proxy, intercept] = [proxied, intercepted].map(milliseconds_a_test);
            let added = intercept - proxy;
            println!("| {name}, {scheme} | {proxy:.1} ms | {intercept:.1} ms | {added:.1} ms |");
        }
    }
    Ok(())
}

impl<'a> Suite<'a> {
    fn new(executable: &'a Path, url: String) -> Result<Self> {
        let entry = json!({
            "request": {"protocol": "http", "action": "GET", "target": url},
            "response": {"status": 200, "chunks": [{"text": "item"}]},
        });
        let cassettes = cargo::data_dir()?.join("intercept");
        fs::create_dir_all(&cassettes)?;
        let cassette = json!({"format": 1, "entries": [entry]});
        fs::write(cassettes.join("item.json"), cassette.to_string())?;
        fs::write(cassettes.join("no-roots.pem"), "")?;
        Ok(Self {
            executable,
            cassettes,
            url,
        })
    }

    /// The time that all tests of one kind take.
    fn time(&self, runner: Runner, kind: &str) -> Result<Duration> {
        let start = Instant::now();
        match runner {
            Runner::CargoTest => expect_passes(self.tests(kind).arg("--test-threads=1"), TESTS)?,
            Runner::Nextest => {
                for name in (0..TESTS).map(|number| format!("{kind}_{number}")) {
                    let mut test = self.tests(&name);
                    test.args(["--exact", "--nocapture"]);
                    test.env("NEXTEST_EXECUTION_MODE", "process-per-test");
                    expect_passes(test.env("NEXTEST_TEST_NAME", name), 1)?;
                }
            }
        }
        Ok(start.elapsed())
    }

    fn tests(&self, filter: &str) -> Command {
        let mut tests = Command::new(self.executable);
        // `intercept` trusts the roots that any client's variable names, and `Proxy` would not.
        tests.env_clear();
        tests.args([filter, "--ignored"]).env("URL", &self.url);
        tests.env("CASSETTE_DIR", &self.cassettes);
        // Reading the system's roots would take both kinds longer than the rest of a test.
        tests.env("SSL_CERT_FILE", self.cassettes.join("no-roots.pem"));
        tests
    }
}

fn expect_passes(tests: &mut Command, count: u32) -> Result<()> {
    let output = stdout_of(tests)?;
    ensure!(output.contains(&format!(" {count} passed")), "{output}");
    Ok(())
}

/// By the median run.
fn milliseconds_a_test(mut runs: Vec<Duration>) -> f64 {
    runs.sort();
    (runs[runs.len() / 2] / TESTS).as_secs_f64() * 1000.0
}
