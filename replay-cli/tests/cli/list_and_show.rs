use replay_runtime::{Request, Response, TransportError, TransportErrorKind};
use serde_json::json;

use crate::support::{Project, get, gzip, vendor_token};

#[test]
fn list_gives_a_line_to_each_call_of_the_default_folder() {
    let project = Project::new();
    let refused =
        Response::new().with_error(TransportError::new(TransportErrorKind::Refused, "no"));
    let rows = Response::new().with_chunk("a").with_chunk("b");
    let calls = [
        get("https://api.test/a", "[1]"),
        (Request::new("http", "PUT", "https://api.test/b"), refused),
    ];
    project.record(
        "tests/cassettes/x.json",
        calls
            .into_iter()
            .chain([(Request::new("redis", "GET", "key"), rows)]),
    );
    let listed = project.run("list").exits(0).says("x.json  3 calls\n");
    let lines: Vec<_> = listed.stdout.lines().skip(1).collect();
    let expected = [
        "  200  GET https://api.test/a  3 B",
        "  refused  PUT https://api.test/b  0 B",
        "  ok   redis GET key  2 B in 2 chunks",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn cassette_dir_moves_the_default_folder() {
    let project = Project::new();
    project.record("tapes/x.json", []);
    let output = project
        .command("list")
        .env("CASSETTE_DIR", "tapes")
        .output()
        .unwrap();
    crate::support::Ran::from(output)
        .exits(0)
        .says("x.json  0 calls");
}

#[test]
fn list_as_json_stays_valid_beside_a_bad_file() {
    let project = Project::new();
    project.write("a.json", "{\n\"format\": 1,\n\"entries\": [oops");
    project.record("b.json", [get("https://api.test/a", "[1]")]);
    let listed = project
        .run("list --json a.json b.json")
        .exits(1)
        .says("a.json, line 3")
        .json();
    let line = project.cassette("b.json").entries()[0].line();
    let entry = json!({
        "line": line, "protocol": "http", "action": "GET", "target": "https://api.test/a",
        "status": 200, "error": null, "bytes": 3, "chunks": 1, "accepted": false,
    });
    assert_eq!(listed, json!([{"file": "b.json", "entries": [entry]}]));
}

#[test]
fn show_indents_json_without_changing_it() {
    let project = Project::new();
    project.record(
        "a.json",
        [get(
            "https://api.test/",
            r#"{"z":[],"a":[1.10,{"s":"\\\",{"}],"n":12345678901234567890123}"#,
        )],
    );
    let expected = r#"
    {
      "z": [],
      "a": [
        1.10,
        {
          "s": "\\\",{"
        }
      ],
      "n": 12345678901234567890123
    }
"#;
    project
        .run("show a.json")
        .exits(0)
        .says("> GET https://api.test/\n< 200")
        .says(expected);
}

#[test]
fn show_decodes_codings_and_character_sets_and_sums_up_binary() {
    let project = Project::new();
    let call = |name, value, body: &[u8]| {
        let response = Response::new()
            .with_status(200)
            .with_header(name, value)
            .with_chunk(body.to_vec());
        (Request::new("http", "GET", "https://api.test/"), response)
    };
    let calls = [
        call("content-encoding", "gzip", &gzip(b"stored object")),
        call("content-type", "text/plain; charset=iso-8859-1", b"caf\xe9"),
        call("content-type", "image/png", b"\x00\xff"),
    ];
    project.record("a.json", calls);
    project
        .run("show a.json")
        .exits(0)
        .says("stored object")
        .says("café")
        .says("(2 binary bytes: 00ff)");
}

#[test]
fn a_secret_that_was_edited_in_is_never_printed() {
    let project = Project::new();
    project.record(
        "old.json",
        [get("https://api.test/?q=HERE", r#"{"note":"HERE"}"#)],
    );
    project.write(
        "a.json",
        project.read("old.json").replace("HERE", &vendor_token()),
    );
    project.write(
        "b.json",
        project
            .read("old.json")
            .replace("note", "password")
            .replace("\"HERE", "\"hunter2-hunter2"),
    );
    for command in ["list", "show", "export --har", "diff old.json"] {
        project
            .run(&format!("{command} a.json"))
            .exits(1)
            .never_says(&vendor_token());
        project
            .run(&format!("{command} b.json"))
            .says("cargo cassette scrub")
            .never_says("hunter2");
    }
}
