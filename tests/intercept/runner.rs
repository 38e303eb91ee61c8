//! An intercepted test behaves as any other, although it has a process of its own.

use std::process::Stdio;
use std::sync::Mutex;

use crate::child::{Expect, Log, files_under};
use crate::package::{Package, RECORD, REPLAY, has_filter};
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

fn path_echo() -> Upstream {
    Upstream::start(|seen| Reply::text(&seen.target))
}

#[test]
fn tests_of_every_shape_record_and_replay() {
    let package = Package::new();
    let upstream = path_echo();
    for (mode, threads) in [(RECORD, "4"), (REPLAY, "4"), (REPLAY, "1")] {
        let mut run = package.run(mode, "behaviour::passing");
        run.args(["--test-threads", threads]);
        let log = run.env("UPSTREAM", upstream.url("")).passes();
        let log = log.says("8 passed").omits("to stdout").omits("to stderr");
        assert_eq!(log.0.matches("test result").count(), 1);
    }
    assert_eq!(upstream.seen().len(), 3);
}

#[test]
fn what_was_recorded_is_announced_although_output_is_captured() {
    let log = Package::new()
        .run(RECORD, "behaviour::passing::prints")
        .passes();
    log.says("passing/prints.json");
}

#[test]
fn with_nocapture_each_stream_stays_itself() {
    let package = Package::new();
    let mut run = package.run(RECORD, "behaviour::passing::prints");
    let output = run.arg("--nocapture").output().unwrap();
    let stdout = Log(String::from_utf8(output.stdout).unwrap());
    let stdout = stdout
        .says("to stdout\nwith no line end")
        .omits("to stderr");
    assert_eq!(stdout.0.matches("running 1 test").count(), 1);
    Log(String::from_utf8(output.stderr).unwrap()).says("to stderr");
}

#[test]
fn each_way_to_fail_fails_only_its_own_test_and_writes_nothing() {
    let package = Package::new();
    let before = package.run(RECORD, "").get_current_dir().map(files_under);
    let log = package.run(RECORD, "behaviour::failing").fails();
    log.says("0 passed; 5 failed")
        .says("first\nsecond\nthird\n")
        .says("its own panic")
        .says("its own error")
        .says("panic did not contain expected string")
        .says("last words")
        .says("This does not count as the panic that the test expects")
        .says("the test's process ended before the test did");
    let cassettes = |name: &&String| name.ends_with(".json");
    let after = files_under(package.0.path());
    assert!(
        after
            .keys()
            .filter(cassettes)
            .eq(before.unwrap().keys().filter(cassettes))
    );
}

#[test]
fn a_static_client_gives_each_test_its_own_calls() {
    let package = Package::new();
    let upstream = path_echo();
    for mode in [RECORD, REPLAY] {
        let mut run = package.run(mode, "behaviour::sharing_a_client");
        run.arg("--test-threads=4")
            .env("UPSTREAM", upstream.url(""));
        run.passes().says("4 passed");
    }
    assert_eq!(upstream.seen().len(), 20);
}

#[test]
fn serial_tests_still_run_one_at_a_time() {
    let package = Package::new();
    package.set("record_in_parallel = true");
    let mut run = package.run(RECORD, "behaviour::one_at_a_time");
    run.arg("--test-threads=4").passes().says("4 passed");
}

#[test]
fn live_tests_take_turns_as_their_static_lock_would_have_them() {
    let package = Package::new();
    let rows = Mutex::new(0);
    let upstream = Upstream::start(move |seen| {
        let mut rows = rows.lock().unwrap();
        match &seen.target[..] {
            "/clear" => *rows = 0,
            "/insert" => *rows += 1,
            _ => {}
        }
        Reply::text(rows.to_string())
    });
    for mode in [RECORD, "verify", REPLAY] {
        let mut run = package.run(mode, "behaviour::sharing_a_table");
        run.arg("--test-threads=4")
            .env("UPSTREAM", upstream.url(""));
        run.passes().says("4 passed");
    }
}

#[test]
fn with_record_in_parallel_live_tests_can_wait_for_each_other() {
    let package = Package::new();
    package.set("record_in_parallel = true");
    let mut run = package.run(RECORD, "behaviour::meeting");
    run.arg("--test-threads=2").passes().says("2 passed");
}

#[test]
fn a_grandchild_that_keeps_the_output_open_does_not_hold_up_the_test() {
    let package = Package::new();
    let mut run = package.run(RECORD, "behaviour::leaves_a_grandchild");
    let mut runner = run
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let _input = runner.stdin.take();
    assert!(runner.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_parent_leaves_no_child_behind() {
    use std::io::{BufRead, BufReader};

    let package = Package::new();
    let mut run = package.run(RECORD, "behaviour::hangs");
    run.arg("--nocapture")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut runner = run.spawn().unwrap();
    let _input = runner.stdin.take();
    let mut lines = BufReader::new(runner.stdout.take().unwrap()).lines();
    let ids = lines.find_map(|line| Some(line.unwrap().strip_prefix("processes ")?.to_owned()));
    runner.kill().unwrap();
    runner.wait().unwrap();
    for id in ids.unwrap().split(' ') {
        let status = || std::fs::read_to_string(format!("/proc/{id}/status"));
        let has_ended = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            status().map_or(true, |status| status.contains("zombie"))
        };
        assert!((0..6000).any(has_ended), "process {id} lives on");
    }
}

#[test]
fn a_test_keeps_the_process_that_nextest_gives_it_and_inherits_variables() {
    const TEST: &str = "subjects::behaviour::tells_its_process";
    let package = Package::new();
    for (named, keeps_its_process) in [(TEST, has_filter()), ("an::outer_test", false)] {
        let mut run = package.run(RECORD, "behaviour::tells_its_process");
        run.args(["--exact", "--nocapture"]).env("INHERITED", "yes");
        run.env("NEXTEST_EXECUTION_MODE", "process-per-test");
        run.env("NEXTEST_TEST_NAME", named).stdout(Stdio::piped());
        let runner = run.spawn().unwrap();
        let own = format!("process {}.", runner.id());
        let output = runner.wait_with_output().unwrap();
        let log = Log(String::from_utf8(output.stdout).unwrap());
        let log = log.says("1 passed").says("inherited Ok(\"yes\")");
        assert_eq!(log.0.contains(&own), keeps_its_process);
    }
}
