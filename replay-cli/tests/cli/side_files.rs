//! Each command on a cassette with a body over 1 MiB.

use std::fs;
use std::path::PathBuf;

use crate::support::{Project, get};

fn record(project: &Project, file: &str, colour: &str) -> PathBuf {
    let padding = ".".repeat(1 << 20);
    let body = format!(r#"{{"colour":"{colour}","padding":"{padding}"}}"#);
    project.record(file, [get("https://api.test/large", &body)]);
    side_file(project, file)
}

fn side_file(project: &Project, file: &str) -> PathBuf {
    let entries = fs::read_dir(project.path(&format!("{file}.bodies"))).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.extension().is_some()).collect();
    assert_eq!(files.len(), 1);
    files.remove(0)
}

#[test]
fn list_show_diff_export_and_import_see_the_body() {
    let project = Project::new();
    record(&project, "tapes/a.json", "crimson");
    record(&project, "b.json", "teal");
    project.run("list tapes --json").exits(0).says("1048609");
    project.run("show tapes/a.json").exits(0).says("crimson");
    project
        .run("diff tapes/a.json b.json")
        .exits(1)
        .says("$.colour");
    project.run("export b.json --har -o b.har").exits(0);
    project.run("import b.har -o c.json").exits(0);
    let imported = fs::read(side_file(&project, "c.json")).unwrap();
    assert!(imported == fs::read(side_file(&project, "b.json")).unwrap());
}

#[test]
fn check_finds_a_secret_in_it_and_scrub_replaces_the_file() {
    let project = Project::new();
    record(&project, "a.json", "crimson");
    project.write("cassette.toml", "redact = ['$.colour']");
    project.run("check a.json").exits(1).says("$.colour");
    project.run("scrub a.json").exits(0);
    let scrubbed = fs::read_to_string(side_file(&project, "a.json")).unwrap();
    assert!(!scrubbed.contains("crimson"));
    project.run("check a.json").exits(0);
}

#[test]
fn check_reports_a_missing_side_file() {
    let project = Project::new();
    fs::remove_file(record(&project, "a.json", "crimson")).unwrap();
    project.run("check a.json").exits(1).says("is missing");
}

#[test]
fn as_a_git_driver_diff_compares_side_files_by_name() {
    let project = Project::new();
    record(&project, "a.json", "crimson");
    record(&project, "b.json", "teal");
    project.write("old", project.read("a.json"));
    for (new, expected) in [("a.json", "no change"), ("b.json", "side file")] {
        let arguments = format!("diff a.json old 1a2b 100644 {new} 3c4d 100644");
        project.run(&arguments).exits(0).says(expected);
    }
}

#[test]
fn prune_removes_the_side_files_of_a_cassette_that_it_removes() {
    let project = Project::new();
    let manifest = "[package]\nname = 'shop'\nversion = '0.0.0'\nedition = '2024'\n[workspace]";
    project.write("Cargo.toml", manifest);
    project.write("src/main.rs", "fn main() {} // kept.json");
    let kept = record(&project, "tests/cassettes/kept.json", "crimson");
    record(&project, "tests/cassettes/old.json", "crimson");
    project.run("prune").exits(0).says("removed 1 of 2 files");
    assert!(kept.exists());
    assert!(!project.path("tests/cassettes/old.json.bodies").exists());
}

#[test]
fn prune_removes_a_side_file_that_its_cassette_no_longer_names() {
    let project = Project::new();
    let manifest = "[package]\nname = 'shop'\nedition = '2024'\n[workspace]";
    project.write("Cargo.toml", manifest);
    project.write("src/main.rs", "fn main() {} // kept.json conflict.json");
    let merged = format!("{}.bin", "0".repeat(32));
    let needed = record(&project, "tests/cassettes/kept.json", "crimson");
    let unused = needed.with_file_name(&merged);
    fs::write(&unused, "teal").unwrap();
    let undecided = record(&project, "tests/cassettes/conflict.json", "crimson");
    project.write("tests/cassettes/conflict.json", "<<<<<<< HEAD");

    project.run("prune --dry-run").exits(0).says(&merged);
    assert!(unused.exists());
    project.run("prune").exits(0).says(&merged);
    assert!(!unused.exists() && needed.exists() && undecided.exists());
}

#[cfg(unix)]
#[test]
fn prune_removes_what_a_killed_save_or_a_merge_has_left() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[package]\nname = 'shop'\nedition = '2024'\n[workspace]",
    );
    project.write("src/main.rs", "fn main() {}");
    let path = |name: &str| project.path(&format!("tests/cassettes/{name}"));
    record(&project, "tests/cassettes/api/deleted.json", "crimson");
    fs::remove_file(path("api/deleted.json")).unwrap();
    project.write("tests/cassettes/api/.saving-killed/.git", "{");
    project.write("tests/cassettes/.saving-running/.git", "{");
    let running = fs::File::open(path(".saving-running")).unwrap();
    running.lock().unwrap();
    for name in [".saving-killed-at-once", ".saving-just-begun"] {
        fs::create_dir(path(name)).unwrap();
    }
    let old = fs::File::open(path(".saving-killed-at-once")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();

    let left = [
        "api/deleted.json.bodies",
        "api/.saving-killed",
        ".saving-killed-at-once",
    ];
    for name in left {
        project.run("prune --dry-run").exits(0).says(name);
        assert!(path(name).exists());
    }
    project.run("prune").exits(0);
    assert_eq!(left.map(|name| path(name).exists()), [false; 3]);
    assert!(path(".saving-running").exists() && path(".saving-just-begun").exists());
}
