//! How long `cargo cassette faults` takes over suites of 10 and 100 calls.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use crate::cargo::{self, cargo, stdout_of};
use crate::report::print_head;

/// Of each test in `tests/faults.rs`.
const CALLS: usize = 5;
const TESTS: usize = 20;
/// For an HTTP call whose response has a body.
const FAULTS: usize = 8;

/// Which build of the command line to time.
#[derive(Args, Default)]
pub struct FaultsOptions {
    /// The path of `cargo-cassette` [default: build it]
    #[arg(long)]
    program: Option<PathBuf>,
}

pub fn run(options: &FaultsOptions) -> Result<()> {
    // The builds are not timed.
    stdout_of(cargo(cargo::package_dir()).args(["test", "--test=faults", "--no-run"]))?;
    stdout_of(command_line(options).arg("--version"))?;

    print_head(&["Calls", "Runs", "Time"]);
    for tests in [TESTS / 10, TESTS] {
        let mut sweep = command_line(options);
        sweep.args(["faults", "--test=faults", "--include-ignored", "--json"]);
        // The tests are all alike, and their client has no timeout to wait for.
        sweep.args(["--every-call", "--patience=0", "--exact"]);
        sweep.args((0..tests).map(|test| format!("fetches_{test}")));
        sweep.env("CASSETTE_DIR", write_cassette()?);
        let start = Instant::now();
        let results: Value = serde_json::from_str(&stdout_of(&mut sweep)?)?;
        let seconds = start.elapsed().as_secs_f64();

        let calls = tests * CALLS;
        let runs = calls * FAULTS;
        ensure!(results["runs"] == runs, "{results}");
        println!("| {calls} | {runs} | {seconds:.1} s |");
    }
    Ok(())
}

fn command_line(options: &FaultsOptions) -> Command {
    let Some(program) = &options.program else {
        let mut command = cargo(cargo::package_dir());
        command.args([
            "run",
            "--quiet",
            "--manifest-path=../replay-cli/Cargo.toml",
            "--",
        ]);
        return command;
    };
    cargo::with_cargo(program, cargo::package_dir())
}

/// Gives its folder.
fn write_cassette() -> Result<PathBuf> {
    let entry = |item| {
        let url = format!("https://localhost/items/{item}");
        json!({
            "request": {"protocol": "http", "action": "GET", "target": url},
            "response": {"status": 200, "chunks": [{"text": "item"}]},
        })
    };
    let entries = Vec::from_iter((0..CALLS).map(entry));
    let folder = cargo::data_dir()?.join("faults");
    fs::create_dir_all(&folder)?;
    let cassette = json!({"format": 1, "entries": entries});
    fs::write(folder.join("items.json"), cassette.to_string())?;
    Ok(folder)
}
