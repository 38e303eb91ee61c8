use rustix::process::Signal;

use crate::support::network::Upstream;
use crate::support::running::Running;
use crate::support::{Project, Ran, fixture, get, vendor_token};

fn serve_one_call(project: &Project, mode: &str, upstream: &Upstream) -> Ran {
    let server = start(project, mode, upstream);
    server.fetch("/user");
    server.stop(Signal::TERM)
}

#[test]
fn records_on_each_signal_and_replays_without_the_upstream() {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let project = Project::new();
        let upstream = Upstream::start(r#"{"id":1}"#);
        let server = Running::start(
            project
                .command("serve api.json --upstream")
                .arg(&upstream.url)
                .env("RECORD", "1"),
        );
        assert!(server.fetch("/user").ends_with(r#"{"id":1}"#));
        assert!(!project.has("api.json"));
        assert_eq!(
            server
                .stop(signal)
                .exits(0)
                .says("/user")
                .says("api.json")
                .stdout,
            ""
        );

        let server = Running::start(&mut project.command("serve api.json"));
        assert!(server.fetch("/user").ends_with(r#"{"id":1}"#));
        server.stop(signal).exits(0);
        assert_eq!(upstream.calls(), 1);
    }
}

#[test]
fn a_miss_is_a_marked_500_and_fails_the_run_without_showing_a_key() {
    let project = Project::new();
    project.record("api.json", [get("https://api.test/a", "1")]);
    let server = Running::start(&mut project.command("serve api.json"));
    let response = server.fetch("/b?api_key=k3y-0f-the-us3r");
    assert!(
        response.starts_with("HTTP/1.1 500") && response.contains("x-cassette-error: miss"),
        "{response}"
    );
    server
        .stop(Signal::INT)
        .exits(1)
        .says("RECORD=1 cargo cassette serve api.json")
        .never_says("k3y-0f-the-us3r");
}

#[test]
fn unused_entries_are_only_listed() {
    let project = Project::new();
    project.record(
        "api.json",
        [
            get("https://api.test/a", "1"),
            get("https://api.test:443/spare", "2"),
        ],
    );
    let before = project.read("api.json");
    let server = Running::start(&mut project.command("serve api.json"));
    assert!(server.fetch("/a").ends_with('1'));
    server.stop(Signal::INT).exits(0).says("/spare");
    assert_eq!(project.read("api.json"), before);
}

#[test]
fn a_strict_server_fails_on_an_unused_entry() {
    let project = Project::new();
    project.record("api.json", [get("https://api.test/spare", "1")]);
    let server = Running::start(&mut project.command("serve api.json --strict"));
    server.stop(Signal::INT).exits(1).says("/spare");
}

#[test]
fn a_hangup_replaces_no_cassette_and_keeps_its_calls_for_review() {
    let project = Project::new();
    let upstream = Upstream::start("1");
    project.write("Cargo.toml", "[workspace]\n");
    project.record("api.json", [get("https://api.test/old", "2")]);
    let before = project.read("api.json");
    let server = start(&project, "1", &upstream);
    server.fetch("/user");
    server.stop(Signal::HUP).exits(1).says("1 call as pending");
    assert_eq!(project.read("api.json"), before);
    project.run("review -- true").exits(1).says("/user");

    serve_one_call(&project, "1", &upstream).exits(0);
    assert!(project.read("api.json").contains("/user"));
    project.run("review -- true").exits(0);
}

#[test]
fn a_strict_server_that_adds_calls_loses_none_to_a_hangup_or_an_early_stop() {
    let project = Project::new();
    let upstream = Upstream::start("1");
    project.write("Cargo.toml", "[workspace]\n");
    project.record("api.json", [get("https://api.test/old", "2")]);
    let before = project.read("api.json");
    let start = || {
        let mut command = project.command("serve api.json --strict --upstream");
        Running::start(command.arg(&upstream.url).env("RECORD", "auto"))
    };
    start().stop(Signal::TERM).exits(0).says("no call was made");
    let server = start();
    server.fetch("/user");
    server.stop(Signal::HUP).exits(1).says("hangup");
    assert_eq!(project.read("api.json"), before);
}

#[test]
fn a_guard_in_cassette_toml_refuses_and_fails_the_run() {
    let project = Project::new();
    let upstream = Upstream::start("1");
    project.write("cassette.toml", "origins = ['https://elsewhere.test']");
    serve_one_call(&project, "1", &upstream)
        .exits(1)
        .says("origins");
    assert_eq!((upstream.calls(), project.has("api.json")), (0, false));
}

#[test]
fn a_secret_in_a_response_is_neither_saved_nor_logged() {
    let project = Project::new();
    let upstream = Upstream::start(&format!(r#"{{"note":"{}"}}"#, vendor_token()));
    serve_one_call(&project, "1", &upstream)
        .exits(1)
        .says("$.note")
        .never_says(&vendor_token());
    assert!(!project.has("api.json"));
}

#[test]
fn auto_goes_live_only_on_a_miss() {
    let project = Project::new();
    let upstream = Upstream::start("1");
    serve_one_call(&project, "auto", &upstream).exits(0);
    serve_one_call(&project, "auto", &upstream).exits(0);
    assert_eq!(
        (
            upstream.calls(),
            project.cassette("api.json").entries().len()
        ),
        (1, 1)
    );
}

#[test]
fn auto_keeps_entries_that_this_run_did_not_use() {
    let project = Project::new();
    let upstream = Upstream::start("1");
    project.record("api.json", [get("https://api.test/spare", "2")]);
    serve_one_call(&project, "auto", &upstream)
        .exits(0)
        .says("unused: GET https://api.test/spare");
    assert_eq!(project.cassette("api.json").entries().len(), 2);
}

#[test]
fn verify_fails_on_a_breaking_change_only_and_never_writes() {
    let project = Project::new();
    let upstream = Upstream::start(r#"{"id":1,"name":"a"}"#);
    serve_one_call(&project, "1", &upstream).exits(0);
    let recorded = project.read("api.json");
    for (status, body, code, place) in [
        (200, r#"{"id":1}"#, 1, "$.name"),
        (200, r#"{"id":"1","name":"a"}"#, 1, "$.id"),
        (404, r#"{"id":1,"name":"a"}"#, 1, "404"),
        (200, r#"{"id":2,"name":"a"}"#, 0, "$.id"),
        (200, r#"{"id":1,"name":"a","age":3}"#, 0, "$.age"),
    ] {
        upstream.answer(status, body);
        serve_one_call(&project, "verify", &upstream)
            .exits(code)
            .says(place);
        assert_eq!(project.read("api.json"), recorded);
    }
}

#[test]
fn the_upstream_is_asked_for_when_it_is_ambiguous_or_would_be_called() {
    let project = Project::new();
    project.record(
        "two.json",
        [get("https://a.test/", "1"), get("https://b.test/", "2")],
    );
    project
        .run("serve two.json")
        .exits(2)
        .says("https://a.test, https://b.test")
        .says("--upstream");
    Ran::from(
        project
            .command("serve new.json")
            .env("RECORD", "1")
            .output()
            .unwrap(),
    )
    .exits(2)
    .says("--upstream");

    let server = Running::start(&mut project.command("serve two.json --upstream https://b.test"));
    assert!(server.fetch("/").ends_with('2'));
    server.stop(Signal::INT).exits(0);
}

#[test]
fn serves_targets_that_have_no_origin() {
    let project = Project::new();
    project.import(fixture("interposition.json")).exits(0);
    let server = Running::start(&mut project.command("serve out.json"));
    let response = server.fetch("/ping");
    assert!(
        response.starts_with("HTTP/1.1 202") && response.contains("pong"),
        "{response}"
    );
    server.stop(Signal::INT).exits(0);
}

#[test]
fn listens_on_the_given_port_or_says_that_it_is_taken() {
    let project = Project::new();
    project.record("api.json", []);
    let first = Running::start(&mut project.command("serve api.json"));
    let url = first.url.clone();
    let port = first.url.rsplit(':').next().unwrap().to_owned();
    project
        .run(&format!("serve api.json --port {port}"))
        .exits(2)
        .says(&port);
    first.stop(Signal::INT).exits(0);
    assert_eq!(
        Running::start(project.command("serve api.json --port").arg(port)).url,
        url
    );
}

#[test]
fn under_nohup_a_hangup_does_not_stop_it() {
    let project = Project::new();
    project.record("api.json", vec![get("https://api.test/a", "1"); 20]);
    let mut nohup = project.program("nohup");
    let server =
        Running::start(nohup.args([env!("CARGO_BIN_EXE_cargo-cassette"), "serve", "api.json"]));
    for _ in 0..20 {
        server.signal(Signal::HUP);
        assert!(server.fetch("/a").ends_with('1'));
    }
    server.stop(Signal::TERM).exits(0);
}

fn start(project: &Project, mode: &str, upstream: &Upstream) -> Running {
    let mut command = project.command("serve api.json --upstream");
    Running::start(command.arg(&upstream.url).env("RECORD", mode))
}

#[test]
fn a_recording_that_is_stopped_before_any_call_leaves_the_cassette_alone() {
    let project = Project::new();
    let upstream = Upstream::start("{}");
    serve_one_call(&project, "1", &upstream).exits(0);
    let stopped = start(&project, "1", &upstream).stop(Signal::INT);
    stopped.exits(0).says("no call was made");
    serve_one_call(&project, "replay", &upstream).exits(0);
}

#[test]
fn four_servers_that_add_to_one_cassette_all_keep_their_calls() {
    let project = Project::new();
    let upstream = Upstream::start("{}");
    serve_one_call(&project, "1", &upstream).exits(0);
    let paths = ["/a", "/b", "/c", "/d"];
    let servers = paths.map(|path| {
        let server = start(&project, "auto", &upstream);
        server.fetch("/common");
        server.fetch(path);
        server
    });
    std::thread::scope(|scope| {
        for server in servers {
            scope.spawn(|| server.stop(Signal::TERM).exits(0));
        }
    });

    let server = start(&project, "replay", &upstream);
    for path in paths.into_iter().chain(["/user", "/common"]) {
        server.fetch(path);
    }
    let replayed = server.stop(Signal::TERM).exits(0);
    assert!(!replayed.stderr.contains("unused"), "{}", replayed.stderr);
}

/// `nohup`, and a script's `&`, leave signals ignored in all that they start.
#[test]
fn our_own_tests_of_signals_end_where_those_are_ignored() {
    let mut shell = Project::new().program("sh");
    shell.current_dir(".").args([
        "-c",
        "trap '' HUP INT QUIT; exec \"$0\" records_on_each_signal",
    ]);
    let output = shell.arg(std::env::current_exe().unwrap()).output();
    crate::support::Ran::from(output.unwrap())
        .exits(0)
        .says("1 passed");
}
