use rustix::process::Signal;

use crate::support::network::Upstream;
use crate::support::running::Running;
use crate::support::{Project, Ran, get};

/// The program prints its proxy, so that the test can call it, and exits with the code that it is
/// then told.
fn exec(project: &Project, mode: &str, flags: &str) -> Running {
    let mut command = project.command(&format!("exec api.json --no-intercept {flags} -- sh -c"));
    Running::start(
        command
            .arg("echo $http_proxy; read code; exit $code")
            .env("RECORD", mode),
    )
}

fn exec_one_call(project: &Project, mode: &str, url: &str, exit: &str) -> (String, Ran) {
    let program = exec(project, mode, "");
    (program.fetch(url), program.answer(exit))
}

#[test]
fn records_a_program_and_replays_it_offline() {
    let project = Project::new();
    let upstream = Upstream::start("[1]");
    for mode in ["1", ""] {
        let (response, ran) =
            exec_one_call(&project, mode, &format!("{}/items", upstream.url), "0");
        assert!(response.ends_with("[1]"), "{response}");
        assert_eq!(ran.exits(0).stdout, "");
    }
    assert_eq!(upstream.calls(), 1);
}

#[test]
fn a_failed_program_passes_on_its_code_and_leaves_the_cassette_alone() {
    let project = Project::new();
    let upstream = Upstream::start("[1]");
    project.record("api.json", [get("http://api.test/old", "1")]);
    let before = project.read("api.json");
    exec_one_call(&project, "1", &upstream.url, "42")
        .1
        .exits(42)
        .says("was not written");
    assert_eq!(project.read("api.json"), before);
}

#[test]
fn a_program_that_makes_no_calls_does_not_empty_the_cassette() {
    let project = Project::new();
    project.record("api.json", [get("http://api.test/old", "1")]);
    let before = project.read("api.json");
    let ran = exec(&project, "1", "").answer("0");
    ran.exits(1).says("delete the file");
    assert_eq!(project.read("api.json"), before);
}

#[test]
fn a_miss_is_reported_whether_or_not_the_program_notices() {
    let project = Project::new();
    let upstream = Upstream::start("[1]");
    project.record("api.json", []);
    for (exit, code) in [("0", 1), ("22", 22)] {
        exec_one_call(&project, "", &format!("{}/new", upstream.url), exit)
            .1
            .exits(code)
            .says("/new");
    }
    assert_eq!(upstream.calls(), 0);
}

#[test]
fn an_unused_entry_fails_the_run_unless_that_is_allowed() {
    let project = Project::new();
    project.record("api.json", [get("http://api.test/spare", "1")]);
    for (flags, code) in [("", 1), ("--strict", 1), ("--allow-unused", 0)] {
        let ran = exec(&project, "", flags).answer("0");
        ran.exits(code).says("/spare");
    }
    project.write("cassette.toml", "allow_unused = true");
    exec(&project, "", "").answer("0").exits(0).says("/spare");
}

#[test]
fn reordered_writes_fail_the_run() {
    let project = Project::new();
    let upstream = Upstream::start("[1]");
    let run = |mode: &str, paths: &str| {
        let script = format!(
            "for path in {paths}; do \
               exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}; \
               printf 'DELETE {}/%s HTTP/1.0\\r\\n\\r\\n' $path >&3; cat <&3; \
             done",
            upstream.url
        );
        let mut command = project.command("exec api.json --no-intercept -- bash -c");
        Ran::from(command.arg(script).env("RECORD", mode).output().unwrap())
    };
    run("1", "a b").exits(0);
    run("", "a b").exits(0);
    run("", "b a").exits(1).says("out of order");
}

#[test]
fn auto_removes_an_unused_entry_only_if_it_is_strict() {
    for (flags, entries) in [("", 2), ("--strict", 1)] {
        let project = Project::new();
        let upstream = Upstream::start("[1]");
        project.record("api.json", [get("http://api.test/spare", "1")]);
        let program = exec(&project, "auto", flags);
        program.fetch(&upstream.url);
        program.answer("0").exits(0);
        assert_eq!(project.cassette("api.json").entries().len(), entries);
    }
}

#[test]
fn verify_reports_drift() {
    let project = Project::new();
    let upstream = Upstream::start(r#"{"id":1}"#);
    exec_one_call(&project, "1", &upstream.url, "0").1.exits(0);
    upstream.answer(200, "{}");
    exec_one_call(&project, "verify", &upstream.url, "0")
        .1
        .exits(1)
        .says("$.id");
}

#[test]
fn a_signal_reaches_the_program_and_nothing_is_saved() {
    let project = Project::new();
    exec(&project, "1", "").stop(Signal::TERM).exits(128 + 15);
    assert!(!project.has("api.json"));
}

#[test]
fn the_program_does_not_run_without_its_cassette() {
    let project = Project::new();
    project
        .run("exec api.json -- touch ran")
        .exits(2)
        .says("RECORD=1");
    assert!(!project.has("ran"));
}

#[test]
fn a_missing_program_is_misuse() {
    let project = Project::new();
    project.record("api.json", []);
    project
        .run("exec api.json -- ./no-such-program")
        .exits(2)
        .says("can't run ./no-such-program");
}

#[test]
fn a_rehearsal_learns_what_a_program_makes_up() {
    let project = Project::new();
    let upstream = Upstream::start("[1]");
    // bash opens the connection to the proxy itself, so that the test needs no other client.
    let script = format!(
        "echo $http_proxy; id=$(od -An -N12 -tx1 /dev/urandom | tr -d ' '); \
         for path in jobs/$id jobs/${{OTHER:-$id}}/log; do \
           exec 3<>/dev/tcp/127.0.0.1/${{http_proxy##*:}}; \
           printf 'GET {}/%s HTTP/1.0\\r\\n\\r\\n' $path >&3; cat <&3; echo; \
         done",
        upstream.url
    );
    let run = |mode: &str, other: &str| {
        let mut command = project.command("exec api.json --no-intercept --rehearse -- bash -c");
        command.arg(&script).env("RECORD", mode).env("OTHER", other);
        Running::start(&mut command).answer("")
    };
    run("1", "")
        .exits(0)
        .says("made up by the test: 24 hex digits");
    run("", "").exits(0);
    run("", "0123456789abcdef01234567")
        .exits(1)
        .says("cassette miss");
    assert_eq!(upstream.calls(), 2);
}
