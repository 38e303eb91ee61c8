//! Each command on cassettes that share their set-up.

use std::fs;

use replay_runtime::{Broker, Client, FileStore, Mode, Request, Response};

use crate::support::{Project, get};

/// Records a migration that adds a row of this colour, and then an HTTP call.
fn record(project: &Project, name: &str, colour: &str) {
    let store = FileStore::new(project.path(&format!("tests/cassettes/api/{name}.json")));
    let broker = Broker::builder(store).mode(Mode::Record).build().unwrap();
    let statement = |sql: &str, body: String| {
        let request = Request::new("postgres-wire", "QUERY", sql).with_header("database", name);
        (
            request.with_body(body),
            Response::new().with_chunk(r#"{"command":"DONE"}"#),
        )
    };
    for (request, response) in [
        statement(
            "CREATE TABLE IF NOT EXISTS schema_migrations (version int)",
            String::new(),
        ),
        statement(
            "INSERT INTO paints VALUES ($1)",
            format!(r#"{{"colour":"{colour}"}}"#),
        ),
        statement(
            "INSERT INTO schema_migrations (version) VALUES (1)",
            String::new(),
        ),
        get("https://api.test/paints", "{}"),
    ] {
        let client = Client::new(move |_: &Request| {
            Ok([Ok(replay_runtime::ResponseChunk::Data(response.body()))])
        });
        client.with_broker(broker.clone()).send(request).unwrap();
    }
    broker.finish().unwrap();
}

/// The path and the text of each set-up file.
fn set_ups(project: &Project) -> Vec<(String, String)> {
    let entries = fs::read_dir(project.path("tests/cassettes/set-up")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let paths = names.map(|name| format!("tests/cassettes/set-up/{name}"));
    paths
        .map(|path| (path.clone(), project.read(&path)))
        .collect()
}

const A: &str = "tests/cassettes/api/a.json";
const B: &str = "tests/cassettes/api/b.json";

#[test]
fn list_show_diff_and_export_see_the_set_up() {
    let project = Project::new();
    record(&project, "a", "crimson");
    record(&project, "b", "teal");
    assert!(!project.read(A).contains("crimson"));
    project
        .run(&format!("list {A}"))
        .exits(0)
        .says("4 calls")
        .says("INSERT INTO paints");
    project.run(&format!("show {A}")).exits(0).says("crimson");
    project.run(&format!("diff {A} {B}")).exits(1).says("teal");
    project
        .run(&format!("export {A} --har"))
        .exits(0)
        .says("https://api.test/paints");
}

#[test]
fn as_a_git_driver_diff_compares_set_ups_by_name() {
    let project = Project::new();
    record(&project, "a", "crimson");
    project.write("old", project.read(A));
    let arguments = format!("diff {A} old 1a2b 100644 {A} 3c4d 100644");
    project.run(&arguments).exits(0).says("no change");
    record(&project, "a", "teal");
    project
        .run(&arguments)
        .exits(0)
        .says("set-up/")
        .never_says("can't compare");
}

#[test]
fn check_finds_a_secret_in_it_and_scrub_leaves_no_file_with_that() {
    let project = Project::new();
    record(&project, "a", "crimson");
    record(&project, "b", "crimson");
    project.run("check tests").exits(0);
    project.write("cassette.toml", "redact = ['$.colour']");
    project.run(&format!("check {A}")).exits(1).says("$.colour");
    project.run("scrub tests").exits(0).says("rewrote 2 of 2");
    let [(_, text)] = &set_ups(&project)[..] else {
        panic!("{:?}", set_ups(&project))
    };
    assert!(!text.contains("crimson"));
    project.run("check tests").exits(0);
}

#[test]
fn check_reports_a_missing_one() {
    let project = Project::new();
    record(&project, "a", "crimson");
    fs::remove_file(project.path(&set_ups(&project)[0].0)).unwrap();
    project
        .run("check tests")
        .exits(1)
        .says("a.json:4")
        .says("is missing");
}

#[test]
fn prune_removes_one_that_no_cassette_names() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[package]\nname = 'shop'\nedition = '2024'\n[workspace]",
    );
    project.write(
        "src/main.rs",
        "fn main() {} // api/kept.json api/conflict.json",
    );
    for (name, colour) in [
        ("kept", "crimson"),
        ("unowned", "teal"),
        ("deleted", "ochre"),
        ("conflict", "mauve"),
    ] {
        record(&project, name, colour);
    }
    fs::remove_file(project.path("tests/cassettes/api/deleted.json")).unwrap();
    let conflict = "tests/cassettes/api/conflict.json";
    project.write(
        conflict,
        format!("<<<<<<< HEAD\n{}", project.read(conflict)),
    );

    let dry = project.run("prune --dry-run").exits(0);
    assert_eq!(
        dry.stdout
            .matches("would remove tests/cassettes/set-up/")
            .count(),
        2,
        "{dry:?}"
    );
    assert_eq!(set_ups(&project).len(), 4);
    project.run("prune").exits(0).says("removed 1 of 3 files");
    let left = set_ups(&project);
    assert_eq!(left.len(), 2);
    assert!(
        left.iter()
            .all(|(_, text)| text.contains("crimson") || text.contains("mauve"))
    );
}
