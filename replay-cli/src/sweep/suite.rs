//! Finding the tests that have a cassette.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use cargo_metadata::{Target, TargetKind};
use replay_runtime::__cli::{InjectionPlan, Marker, PLAN_VARIABLE};

use super::launch::{self, Launch};
use super::own_code::OwnCode;
use super::selection::Selection;
use crate::failure::{Failure, Result, Status};
use crate::project::workspace::Workspace;
use crate::{program, trust};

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

impl Suite {
    pub(crate) fn build(selection: &Selection) -> Result<Self> {
        let workspace = match &selection.manifest_path {
            Some(manifest) => Workspace::of(Path::new(manifest))?,
            None => Workspace::find()?
                .ok_or_else(|| Failure::misuse("run faults inside a Cargo package"))?,
        };
        let mut tests = Vec::new();
        for (artifact, launch) in launch::build(selection)? {
            let mut flags = selection.build_flags();
            flags.extend(flags_for(&artifact.target));
            let executable = Executable {
                launch,
                flags,
                own_code: OwnCode::of(&workspace, artifact.manifest_path.as_ref()),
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
    /// The folder of its package.
    pub(super) fn package(&self) -> &Path {
        &self.executable.launch.folder
    }

    /// The command that replays this test. A debugger takes the place of Cargo's runner.
    pub(super) fn command(
        &self,
        debugger: Option<&[String]>,
        plan: Option<&InjectionPlan>,
    ) -> Command {
        let mut command = self.executable.launch.command(debugger);
        command.args([&self.name, "--exact", "--include-ignored", "--nocapture"]);
        command.env("RECORD", "replay").env_remove(PLAN_VARIABLE);
        command.envs(plan.map(|plan| (PLAN_VARIABLE, plan.to_string())));
        command
    }

    /// What a person types to make one run again.
    pub(super) fn reproduction(&self, plan: &InjectionPlan) -> String {
        let plan = plan.to_string();
        let mut words = Vec::new();
        if trust::is_on() {
            words.extend(["cargo", "cassette", "trust", "--"]);
        }
        words.extend(["cargo", "cassette", "faults"]);
        words.extend(self.executable.flags.iter().map(String::as_str));
        words.extend(self.is_ignored.then_some("--include-ignored"));
        words.extend(["--exact", &self.name, "--only", &plan]);
        // Only a NUL can't be quoted, and no argument holds one.
        shlex::try_join(words).unwrap_or_default()
    }

    /// Gives the terminal to `debugger`, which is told how to start the run.
    pub(crate) fn debug(&self, plan: &InjectionPlan, debugger: &str) -> Result<Status> {
        let words = shlex::split(debugger).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| {
            Failure::misuse("--debugger takes a command, such as 'rust-gdb --args'")
        })?;
        program::hand_over(self.command(Some(&words), Some(plan)))
    }
}

fn flags_for(target: &Target) -> Vec<String> {
    match target.kind.first() {
        Some(kind @ (TargetKind::Bin | TargetKind::Example | TargetKind::Test)) => {
            vec![format!("--{kind}"), target.name.clone()]
        }
        Some(TargetKind::Bench) => Vec::new(),
        _ => vec!["--lib".into()],
    }
}

/// The selected tests that have a cassette. Others may use the network, so they never run.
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
