//! The command line is a promise: a flag that is added, renamed or removed has to change this file.

use std::collections::BTreeSet;

use rustix::process::Signal;

use crate::faults::SWEPT_TEST;
use crate::support::running::Running;
use crate::support::{Project, fixture, get};

/// Each of these succeeds, in this order, and says the text beside it.
const RUNS: &[(&str, &str)] = &[
    (
        "serve a.json --upstream https://api.test --port 0",
        "unused: GET https://api.test/",
    ),
    (
        "serve empty.json --upstream https://api.test --strict",
        "serving",
    ),
    ("exec a.json --allow-unused -- echo ran", "unused: GET"),
    ("exec empty.json --strict -- echo ran", "ran"),
    ("exec empty.json --intercept -- echo ran", "ran"),
    ("exec empty.json --no-intercept -- echo ran", "ran"),
    ("exec empty.json --rehearse -- echo ran", "ran"),
    ("list --json a.json", "\"status\": 200"),
    ("show a.json", "> GET https://api.test/"),
    ("show --full --markdown a.json", "```text"),
    ("diff a.json a.json", ""),
    ("diff --full --markdown a.json a.json", ""),
    (
        "review --accept -p shop --test needs_b -F a --features b --no-default-features has",
        "nothing to review",
    ),
    (
        "review --reject --workspace --package shop --all-features",
        "nothing to review",
    ),
    ("check --json a.json", "\"files\": 1"),
    ("scrub a.json", "rewrote 0 of 1"),
    (
        "prune --dry-run --no-default-features --features a -F b",
        "would remove 1 of 1",
    ),
    ("prune --all-features", "removed 1 of 1"),
    (
        "faults -p shop --lib --bin shop --example demo --examples --test api -F a --features b \
         --no-default-features --locked --offline --skip other --include-ignored --json -j 1",
        "\"runs\": 1",
    ),
    (
        "faults --workspace --exclude other --test api --all-features --release --timeout 600 \
         --patience 5 --every-call",
        "1 ignored",
    ),
    (
        "faults --manifest-path Cargo.toml --package shop --test api --exact swept --jobs 1 \
         --only 1:lost --debugger env",
        "1 passed",
    ),
    ("trust -- cargo build", "Finished"),
    ("import in.har -o out.json", "2 calls"),
    ("import in.har --output out.json --force", "2 calls"),
    ("export out.json --har -o out.har", ""),
    ("export out.json --har --output out.har --force", ""),
    ("completions bash", "complete -F"),
];

fn flags(text: &str) -> BTreeSet<&str> {
    let words = text.split([' ', ',', '\n']);
    words
        .filter(|word| word.starts_with('-') && !["--", "-h", "--help"].contains(word))
        .collect()
}

fn command_of(words: &str) -> &str {
    words.split_whitespace().next().unwrap()
}

/// The lines of a help text from a heading to the next empty line.
fn section<'a>(help: &'a str, heading: &str) -> &'a str {
    help.split_once(heading)
        .unwrap()
        .1
        .split("\n\n")
        .next()
        .unwrap()
}

#[test]
fn every_command_and_flag_in_the_help_is_used() {
    let project = Project::new();
    project.record("a.json", [get("https://api.test/", "1")]);
    ["empty.json", "tests/cassettes/old.json"]
        .iter()
        .for_each(|name| project.record(name, []));
    project.write("in.har", fixture("browser.har"));
    project.write(
        "Cargo.toml",
        "[package]\nname = 'shop'\n[workspace]\n[features]\ndefault = ['a']\na = []\nb = []",
    );
    project.write(
        "tests/needs_b.rs",
        "#[test] fn has_b() { assert!(cfg!(feature = \"b\")) }",
    );
    project.write("tests/api.rs", SWEPT_TEST);
    for file in ["src/lib.rs", "src/main.rs", "examples/demo.rs"] {
        project.write(file, "pub fn main() {}");
    }
    for &(words, text) in RUNS {
        let ran = match command_of(words) {
            "serve" => Running::start(&mut project.command(words)).stop(Signal::TERM),
            _ => project.run(words),
        };
        ran.exits(0).says(text);
    }

    let help = project.run("--help").exits(0).says("Examples:\n  ").stdout;
    assert_eq!(flags(section(&help, "Options:\n")), flags("-V --version"));
    for words in ["-V", "--version", "cassette --version"] {
        project.run(words).exits(0).says(env!("CARGO_PKG_VERSION"));
    }
    for name in section(&help, "Commands:\n")
        .lines()
        .map(command_of)
        .filter(|name| *name != "help")
    {
        let runs: Vec<_> = RUNS
            .iter()
            .map(|(words, _)| *words)
            .filter(|words| command_of(words) == name)
            .collect();
        let help = project
            .run(&format!("{name} -h"))
            .exits(0)
            .says("Examples:\n  ")
            .stdout;
        assert!(!runs.is_empty(), "{name} is not run");
        assert_eq!(
            flags(section(&help, "Options:\n")),
            flags(&runs.join(" ")),
            "{name}"
        );
    }
}
