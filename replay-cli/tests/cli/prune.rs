//! These packages have no dependencies, so that they build at once: a compiled test holds the
//! marker that `#[cassette]` would give it, and the macro itself stands only in code that is turned
//! off. `.ci/steps/programs` prunes with the real one.

use crate::support::{Project, Ran};

const MANIFEST: &str = "[package]\nname = 'shop'\nversion = '0.0.0'\nedition = '2024'\n\
                        [workspace]\n\
    [features]\ndefault = ['base']\nbase = []\nextra = []\n[[test]]\nname = 'api'\n";

fn test(attributes: &str, function: &str, cassette: &str) -> String {
    format!(
        r#"#[test] {attributes} fn {function}() {{
            std::hint::black_box("\u{{1}}cassette-owner:{cassette}\u{{2}}");
        }}"#
    )
}

fn package(source: &str, cassettes: &[&str]) -> Project {
    let project = Project::new();
    project.write("Cargo.toml", MANIFEST);
    project.write("tests/api.rs", source);
    cassettes
        .iter()
        .for_each(|name| project.record(&path(name), []));
    project
}

fn path(name: &str) -> String {
    format!("tests/cassettes/{name}.json")
}

#[track_caller]
fn assert_prunes(source: &str, flags: &str, kept: &[&str], removed: &[&str]) {
    let project = package(source, &[kept, removed].concat());
    let ran = project.run(&format!("prune {flags}")).exits(0);
    let left: Vec<_> = [kept, removed]
        .concat()
        .into_iter()
        .filter(|name| project.has(&path(name)))
        .collect();
    assert_eq!(left, kept, "{}", ran.stdout);
}

#[test]
fn only_cassettes_without_a_test_go_and_ignored_tests_keep_theirs() {
    let source = [
        test("", "a", "Named/one"),
        test("#[ignore]", "b", "api::inner::b"),
    ]
    .concat();
    assert_prunes(
        &source,
        "",
        &["named/one", "api/inner/b"],
        &["old", "named/two", "api/b"],
    );
}

#[test]
fn tests_that_are_not_compiled_keep_their_cassettes() {
    let source = r#"
        // #[cassette("commented_out")] fn old() {}
        #[cfg(any())]
        mod off {
            use replay_runtime::cassette as tape;
            #[replay_runtime::cassette("named", redact = ["$.a"])] #[test] fn a() {}
            #[tokio::test] #[cassette] async fn unnamed() {}
            #[cassette("group/{test}")] #[test] fn templated() {}
            #[cfg_attr(unix, cassette("conditional"))] #[test] fn b() {}
            #[tape("renamed")] #[test] fn c() {}
            #[rstest] #[case(1)] #[cassette] fn cases(#[case] n: u8) {}
            macro_rules! make { ($name:literal) => { #[cassette($name)] #[test] fn made() {} } }
            make!("generated");
        }"#;
    let kept = [
        "named",
        "api/off/unnamed",
        "group/templated",
        "conditional",
        "renamed",
        "api/off/cases/case_1",
        "generated",
    ];
    assert_prunes(
        source,
        "",
        &kept,
        &[
            "commented_out",
            "api/off/gone",
            "api/moved/unnamed",
            "group/gone",
            "other/unnamed",
        ],
    );
}

#[test]
fn a_cassette_that_the_run_opens_is_kept() {
    let source = r#"#[test] fn opens() {
        assert_eq!(std::env::var("RECORD").unwrap(), "replay");
        let file = std::path::absolute(format!("tests/cassettes/n{}.json", 1 + 1)).unwrap();
        let log = std::env::var("CASSETTE_USAGE_LOG").unwrap();
        std::fs::write(log, format!("{}\n", file.display())).unwrap();
    }"#;
    let project = package(source, &["n1", "n2"]);
    Ran::from(
        project
            .command("prune")
            .env("RECORD", "1")
            .output()
            .unwrap(),
    )
    .exits(0);
    assert!(!project.has(&path("n1")) && project.has(&path("n2")));
}

#[test]
fn other_files_and_cassettes_that_scripts_name_are_kept() {
    let project = package("", &["scripted", "old"]);
    project.write(
        "smoke.sh",
        "cargo cassette exec \"$DIR/scripted.json\" -- curl",
    );
    let others = [
        ("data.json", "{\"a\":1}"),
        ("cut.json", "{\"format\":1,"),
        ("README.md", "notes"),
    ];
    others
        .iter()
        .for_each(|(name, text)| project.write(&format!("tests/cassettes/{name}"), text));

    project
        .run("prune --dry-run")
        .exits(0)
        .says("would remove 1 of 4")
        .says("old.json");
    assert!(project.has(&path("old")));
    project
        .run("prune")
        .exits(0)
        .says("removed 1 of 4")
        .says("smoke.sh:1 may use it");
    assert!(!project.has(&path("old")) && project.has(&path("scripted")));
    assert!(
        others
            .iter()
            .all(|(name, _)| project.has(&format!("tests/cassettes/{name}")))
    );
}

#[test]
fn nothing_goes_after_a_failed_or_filtered_run() {
    for (source, flags, code) in [
        ("#[test] fn a() { panic!() }", "", 1),
        ("fn", "", 1),
        ("", "login", 2),
        ("", "-- --skip login", 2),
    ] {
        let project = package(source, &["old"]);
        project
            .run(&format!("prune {flags}"))
            .exits(code)
            .says("nothing was removed");
        assert!(project.has(&path("old")));
    }
}

#[test]
fn feature_flags_reach_cargo() {
    let source = [
        test("#[cfg(feature = \"extra\")]", "a", "extra"),
        test("#[cfg(feature = \"base\")]", "b", "base"),
    ]
    .concat();
    assert_prunes(&source, "--all-features", &["extra", "base"], &[]);
    assert_prunes(
        &source,
        "--no-default-features --features extra",
        &["extra"],
        &["base"],
    );
}

#[test]
fn a_workspace_member_owns_only_its_own_folder() {
    let project = package(&test("", "a", "root"), &["root", "member"]);
    project.edit(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = ['part']",
    );
    project.write(
        "part/Cargo.toml",
        "[package]\nname = 'part'\nedition = '2024'",
    );
    project.write("part/tests/t.rs", test("", "a", "member"));
    ["root", "member"]
        .iter()
        .for_each(|name| project.record(&format!("part/{}", path(name)), []));
    project.run("prune").exits(0).says("removed 2 of 4");
    assert!(project.has(&path("root")) && project.has("part/tests/cassettes/member.json"));
}

#[test]
fn the_folder_in_cargos_configuration_is_the_one_pruned() {
    let project = package(&test("", "a", "used"), &["elsewhere"]);
    project.write(".cargo/config.toml", "env.CASSETTE_DIR = 'tapes'");
    project.record("tapes/used.json", []);
    project.record("tapes/old.json", []);
    project.run("prune").exits(0).says("removed 1 of 2");
    assert!(project.has("tapes/used.json") && project.has(&path("elsewhere")));
}

#[test]
fn a_test_in_a_module_that_windows_reserves_keeps_its_cassette() {
    let source =
        test("", "a", "api::aux::a") + "#[cfg(any())] mod con { #[cassette] #[test] fn b() {} }";
    assert_prunes(
        &source,
        "",
        &["api/aux_/a", "api/con_/b"],
        &["api/aux_/gone"],
    );
}

#[test]
fn a_shared_set_up_that_no_running_test_needs_keeps_its_cassette() {
    let source = r#"
        #[cfg(any())]
        fn off() {
            replay_runtime::shared("login", || "gone");
            shared_async("set_up/Tenant", async {});
        }"#;
    assert_prunes(source, "", &["login", "set_up/tenant"], &["gone"]);
    let source = r#"#[cfg(any())] fn off() { const NAME: &str = "login"; shared(NAME, || 1); }"#;
    assert_prunes(source, "", &["login"], &["gone"]);
}
