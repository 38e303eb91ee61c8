//! Building the tests, and starting them as Cargo would.
//!
//! Cargo gives a test a working folder, a library path and many variables, some from its own
//! configuration. To get them all, we have it run us in the place of each test executable.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_config2::{Config, PathAndArgs};
use cargo_metadata::Artifact;
use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::failure::{Failure, Result};
use crate::project::workspace::{built_executables, cargo, cargo_missing};

/// How Cargo would start a test executable.
#[derive(Deserialize, Serialize)]
pub(super) struct Launch {
    pub(super) program: PathBuf,
    pub(super) folder: PathBuf,
    variables: Vec<(OsString, OsString)>,
    /// The user's own `runner`, from Cargo's configuration.
    #[serde(skip)]
    runner: Option<PathAndArgs>,
}

/// Prints how this process was started, for the one that is waiting for Cargo.
pub(crate) fn describe(program: PathBuf) -> Result<()> {
    let launch = Launch {
        program,
        folder: env::current_dir().map_err(Failure::finding)?,
        variables: env::vars_os().collect(),
        runner: None,
    };
    let line = serde_json::to_string(&launch).map_err(Failure::finding)?;
    println!("{line}");
    Ok(())
}

/// Builds the selected test executables, and gives Cargo's message about each and its launch.
pub(super) fn build(selection: &Selection) -> Result<Vec<(Artifact, Launch)>> {
    let config = Config::load().map_err(Failure::misuse)?;
    let host = config.host_triple().map_err(Failure::misuse)?;
    let targets = config.build_target_for_config([""; 0]);
    let targets = targets.map_err(Failure::misuse)?;
    let triples = Vec::from_iter(targets.iter().map(|target| target.triple()).chain([host]));

    let mut command = cargo();
    command.args(["test", "--message-format=json-render-diagnostics"]);
    for triple in &triples {
        become_runner(&mut command, triple)?;
    }
    command.args(selection.build_flags());
    command.args(selection.target_flags());
    // If some other runner wins after all, it runs no test.
    command.args(["--", "--list"]).stderr(Stdio::inherit());
    let output = command.output().map_err(cargo_missing)?;
    if !output.status.success() {
        return Err(Failure::misuse("the tests could not be built"));
    }

    let mut built = Vec::new();
    let artifacts = Vec::from_iter(built_executables(&output.stdout));
    let lines = output.stdout.split(|byte| *byte == b'\n');
    for mut launch in lines.flat_map(serde_json::from_slice::<Launch>) {
        let is_launched = |(path, _): &&(PathBuf, _)| *path == launch.program;
        let Some((_, artifact)) = artifacts.iter().find(is_launched) else {
            continue;
        };
        // What is built for another target is in a folder of that name.
        let is_in_path = |triple: &&&str| launch.program.iter().any(|part| part == **triple);
        let triple = *triples.iter().find(is_in_path).unwrap_or(&host);
        launch.runner = config.runner(triple).map_err(Failure::misuse)?;
        // A test that starts Cargo must not have us for its runner.
        for name in triples.iter().map(|triple| runner_variable(triple)) {
            launch.variables.retain(|(other, _)| *other != *name);
            launch
                .variables
                .extend(env::var_os(&name).map(|value| (name.into(), value)));
        }
        built.push((artifact.clone(), launch));
    }
    Ok(built)
}

/// Cargo refuses `--config` where a file has the runner as a string, and the variable wins over any
/// file. Only `--config` can hold a path with a space, though.
fn become_runner(cargo: &mut Command, triple: &str) -> Result<()> {
    let this = env::current_exe().map_err(Failure::finding)?;
    let runner = [&this.to_string_lossy(), "faults", "--describe"];
    if runner[0].contains(char::is_whitespace) {
        // A JSON array of strings is also one in TOML.
        let runner = serde_json::to_string(&runner).map_err(Failure::finding)?;
        cargo.arg(format!("--config=target.'{triple}'.runner={runner}"));
    } else {
        cargo.env(runner_variable(triple), runner.join(" "));
    }
    Ok(())
}

fn runner_variable(triple: &str) -> String {
    let triple = triple.to_uppercase().replace(['-', '.'], "_");
    format!("CARGO_TARGET_{triple}_RUNNER")
}

impl Launch {
    /// A debugger, which is a program with its arguments, takes the place of the runner.
    pub(super) fn command(&self, debugger: Option<&[String]>) -> Command {
        let mut words: Vec<&Path> = Vec::new();
        match (debugger, &self.runner) {
            (Some(debugger), _) => words.extend(debugger.iter().map(Path::new)),
            (None, Some(runner)) => {
                words.push(&runner.path);
                words.extend(runner.args.iter().map(Path::new));
            }
            (None, None) => {}
        }
        words.push(&self.program);
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.folder);
        command.env_clear().envs(self.variables.iter().cloned());
        command
    }

    /// The names of the tests that `flags` select.
    pub(super) fn list(&self, flags: &[String]) -> Result<Vec<String>> {
        let mut list = self.command(None);
        list.arg("--list").args(flags).stderr(Stdio::inherit());
        let output = list.output();
        let output = output.map_err(|error| Failure::io(list.get_program().as_ref(), &error))?;
        if !output.status.success() {
            return Err(Failure::misuse("can't list its tests").in_file(&self.program));
        }
        let lines = String::from_utf8_lossy(&output.stdout);
        let names = lines.lines().filter_map(|line| line.strip_suffix(": test"));
        Ok(names.map(str::to_owned).collect())
    }
}
