//! A test's own process keeps what was put around the test executable, and leaves nothing behind.
//!
//! `.ci/full/tools` has the same with a real debugger, emulator and coverage build.

use std::fs;

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};

#[test]
fn cargos_runner_starts_the_test_and_each_rehearsal() {
    let package = Package::new();
    package.write("runner.sh", "echo \"$1 $3\" >>started; shift; exec \"$@\"");
    let libc = if cfg!(target_env = "musl") {
        "MUSL"
    } else {
        "GNU"
    };
    let own = std::env::consts::ARCH.to_uppercase();
    let runner = |processor: &str| format!("CARGO_TARGET_{processor}_UNKNOWN_LINUX_{libc}_RUNNER");
    let started = |mode| {
        let mut run = package.script(mode, "function run /bin/true");
        run.env(runner(&own), "/bin/sh runner.sh word");
        run.env(runner("SPARC64"), "/bin/false").passes();
        let log = package.0.path().join("started");
        let lines = fs::read_to_string(&log).unwrap();
        fs::remove_file(log).unwrap();
        let is_the_test = |line| line == "word subjects::script::in_a_cassette";
        assert!(lines.lines().all(is_the_test), "{lines}");
        lines.lines().count()
    };
    assert!(started(RECORD) >= 3);
    assert_eq!(started(REPLAY), 1);
}

#[test]
fn processes_add_whole_profiles_to_a_file_whose_name_has_no_pattern() {
    let package = Package::new();
    let mut run = package.run(RECORD, "behaviour::writes_a_profile");
    run.env("LLVM_PROFILE_FILE", "recording.profraw").passes();
    let mut run = package.run(REPLAY, "behaviour::writes_a_profile");
    run.env("LLVM_PROFILE_FILE", "replay.profraw");
    run.arg("--test-threads=2").passes();
    let read = |name| fs::read_to_string(package.0.path().join(name)).unwrap();
    assert!(["aaabbb", "bbbaaa"].contains(&&*read("replay.profraw")));
    // Rehearsals count too.
    assert!(read("recording.profraw").matches("aaa").count() >= 3);
}

#[test]
fn a_daemon_that_ends_goes_away_and_the_tests_own_child_keeps_its_status() {
    let package = Package::new();
    let mut run = package.run(RECORD, "behaviour::stops_its_daemons");
    run.env("PATH", "/usr/bin:/bin").passes();
}
