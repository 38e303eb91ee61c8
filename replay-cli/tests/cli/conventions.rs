use std::process::Stdio;

use replay_runtime::{Request, Response};

use crate::support::{Project, Ran, get};

#[test]
fn misuse_exits_with_2() {
    let project = Project::new();
    project.record("a.json", []);
    for words in [
        "",
        "cassette",
        "frobnicate",
        "list --nope",
        "export a.json",
        "exec a.json",
        "import a.json",
        "show .",
        "serve .",
        "exec . -- a",
    ] {
        assert_eq!(project.run(words).exits(2).stdout, "", "{words}");
    }
    Ran::from(
        project
            .command("serve a.json")
            .env("RECORD", "recrod")
            .output()
            .unwrap(),
    )
    .exits(2)
    .says("auto");
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        Project::new()
            .run(&format!("completions {shell}"))
            .exits(0)
            .says("cargo-cassette")
            .says("dry-run");
    }
}

#[test]
fn a_pipe_gets_no_colour_and_no_color_beats_a_request_for_it() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/", "1")]);
    let list = |variables: &[(&str, &str)]| {
        Ran::from(
            project
                .command("list a.json")
                .env_remove("NO_COLOR")
                .envs(variables.to_vec())
                .output()
                .unwrap(),
        )
    };
    list(&[]).never_says("\u{1b}");
    list(&[("CLICOLOR_FORCE", "1")]).says("\u{1b}[");
    list(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).never_says("\u{1b}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/", "1")]);
    for words in [
        "list a.json",
        "show a.json",
        "check --json a.json",
        "export a.json --har",
        "completions zsh",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project
            .command(words)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(Ran::from(output).exits(0).stderr, "", "{words}");
    }
}

#[test]
fn recorded_control_characters_are_escaped() {
    const ACTIVE: &str = "\u{1b}]0;x\u{7}\u{9b}\u{202e}\rx";
    let project = Project::new();
    let request = Request::new(ACTIVE, ACTIVE, format!("{ACTIVE}\nforged"))
        .with_header(ACTIVE, ACTIVE)
        .with_body(ACTIVE);
    let response = Response::new()
        .with_header("x", ACTIVE)
        .with_chunk(ACTIVE)
        .with_trailer("x", ACTIVE);
    project.record(
        "a.json",
        [
            (request, response),
            get(&format!("https://api.test/{ACTIVE}"), ACTIVE),
        ],
    );
    project.record("empty.json", []);
    for command in [
        "list",
        "list --json",
        "show",
        "export --har",
        "diff empty.json",
    ] {
        let ran = project
            .run(&format!("{command} a.json"))
            .says("]0;x")
            .never_says("\nforged");
        ["\u{1b}", "\u{7}", "\u{9b}", "\u{202e}", "\r"]
            .into_iter()
            .fold(ran, Ran::never_says);
    }
}
