//! Which builds get the root. `.ci/full/roots` has real clients use it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, Ran};

const KEY: &str = "target/cassette-trust/authority.key";

const ONE_ROOT: &str = r#"
#[derive(Debug)]
pub struct TrustAnchor {
    pub subject: &'static [u8],
    pub spki: &'static [u8],
    pub name_constraints: Option<()>,
}

pub const TLS_SERVER_ROOTS: &[TrustAnchor] = &[
    TrustAnchor {
        subject: b"public",
        spki: b"key",
        name_constraints: None,
    },
];
"#;

/// A program that prints its roots, which come from a crate like webpki-roots.
fn project(roots_source: &str) -> Project {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[package]\nname = 'shop'\nedition = '2024'\n[workspace]\n\
         [dependencies]\nwebpki-roots.path = 'roots'",
    );
    project.write(
        "src/main.rs",
        r#"fn main() {
            let roots = webpki_roots::TLS_SERVER_ROOTS;
            println!("{} roots: {roots:?}", roots.len());
        }"#,
    );
    project.write("roots/Cargo.toml", "[package]\nname = 'webpki-roots'");
    project.write("roots/src/lib.rs", roots_source);
    project
}

fn plain_run(project: &Project) -> Ran {
    project.program("cargo").arg("run").output().unwrap().into()
}

#[test]
fn only_a_build_in_its_own_folder_gets_the_root() {
    let project = project(ONE_ROOT);
    project.run("trust -- cargo run").exits(0).says("2 roots");
    let mode = project.path(KEY).metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert_eq!(project.read("roots/src/lib.rs"), ONE_ROOT);

    let elsewhere = project.run("trust -- cargo run --target-dir target");
    elsewhere.says("1 roots").says("adds no root");
    plain_run(&project).exits(0).says("1 roots");
}

#[test]
fn a_configured_build_folder_is_not_shared_either() {
    let project = project(ONE_ROOT);
    project.write(".cargo/config.toml", "build.build-dir = 'build'");
    plain_run(&project).exits(0).says("1 roots");
    project.run("trust -- cargo run").exits(0).says("2 roots");
    plain_run(&project).exits(0).says("1 roots");
}

#[test]
fn a_build_is_kept_as_long_as_its_key() {
    let project = project(ONE_ROOT);
    let run = || project.run("trust -- cargo run");
    let first = run().exits(0).stdout;
    assert_eq!(run().exits(0).never_says("Compiling").stdout, first);

    project.write(KEY, "no key");
    run()
        .exits(2)
        .says("authority.key")
        .says("remove that file");
    fs::remove_file(project.path(KEY)).unwrap();
    assert_ne!(run().exits(0).says("2 roots").stdout, first);
}

#[test]
fn the_users_own_wrapper_still_runs() {
    let project = project(ONE_ROOT);
    let log = project.path("log");
    let script = format!("#!/bin/sh\necho \"$@\" >>'{}'\nexec \"$@\"", log.display());
    project.write("wrap", script);
    fs::set_permissions(project.path("wrap"), fs::Permissions::from_mode(0o755)).unwrap();
    project.write(".cargo/config.toml", "build.rustc-wrapper = './wrap'");
    let mut twice = project.command("trust --");
    twice.arg(env!("CARGO_BIN_EXE_cargo-cassette"));
    twice.args(["trust", "--", "cargo", "run"]);
    twice.env_remove("RUSTC_WRAPPER");
    Ran::from(twice.output().unwrap()).exits(0).says("2 roots");
    assert!(project.read("log").contains("--crate-name webpki_roots"));
}

#[test]
fn a_list_of_an_unknown_form_fails_the_build() {
    let project = project("pub const TLS_SERVER_ROOTS: &[u8] = &[1];");
    let ran = project.run("trust -- cargo run");
    ran.exits(101).says("finds no list of roots");
}
