use crate::support::{Project, fixture};

#[test]
fn a_cassette_is_replaced_only_when_asked_and_a_source_never() {
    let project = Project::new();
    project.write("a.json", fixture("rvcr.vcr.json"));
    project.write("out.json", "mine");
    project
        .run("import a.json -o out.json")
        .exits(2)
        .says("--force");
    assert_eq!(project.read("out.json"), "mine");
    project
        .run("import a.json --output out.json --force")
        .exits(0);
    assert_eq!(project.cassette("out.json").entries().len(), 2);
    project
        .run("import a.json -o ./a.json --force")
        .exits(2)
        .says("never replaced");
    assert_eq!(project.read("a.json").as_bytes(), fixture("rvcr.vcr.json"));
}

#[test]
fn a_folder_keeps_its_layout_and_a_bad_file_does_not_stop_it() {
    let project = Project::new();
    project.write(
        "old/a/bad.yaml",
        "interactions:\n- request:\n    uri: http://api.test/\n  response: {status: 200}\n",
    );
    project.write("old/a/one.yml", fixture("ruby-vcr.yml"));
    project.write("old/two", fixture("browser.har"));
    project.write("old/README.md", "# Notes: a: b\n[");
    project.write("old/package.json", "{}");
    let ran = project
        .run("import old -o new")
        .exits(1)
        .says("bad.yaml:3: `method` is missing");
    ran.says("README.md: skipped").says("package.json: skipped");
    assert!(
        project.has("new/a/one.json")
            && project.has("new/two.json")
            && !project.has("new/a/bad.json")
    );
}

#[test]
fn one_file_keeps_its_name_in_an_output_folder() {
    let project = Project::new();
    project.write("x.har", fixture("browser.har"));
    project.run("import x.har -o new/").exits(0);
    project.run("import x.har -o .").exits(0);
    assert_eq!(project.read("new/x.json"), project.read("x.json"));
}

#[test]
fn two_sources_never_share_a_cassette() {
    let project = Project::new();
    project.write("old/x.har", fixture("browser.har"));
    project.write("old/x.json", fixture("interposition.json"));
    project
        .run("import old -o new --force")
        .exits(1)
        .says("x.har also becomes");
    assert!(project.read("new/x.json").contains("shop.test"));
}

#[test]
fn an_output_folder_inside_the_source_can_be_imported_to_again() {
    let project = Project::new();
    project.write("x.har", fixture("browser.har"));
    project.run("import . -o new").exits(0);
    project
        .run("import . -o new --force")
        .exits(0)
        .says("2 calls");
}

#[test]
fn a_file_that_is_no_recording_is_refused_with_the_cause() {
    let project = Project::new();
    project.record("cassette.json", []);
    for (contents, cause) in [
        (&b""[..], "not a recording"),
        (b"{\"a\": 1}", "not a recording"),
        (
            project.read("cassette.json").as_bytes(),
            "a cassette already",
        ),
        (
            b"{\"log\": {\n\"entries\": [",
            "in:2: the JSON is cut short",
        ),
        (
            b"interactions:\n<<<<<<< HEAD\n- a\n=======\n",
            "in:2: a merge conflict",
        ),
        (
            b"http_interactions:\n- request: {method: get, uri: /, body: {file: a}}\n  response: \
              {}",
            "in:2: expected a body",
        ),
        (
            b"version https://git-lfs.github.com/spec/v1\n",
            "git lfs pull",
        ),
        (
            b"{\"log\":\n [1 2]}",
            "in:2: bad JSON: expected `,` or `]` at column 5",
        ),
        (b"{} {}", "in:1: bad JSON: expected the end of the file"),
        (b"a: 1\nb: \xff\n", "in:2: this is not UTF-8"),
    ] {
        project.import(contents).exits(1).says(cause);
        assert!(!project.has("out.json"));
    }
    project
        .run("import absent.har -o out.json")
        .exits(2)
        .says("absent.har");
    project.write("empty/README", "");
    project
        .run("import empty -o new")
        .exits(1)
        .says("found no recording");
}
