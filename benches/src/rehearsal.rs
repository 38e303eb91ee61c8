//! What a rehearsal adds to a recording, counted in replays of the same test.

use std::num::NonZeroUsize;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;

use crate::cargo;
use crate::report::print_head;

#[derive(Args, Default)]
pub struct RehearsalOptions {
    /// How often each is timed [default: 9]
    #[arg(long)]
    runs: Option<NonZeroUsize>,
}

pub fn run(options: &RehearsalOptions) -> Result<()> {
    let executable = cargo::build_test("rehearsal")?;
    print_head(&[
        "Calls",
        "Ids",
        "Recording",
        "With rehearsal",
        "Replay",
        "Added, in replays",
    ]);
    for (calls, is_made_up) in [10, 100, 1000]
        .into_iter()
        .flat_map(|own| [(own, false), (own, true)])
    {
        let mut samples = [const { Vec::new() }; 3];
        for _ in 0..options.runs.map_or(9, NonZeroUsize::get) {
            let folder = tempfile::tempdir_in(cargo::data_dir()?)?;
            let steps = [("unrehearsed", "1"), ("rehearsed", "1"), ("rehearsed", "")];
            for ((test, mode), samples) in steps.into_iter().zip(&mut samples) {
                let mut command = Command::new(&executable);
                command.env_clear().args([test, "--exact", "--ignored"]);
                command
                    .env("CASSETTE_DIR", folder.path())
                    .env("RECORD", mode);
                command.env("CALLS", calls.to_string());
                samples.push(time(command.envs(is_made_up.then_some(("MADE_UP", "1"))))?);
            }
        }
        let [plain, rehearsed, replay] = samples.map(|mut own| {
            own.sort();
            own[own.len() / 2]
        });
        let added = rehearsed.saturating_sub(plain).div_duration_f64(replay);
        let ids = if is_made_up { "made up" } else { "constant" };
        println!("| {calls} | {ids} | {plain:.1?} | {rehearsed:.1?} | {replay:.1?} | {added:.1} |");
    }
    Ok(())
}

fn time(test: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let output = test.output()?;
    let time = start.elapsed();
    let text = String::from_utf8_lossy(&output.stdout);
    ensure!(text.contains(" 1 passed"), "{text}");
    Ok(time)
}
