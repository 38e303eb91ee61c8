//! Gives a test an environment of its own, by running it again in a child process.

use std::process::Command;
use std::{env, thread};

const JOB: &str = "REPLAY_TEST_CHILD_JOB";

/// What the parent asked for, if this process is the child.
pub fn job() -> Option<String> {
    env::var(JOB).ok()
}

/// Runs the current test in a child, with these variables and none of the parent's proxy settings.
#[track_caller]
pub fn rerun(job: &str, variables: &[(&str, &str)]) {
    let mut command = Command::new(env::current_exe().unwrap());
    for (name, _) in
        env::vars_os().filter(|(name, _)| name.to_string_lossy().to_lowercase().ends_with("_proxy"))
    {
        command.env_remove(name);
    }
    command
        .args(["--exact", thread::current().name().unwrap()])
        .env(JOB, job)
        .envs(variables.iter().copied());
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && log.contains("1 passed"),
        "the child failed at {job:?}:\n{log}"
    );
}
