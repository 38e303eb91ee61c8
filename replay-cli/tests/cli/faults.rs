//! These packages have no dependencies, so that they build at once: a test holds the marker that
//! `#[cassette]` would give it, and logs what its broker would. `.ci/steps/faults` uses the real one.

use serde_json::{Value, json};

use crate::support::Project;

/// A test that makes one call. After `lost`, it does what the variable `FLAW` names.
pub(crate) const SWEPT_TEST: &str = r##"
use std::io::Write;

#[test]
fn swept() {
    std::hint::black_box("\u{1}cassette-test:api::swept\u{2}");
    let variable = |name| std::env::var(name).unwrap_or_default();
    let Ok(mut log) = std::fs::File::create(variable("CASSETTE_FAULT_LOG")) else { return };
    let start = r#""is_locked":false,"expects_panic":false"#;
    writeln!(log, r#"{{"start":{{{},"accept_findings":[{}]}}}}"#, start, variable("ACCEPT")).unwrap();
    let mut call = |answer: &str| {
        let call = r#""identity":"a","title":"POST /pay","number":1,"faults":["lost"],"keys":[]"#;
        writeln!(log, r#"{{"call":{{{},"answer":{}}}}}"#, call, answer).unwrap();
    };
    let lost = r#"{"fault":{"has_effect":true,"is_evident":true}}"#;
    match (&*variable("CASSETTE_FAULT"), &*variable("FLAW")) {
        (_, "broken") => panic!("always"),
        ("", _) => call("\"recorded\""),
        ("1:lost", "retry") => { call(lost); call("\"recorded\"") }
        (_, "retry") => loop { call(lost) },
        _ => call(lost),
    }
}

#[test]
fn unmarked() {
    assert!(std::env::var("CASSETTE_FAULT_LOG").is_err());
}
"##;

/// The variables reach the test only if it is started as Cargo would start it.
fn package(flaw: &str, accepted: &str) -> Project {
    let project = Project::new();
    let manifest = "[package]\nname = 'shop'\nedition = '2024'\n[workspace]";
    project.write("Cargo.toml", manifest);
    project.write("tests/api.rs", SWEPT_TEST);
    let variables = format!("[env]\nFLAW = '{flaw}'\nACCEPT = '{accepted}'\nRECORD = '1'");
    project.write(".cargo/config.toml", variables);
    project
}

fn json_of(project: &Project, flags: &str, code: i32) -> Value {
    let ran = project.run(&format!("faults --json {flags}")).exits(code);
    serde_json::from_str(&ran.stdout).unwrap()
}

#[test]
fn each_finding_has_a_command_that_finds_it_again() {
    let project = package("retry", "");
    let results = json_of(&project, "", 1);
    assert_eq!(results["runs"], 2);
    let findings = results["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 2);
    for (finding, kind) in findings.iter().zip(["unsafe-retry", "endless-retry"]) {
        let fields = ["test", "call", "fault", "kind"].map(|name| &finding[name]);
        assert_eq!(json!(fields), json!(["swept", "POST /pay", "lost", kind]));
        let command = finding["reproduce"].as_str().unwrap();
        let flags = command.strip_prefix("cargo cassette faults ").unwrap();
        assert_eq!(json_of(&project, flags, 1)["findings"], json!([finding]));
    }
}

#[test]
fn only_findings_that_are_not_accepted_fail_the_command() {
    let partly = package("retry", r#""unsafe-retry","endless-retry /other""#);
    partly
        .run("faults")
        .exits(1)
        .says("1 endless-retry, 1 accepted");
    let wholly = package("retry", r#""unsafe-retry","endless-retry POST /pay""#);
    wholly
        .run("faults")
        .exits(0)
        .says("no findings, 2 accepted");
}

#[test]
fn an_ignored_failure_is_shown_and_passes() {
    package("", "")
        .run("faults")
        .exits(0)
        .says("ignored: POST /pay");
}

#[test]
fn a_test_that_fails_with_no_fault_is_skipped_and_fails_the_sweep() {
    let results = json_of(&package("broken", ""), "", 1);
    assert_eq!(results["skipped"], json!(["swept"]));
    assert_eq!(results["runs"], 0);
}

#[test]
fn a_selection_with_nothing_to_run_is_misuse() {
    let project = package("", "");
    for (flags, report) in [
        ("unmarked", "no #[cassette] test is selected"),
        ("--only 2:lost", "1  POST /pay  (lost)"),
        ("--only lost", "is no fault"),
        ("--timeout 0", "above 0"),
        ("--test missing", "could not be built"),
    ] {
        project
            .run(&format!("faults {flags}"))
            .exits(2)
            .says(report);
    }
    Project::new()
        .run("faults")
        .exits(2)
        .says("inside a Cargo package");
}

#[cfg(unix)]
#[test]
fn tests_run_under_cargos_runner_however_that_is_configured() {
    let config = cargo_config2::Config::load().unwrap();
    let host = config.host_triple().unwrap();
    for target in [host, "cfg(all())", "cfg(unix)"] {
        for runner in ["'env FLAW=retry'", "['env', 'FLAW=retry']"] {
            let project = package("", "");
            let setting = format!("[target.'{target}']\nrunner = {runner}");
            project.write(".cargo/config.toml", setting);
            project.run("faults").exits(1).says("1 unsafe-retry");
        }
    }
}

#[cfg(unix)]
#[test]
fn it_works_from_a_folder_with_a_space_in_its_name() {
    let project = package("", "");
    let runner = "target.'cfg(all())'.runner = 'env FLAW=retry'";
    project.write(".cargo/config.toml", runner);
    // A link, since a copy that another thread's child still holds open can't be started.
    let folder =
        tempfile::TempDir::with_prefix_in("my tools ", env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("cargo-cassette");
    std::fs::hard_link(env!("CARGO_BIN_EXE_cargo-cassette"), &program).unwrap();
    let mut command = project.program(program.to_str().unwrap());
    let ran = crate::support::Ran::from(command.arg("faults").output().unwrap());
    ran.exits(1).says("1 unsafe-retry");
}

/// Tests that make the calls which their names list, and pass whatever happens to those.
fn package_of(tests: &[String]) -> Project {
    let mut source = r##"
use std::io::Write;

fn make(calls: &str) {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let Ok(mut log) = std::fs::File::create(variable("CASSETTE_FAULT_LOG")) else { return };
    let start = r#""is_locked":false,"expects_panic":false,"accept_findings":[]"#;
    writeln!(log, r#"{{"start":{{{start}}}}}"#).unwrap();
    for (name, number) in calls.split('_').skip(1).zip(1..) {
        let answer = match variable("CASSETTE_FAULT") == format!("{number}:lost") {
            true => r#"{"fault":{"has_effect":true,"is_evident":true}}"#,
            false => r#""recorded""#,
        };
        let call = format!(r#""identity":"{number}","title":"{name}","likeness":"{name}","number":{number}"#);
        writeln!(log, r#"{{"call":{{{call},"faults":["lost"],"keys":[],"answer":{answer}}}}}"#).unwrap();
    }
}
"##
    .to_owned();
    for name in tests {
        let marker = format!(r#"std::hint::black_box("\u{{1}}cassette-test:api::{name}\u{{2}}")"#);
        source += &format!("#[test] fn {name}() {{ {marker}; make({name:?}) }}\n");
    }
    let project = package("", "");
    project.write("tests/api.rs", source);
    project
}

/// How often each of these calls was failed.
fn failed<const N: usize>(project: &Project, flags: &str, calls: [&str; N]) -> [usize; N] {
    let results = json_of(project, flags, 0);
    let findings = results["findings"].as_array().unwrap();
    calls.map(|call| findings.iter().filter(|own| own["call"] == call).count())
}

#[test]
fn a_call_that_many_tests_make_alike_is_failed_once_unless_asked() {
    let mut tests =
        Vec::from_iter(["a_login_pay", "b_login_list", "c_login_leave"].map(String::from));
    tests.extend((0..4).map(|number| format!("few{number}_quote")));
    tests.extend((0..10).map(|number| format!("many{number}_search")));
    let project = package_of(&tests);
    let calls = ["login", "pay", "quote", "search"];
    assert_eq!(failed(&project, "", calls), [1, 1, 4, 1]);
    assert_eq!(failed(&project, "--every-call", calls), [3, 1, 4, 10]);
    project
        .run("faults")
        .exits(0)
        .says("without --every-call: 11 calls like another");
}

#[test]
fn forty_calls_of_a_loop_take_no_more_runs_than_ten() {
    let project = package_of(&[10, 40].map(|count| format!("of{count}{}", "_get".repeat(count))));
    for test in ["of10", "of40"] {
        assert_eq!(failed(&project, test, ["get"]), [3]);
    }
}

/// `sudo` is a script here, which like the real one takes `-E` and then the program.
#[cfg(unix)]
#[test]
fn tests_build_and_run_with_sudo_as_their_runner() {
    let project = package("", "");
    project.write("sudo", "[ $1 = -E ] && shift && FLAW=retry exec \"$@\"");
    let host = cargo_config2::Config::load()
        .unwrap()
        .host_triple()
        .unwrap()
        .to_owned();
    project.write(
        ".cargo/config.toml",
        format!("[target.{host}]\nrunner = 'sh sudo -E'"),
    );
    project.run("faults").exits(1).says("1 unsafe-retry");
}
