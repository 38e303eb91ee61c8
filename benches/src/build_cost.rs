//! What each tool adds to the build of a project that already uses reqwest and tokio.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use clap::Args;

use crate::cargo::{self, cargo, stdout_of};
use crate::compare::or_all;
use crate::report::print_head;
use crate::tool::Tool;

const MANIFEST: &str = r#"
[workspace]

[package]
name = "project"
edition = "2024"

[dependencies]
reqwest = "0.13"
tokio = { version = "1", features = ["macros", "rt-multi-thread"] }
"#;

const TESTS: usize = 500;

/// Which builds to measure.
#[derive(Args, Default)]
pub struct BuildCostOptions {
    /// Only these tools; `floor` is the project alone
    #[arg(long, short, value_delimiter = ',')]
    tool: Vec<Tool>,
    /// Count the crates and build nothing
    #[arg(long)]
    count_only: bool,
}

pub fn run(options: &BuildCostOptions) -> Result<()> {
    let alone = crates(project("")?.path())?;
    let mut annotation_cost = None;
    print_head(&["Added to the project", "Crates added", "Cold dev build"]);
    for &tool in or_all(&options.tool) {
        for (label, dependencies) in setups(tool) {
            let project = project(&dependencies)?;
            let added = crates(project.path())?.difference(&alone).count();
            if options.count_only {
                println!("| {label} | {added} | |");
                continue;
            }
            println!(
                "| {label} | {added} | {:.1} s |",
                seconds_to_build(project.path(), "--lib")?
            );
            if tool == Tool::Ours && annotation_cost.is_none() {
                let plain = seconds_to_build_tests(project.path(), "plain", "")?;
                let annotated = seconds_to_build_tests(
                    project.path(),
                    "annotated",
                    "#[replay_runtime::cassette]",
                )?;
                annotation_cost = Some((plain, annotated));
            }
        }
    }
    if let Some((plain, annotated)) = annotation_cost {
        println!(
            "\n{TESTS} `#[tokio::test]`s compile in {plain:.1} s, and with `#[cassette]` in \
             {annotated:.1} s."
        );
    }
    Ok(())
}

/// The dependencies that a user adds to record and replay with `tool`.
fn setups(tool: Tool) -> Vec<(&'static str, String)> {
    let runtime = cargo::package_dir().join("../replay-runtime");
    let ours = |feature: &str| {
        format!("replay-runtime = {{ path = {runtime:?}, features = [{feature:?}] }}\n")
    };
    let middleware = "reqwest-middleware = '0.5'";
    let peer = |dependencies: &str| vec![(tool.name(), dependencies.to_owned())];
    match tool {
        Tool::Floor => vec![("nothing", String::new())],
        Tool::Ours => vec![("ours, `middleware`", ours("middleware") + middleware)],
        Tool::ClientHttp => vec![("ours, `reqwest`", ours("reqwest"))],
        Tool::ClientHttps => Vec::new(),
        Tool::ReqwestVcr => peer(&format!("reqwest-vcr = '0.4'\n{middleware}")),
        Tool::Cassetter => peer(
            "cassetter = { version = '0.17', default-features = false, features = ['reqwest'] }",
        ),
        Tool::Httpmock => {
            peer("httpmock = { version = '0.9', default-features = false, features = ['record'] }")
        }
    }
}

fn project(dependencies: &str) -> Result<tempfile::TempDir> {
    let dir = tempfile::tempdir_in(cargo::data_dir()?)?;
    for folder in ["src", "tests"] {
        fs::create_dir(dir.path().join(folder))?;
    }
    fs::write(dir.path().join("src/lib.rs"), "")?;
    fs::write(
        dir.path().join("Cargo.toml"),
        format!("{MANIFEST}{dependencies}"),
    )?;
    fs::copy(
        cargo::package_dir().join("Cargo.lock"),
        dir.path().join("Cargo.lock"),
    )?;
    stdout_of(cargo(dir.path()).args(["fetch", "--quiet"]))?;
    Ok(dir)
}

/// Each crate that the project compiles, with its version.
fn crates(project: &Path) -> Result<BTreeSet<String>> {
    let tree = stdout_of(cargo(project).args([
        "tree",
        "--quiet",
        "--edges",
        "normal,build",
        "--prefix",
        "none",
    ]))?;
    Ok(tree
        .lines()
        .map(|line| line.split(' ').take(2).collect())
        .collect())
}

fn seconds_to_build_tests(project: &Path, name: &str, attribute: &str) -> Result<f64> {
    let test = |n: usize| {
        format!("{attribute} #[tokio::test] async fn t{n}() {{ tokio::task::yield_now().await }}\n")
    };
    fs::write(
        project.join(format!("tests/{name}.rs")),
        (0..TESTS).map(test).collect::<String>(),
    )?;
    seconds_to_build(project, &format!("--test={name}"))
}

fn seconds_to_build(project: &Path, target: &str) -> Result<f64> {
    let start = Instant::now();
    stdout_of(cargo(project).args(["build", "--quiet", "--target-dir", "target", target]))?;
    Ok(start.elapsed().as_secs_f64())
}
