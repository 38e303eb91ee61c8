//! Where cassettes and `cassette.toml` are found.

use crate::child::Expect;
use crate::project::{Project, SCRIPT};

#[test]
fn cassette_dir_moves_the_cassettes() {
    let project = Project::new();
    project
        .script("1", "GET /v")
        .env("CASSETTE_DIR", "relative")
        .current_dir(project.path(".."))
        .passes();
    project
        .script("1", "GET /v")
        .env("CASSETTE_DIR", project.path("absolute"))
        .passes();
    assert_eq!(
        project.files().into_keys().collect::<Vec<_>>(),
        ["absolute/script.json", "relative/script.json"]
    );

    project
        .script("", "GET /v")
        .env("CASSETTE_DIR", "relative")
        .passes();
    project.script("", "GET /v").fails();
}

#[test]
fn the_lists_of_the_workspace_the_package_and_the_macro_add_up() {
    let project = Project::new();
    project
        .script("1", "GET /v?workspace=1&package=1&option=1")
        .passes();
    let replay = |subject| {
        let mut command = project.run("", subject);
        command.env("STEPS", "GET /v?workspace=2&package=2&option=2");
        command
    };
    project.write("../cassette.toml", "ignore = [\"query:workspace\"]\n");
    replay("options::ignoring").fails();
    project.write(
        "cassette.toml",
        "\u{feff}ignore=[\r\n  'query:package',\r\n]\r\n",
    );
    replay("script::").fails();
    replay("options::ignoring").passes();
}

#[test]
fn the_package_overrides_a_flag_of_the_workspace() {
    let project = Project::new();
    project.script("1", "GET /a, GET /b").passes();
    project.write("../cassette.toml", "allow_unused = true\n");
    project.script("", "GET /a").passes();
    project.write("cassette.toml", "allow_unused = false\n");
    project.script("", "GET /a").fails().says("/b");
}

#[test]
fn an_unknown_key_suggests_the_nearest_and_nothing_runs() {
    let project = Project::new();
    project.write("cassette.toml", "sealed = true\nredcat = [\"$.pin\"]\n");
    project
        .script("1", "GET /v")
        .fails()
        .says("cassette.toml:2")
        .says("redcat")
        .says("`redact`");
    assert_eq!(project.live_calls(), 0);
    assert!(!project.path(SCRIPT).exists());
}
