use crate::support::{Project, get};

fn project() -> Project {
    let project = Project::new();
    let same = || get("https://api.test/same", "1");
    project.record(
        "old.json",
        [
            get("https://api.test/a", r#"{"n":1,"gone":2}"#),
            same(),
            get("https://api.test/x", "1"),
        ],
    );
    project.record(
        "new.json",
        [
            same(),
            get("https://api.test/a", r#"{"n":5}"#),
            get("https://api.test/y", "1"),
        ],
    );
    project
}

#[test]
fn changes_are_listed_under_their_call_and_breaking_ones_marked() {
    let ran = project()
        .run("diff old.json new.json")
        .exits(1)
        .says("GET https://api.test/a\n");
    ran.says("\n  $.n: 1 → 5")
        .says("\n! $.gone")
        .says("api.test/x")
        .says("api.test/y")
        .never_says("/same");
}

#[test]
fn an_edited_request_is_shown_as_one_call() {
    let project = Project::new();
    project.record("old.json", [get("https://api.test/a?q=cats", "1")]);
    project.record("new.json", [get("https://api.test/a?q=dogs", "1")]);
    assert_eq!(
        project.run("diff old.json new.json").exits(1).stdout,
        "GET https://api.test/a?q=dogs\n  request query:q: cats → dogs\n"
    );
}

#[test]
fn order_and_volatile_fields_are_no_change() {
    let project = Project::new();
    project.record(
        "old.json",
        [
            get("https://api.test/a", r#"{"at":1,"b":2}"#),
            get("https://api.test/b", "1"),
        ],
    );
    project.record(
        "new.json",
        [
            get("https://api.test/b", "1"),
            get("https://api.test/a", r#"{"at":9,"b":2}"#),
        ],
    );
    project.run("diff old.json new.json").exits(1);
    project.write("cassette.toml", "volatile = ['$.at']");
    assert_eq!(project.run("diff old.json new.json").exits(0).stdout, "");
}

#[test]
fn as_a_git_driver_it_always_lets_git_go_on() {
    let project = project();
    project.write("cut.json", "{");
    for (old, new, rename, expected) in [
        ("old.json", "new.json", "", "$.n: 1 → 5"),
        (
            "old.json",
            "new.json",
            "renamed.json similarity",
            "cassette renamed.json",
        ),
        ("/dev/null", "new.json", "", "api.test/y"),
        ("old.json", "/dev/null", "", "api.test/x"),
        ("old.json", "old.json", "", "no change in meaning"),
        ("cut.json", "new.json", "", "can't compare"),
    ] {
        project
            .run(&format!(
                "diff api.json {old} 1a2b 100644 {new} 3c4d 100644 {rename}"
            ))
            .exits(0)
            .says(expected);
    }
}

#[test]
fn another_number_of_files_is_misuse() {
    project().run("diff old.json").exits(2).says("OLD NEW");
}
