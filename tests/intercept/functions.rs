//! A bare `#[cassette]` intercepts wherever it stands, and with whatever the test gives its broker.

#[path = "../redis/fake.rs"]
#[allow(dead_code, reason = "each test binary uses its own part")]
mod fake_redis;

use std::process::Command;

use crate::child::{Expect, Log};
use crate::package::{Package, RECORD, REPLAY, has_filter};
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

/// A package, and a service that answers with each call's path.
struct Rig {
    package: Package,
    upstream: Upstream,
}

impl Rig {
    fn new() -> Self {
        Self {
            package: Package::new(),
            upstream: Upstream::start(|seen| Reply::text(&seen.target)),
        }
    }

    fn run(&self, mode: &str, subjects: &str) -> Command {
        let mut command = self.package.run(mode, &format!("functions::{subjects}"));
        command.env("UPSTREAM", self.upstream.url(""));
        command
    }

    fn live_calls(&self) -> Vec<String> {
        let seen = self.upstream.seen();
        seen.iter().map(|seen| seen.target.clone()).collect()
    }

    /// Records and replays, and gives all calls that the service has had.
    fn round_trip(&self, subjects: &str) -> Vec<String> {
        for mode in [RECORD, REPLAY] {
            self.run(mode, subjects).passes();
        }
        self.live_calls()
    }
}

#[test]
fn each_function_that_a_test_calls_goes_live_once_and_has_its_own_cassette() {
    let rig = Rig::new();
    let calls = rig.round_trip("calls_several");
    assert_eq!(calls, ["/opted_out", "/first", "/second"]);
    for name in ["opted_out", "first", "second"] {
        assert_eq!(rig.package.recorded_in(name), [format!("GET /{name}")]);
    }
    let empty = r#"{"format": 1, "entries": []}"#;
    rig.package.write("tests/cassettes/second.json", empty);
    let log = rig.run(REPLAY, "calls_several").fails();
    log.says("cassette miss").says("/second");
    assert_eq!(rig.live_calls(), calls);
}

#[test]
fn a_function_that_is_called_twice_sees_what_came_before_each_call() {
    let rig = Rig::new();
    let mut run = rig.run(RECORD, "calls_one_twice");
    let log = run.arg("--nocapture").passes();
    log.says("call 1.\ncall 2.\n");
}

#[test]
fn a_function_on_a_nameless_thread_runs_no_other_test_again() {
    let rig = Rig::new();
    let mut with_another = rig.run(RECORD, "on_a_thread");
    let log = with_another.arg("--nocapture").fails();
    let log = log.says("did not get to it").says("`intercept = false`");
    assert_eq!(log.0.matches("the other test runs").count(), 1);
    assert!(rig.live_calls().is_empty());
    assert_eq!(rig.round_trip("on_a_thread_a"), ["/first"]);
}

#[test]
fn a_nested_function_has_its_own_calls() {
    let rig = Rig::new();
    let calls = rig.round_trip("nests");
    assert_eq!(calls, ["/before", "/first", "/second", "/after"]);
    let recorded = ["outer", "first", "second"].map(|name| rig.package.recorded_in(name).join(" "));
    assert_eq!(
        recorded,
        ["GET /before GET /after", "GET /first", "GET /second"]
    );
}

#[test]
fn a_function_follows_a_test_that_has_opted_out_unless_it_says_otherwise() {
    let rig = Rig::new();
    let log = rig.run(RECORD, "has_opted_out").fails();
    log.says("runs inside a test that has `intercept = false`");
    assert_eq!(rig.live_calls(), ["/live"]);
}

#[test]
fn stubs_guards_normalisers_and_filters_apply_to_intercepted_calls() {
    let rig = Rig::new();
    assert_eq!(rig.round_trip("has_stubs").len(), 1);
    assert_eq!(rig.package.recorded_in("hooks"), ["GET /a"]);
    let mut run = rig.run(RECORD, "has_stubs");
    run.env("TRESPASS", "1").fails().says("not there");
    assert!(!rig.live_calls().contains(&"/forbidden".to_owned()));
}

#[test]
fn a_test_that_a_macro_runs_for_many_values_has_one_cassette() {
    assert_eq!(Rig::new().round_trip("holds_for_all"), ["/1", "/2", "/3"]);
}

#[test]
fn a_shared_set_up_with_no_adapter_is_recorded_once_and_stored_once() {
    let rig = Rig::new();
    let mut calls = rig.round_trip("sharing::");
    calls.sort();
    assert_eq!(calls, ["/login", "/login/a", "/login/b"]);
    let recorded = ["login", "case_1", "case_2"].map(|name| rig.package.recorded_in(name));
    assert_eq!(
        recorded,
        [["GET /login"], ["GET /login/a"], ["GET /login/b"]]
    );
}

#[test]
fn a_test_that_an_intercepted_one_starts_is_run_and_not_skipped() {
    Rig::new().run(RECORD, "starts_another_test").passes();
}

/// The setting that a report offers.
fn pass_through_in(log: &Log) -> &str {
    let mut lines = log.0.lines().map(str::trim);
    let line = lines.find(|line| line.starts_with("pass_through = "));
    line.unwrap_or_else(|| panic!("no setting is offered in:\n{}", log.0))
}

#[test]
fn a_miss_at_a_new_server_gives_the_line_that_lets_it_stay_live() {
    let upstream = Upstream::counter();
    let redis = fake_redis::Fake::start(|_| fake_redis::bulk("Ada"));
    let by_name = upstream.url("/").replace("127.0.0.1", "localhost");
    let mut cases = vec![
        (format!("get {}", upstream.url("/")), "gave 1."),
        (format!("get {by_name}"), "gave 2."),
    ];
    if has_filter() {
        cases.push((format!("redis redis://{}", redis.address), "gave Ada."));
    }
    for (steps, answer) in cases {
        let package = Package::new();
        let log = package.script(REPLAY, &steps).fails().omits(answer);
        package.set(pass_through_in(&log));
        package.script(REPLAY, &steps).passes().says(answer);
    }
}

#[test]
fn a_miss_at_a_recorded_server_does_not_offer_to_go_live() {
    let (package, upstream) = (Package::new(), Upstream::counter());
    let get = |path| format!("get {}", upstream.url(path));
    package.script(RECORD, &get("/a")).passes();
    let log = package.script(REPLAY, &get("/b")).fails();
    log.says("cassette miss").omits("pass_through");
}
