//! Building the tests, and finding those that have a cassette.
//!
//! Cargo gives a test a working folder, a library path and many variables, some from its own
//! configuration. To get them all, we have it run us in the place of each test executable.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::{env, fs};

use replay_runtime::__cli::{FAULT_VARIABLE, Marker};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::own_code::OwnCode;
use super::{Plan, Selection};
use crate::failure::{Failure, Result, Status};
use crate::project::workspace::{Target, Workspace, cargo, cargo_missing};

/// The selected tests that have a cassette.
pub(crate) struct Suite {
    pub(super) tests: Vec<Test>,
}

/// One `#[cassette]` test.
pub(crate) struct Test {
    pub(super) name: String,
    pub(super) executable: Rc<Executable>,
    is_ignored: bool,
}

/// A built test executable.
pub(super) struct Executable {
    launch: Launch,
    /// The flags that build and select it again.
    flags: Vec<String>,
    pub(super) own_code: OwnCode,
}

/// How Cargo would start a test executable.
#[derive(Deserialize, Serialize)]
struct Launch {
    program: PathBuf,
    folder: PathBuf,
    variables: Vec<(OsString, OsString)>,
}

/// Cargo's message about an executable that it built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    executable: PathBuf,
    target: Target,
}

/// Prints how this process was started, for the one that is waiting for Cargo.
pub(crate) fn describe_launch(program: PathBuf) -> Result<()> {
    let launch = Launch {
        program,
        folder: env::current_dir().map_err(Failure::finding)?,
        variables: env::vars_os().collect(),
    };
    let line = serde_json::to_string(&launch).map_err(Failure::finding)?;
    println!("{line}");
    Ok(())
}

impl Suite {
    pub(crate) fn build(selection: &Selection) -> Result<Self> {
        let workspace = match &selection.manifest_path {
            Some(manifest) => Workspace::of(Path::new(manifest))?,
            None => Workspace::find()?
                .ok_or_else(|| Failure::misuse("run faults inside a Cargo package"))?,
        };
        let messages = build(selection)?;
        let artifacts: Vec<Artifact> = read_all(&messages);
        let mut tests = Vec::new();
        for launch in read_all::<Launch>(&messages) {
            let is_own = |artifact: &&Artifact| artifact.executable == launch.program;
            let Some(artifact) = artifacts.iter().find(is_own) else {
                continue;
            };
            let mut flags = selection.build_flags();
            flags.extend(flags_for(&artifact.target));
            let executable = Executable {
                launch,
                flags,
                own_code: OwnCode::of(&workspace, &artifact.manifest_path),
            };
            tests.extend(tests_in(&Rc::new(executable), selection)?);
        }
        if tests.is_empty() {
            return Err(Failure::misuse(
                "no #[cassette] test is selected\n\
                 check the filters, and that replay-runtime is as new as this command",
            ));
        }
        Ok(Self { tests })
    }

    pub(crate) fn only_test(&self) -> Result<&Test> {
        match &self.tests[..] {
            [only] => Ok(only),
            tests => Err(Failure::misuse(format!(
                "--only needs one test, and {} are selected\n\
                 name it with --exact, and its package with --package",
                tests.len()
            ))),
        }
    }
}

impl Test {
    /// The command that replays this test. `wrapper` is a program with its arguments, or nothing.
    pub(super) fn command(&self, wrapper: &[String], plan: Option<&Plan>) -> Command {
        let mut command = self.executable.launch.command(wrapper);
        command.args([&self.name, "--exact", "--include-ignored", "--nocapture"]);
        command.env("RECORD", "replay").env_remove(FAULT_VARIABLE);
        command.envs(plan.map(|plan| (FAULT_VARIABLE, plan.to_string())));
        command
    }

    /// What a person types to make one run again.
    pub(super) fn reproduction(&self, plan: &Plan) -> String {
        let plan = plan.to_string();
        let mut words = vec!["cargo", "cassette", "faults"];
        words.extend(self.executable.flags.iter().map(String::as_str));
        words.extend(self.is_ignored.then_some("--include-ignored"));
        words.extend(["--exact", &self.name, "--only", &plan]);
        // Only a NUL can't be quoted, and no argument holds one.
        shlex::try_join(words).unwrap_or_default()
    }

    /// Gives the terminal to `debugger`, which is told how to start the run.
    pub(crate) fn debug(&self, plan: &Plan, debugger: &str) -> Result<Status> {
        let words = shlex::split(debugger).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| {
            Failure::misuse("--debugger takes a command, such as 'rust-gdb --args'")
        })?;
        let mut command = self.command(&words, Some(plan));
        // Ctrl-C is for the debugger, and must not end a process that waits for it.
        #[cfg(unix)]
        let status = Err(std::os::unix::process::CommandExt::exec(&mut command));
        #[cfg(not(unix))]
        let status = command.status();
        let status: std::process::ExitStatus =
            status.map_err(|error| Failure::misuse(format!("can't run {}: {error}", words[0])))?;
        Ok(Status::Child(u8::from(!status.success())))
    }
}

impl Launch {
    fn command(&self, wrapper: &[String]) -> Command {
        let mut command = match wrapper {
            [] => Command::new(&self.program),
            [program, arguments @ ..] => {
                let mut command = Command::new(program);
                command.args(arguments).arg(&self.program);
                command
            }
        };
        command.current_dir(&self.folder).env_clear();
        command.envs(self.variables.iter().cloned());
        command
    }

    /// The names of the tests that `flags` select.
    fn list(&self, flags: &[String]) -> Result<Vec<String>> {
        let mut list = self.command(&[]);
        list.arg("--list").args(flags).stderr(Stdio::inherit());
        let output = list.output();
        let output = output.map_err(|error| Failure::io(&self.program, &error))?;
        if !output.status.success() {
            return Err(Failure::misuse("can't list its tests").in_file(&self.program));
        }
        let lines = String::from_utf8_lossy(&output.stdout);
        let names = lines.lines().filter_map(|line| line.strip_suffix(": test"));
        Ok(names.map(str::to_owned).collect())
    }
}

/// Gives Cargo's messages, and a [`Launch`] for each test executable.
fn build(selection: &Selection) -> Result<Vec<u8>> {
    let this = env::current_exe().map_err(Failure::finding)?;
    let runner = (&this, "faults", "--describe");
    // A JSON array of strings is also one in TOML.
    let runner = serde_json::to_string(&runner).map_err(Failure::finding)?;
    let mut command = cargo();
    command.args(["test", "--message-format=json-render-diagnostics"]);
    // A runner that the user has set for the host would win over one for any target.
    for target in [host()?.as_str(), "'cfg(all())'"] {
        command.arg(format!("--config=target.{target}.runner={runner}"));
    }
    command.args(selection.build_flags());
    command.args(selection.target_flags());
    // If some other runner wins after all, it runs no test.
    command.args(["--", "--list"]).stderr(Stdio::inherit());
    let output = command.output().map_err(cargo_missing)?;
    if !output.status.success() {
        return Err(Failure::misuse("the tests could not be built"));
    }
    Ok(output.stdout)
}

fn host() -> Result<String> {
    let version = cargo().arg("-vV").output().map_err(cargo_missing)?;
    let version = String::from_utf8_lossy(&version.stdout);
    let host = version.lines().find_map(|line| line.strip_prefix("host: "));
    let host = host.ok_or_else(|| Failure::misuse("`cargo -vV` names no host"))?;
    Ok(format!("'{host}'"))
}

/// The lines of JSON that are a `T`.
fn read_all<T: DeserializeOwned>(messages: &[u8]) -> Vec<T> {
    let lines = messages.split(|byte| *byte == b'\n');
    lines.flat_map(serde_json::from_slice).collect()
}

fn flags_for(target: &Target) -> Vec<String> {
    match target.kind.first().map(String::as_str) {
        Some(kind @ ("bin" | "example" | "test")) => vec![format!("--{kind}"), target.name.clone()],
        Some("bench") => Vec::new(),
        _ => vec!["--lib".into()],
    }
}

/// Other tests are never started, since they may use the network.
fn tests_in(executable: &Rc<Executable>, selection: &Selection) -> Result<Vec<Test>> {
    let launch = &executable.launch;
    let bytes = fs::read(&launch.program).map_err(|error| Failure::io(&launch.program, &error))?;
    let marked: HashSet<&str> = Marker::Test
        .find_in(&bytes)
        .filter_map(|path| Some(path.split_once("::")?.1))
        .collect();
    if marked.is_empty() {
        return Ok(Vec::new());
    }
    let ignored: HashSet<String> = launch.list(&["--ignored".into()])?.into_iter().collect();
    let mut tests = Vec::new();
    for name in launch.list(&selection.runner_flags())? {
        let is_ignored = ignored.contains(&name);
        if marked.contains(name.as_str()) && (selection.takes_ignored() || !is_ignored) {
            tests.push(Test {
                name,
                executable: executable.clone(),
                is_ignored,
            });
        }
    }
    Ok(tests)
}
