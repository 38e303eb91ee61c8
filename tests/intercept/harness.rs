//! `#[cassette]` in an executable that has a `main` of its own.
//!
//! The tests run this executable again, with `HARNESS` naming the kind of `main` that it is to be.

#[path = "../support/mod.rs"]
mod support;

use std::env;
use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use replay_runtime::cassette;
use tempfile::TempDir;

use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

fn fetch(path: &str) {
    let url = env::var("UPSTREAM").unwrap() + path;
    assert_eq!(reqwest::blocking::get(url).unwrap().text().unwrap(), path);
}

#[cassette]
fn reads_the_menu() {
    fetch("/menu");
}

#[cassette]
fn orders_tea() {
    fetch("/tea");
}

fn trial(name: &str, run: fn()) -> Trial {
    Trial::test(name, move || {
        run();
        Ok(())
    })
}

fn main() {
    let trials = match env::var("HARNESS").as_deref() {
        Ok("plain") => return [reads_the_menu, orders_tea].iter().for_each(|test| test()),
        Ok("strict") => {
            assert!(env::args().skip(1).eq(["--its-own-flag"]));
            return [reads_the_menu, orders_tea].iter().for_each(|test| test());
        }
        Ok("mimic") => vec![
            trial("has no cassette", || fetch("/live")),
            trial("reads_the_menu", reads_the_menu),
            trial("shop::Orders tea", orders_tea),
        ],
        Ok("misnamed") => vec![trial("one", reads_the_menu), trial("two", orders_tea)],
        _ => vec![
            trial("a_plain_main_records_and_replays", || {
                round_trip("plain", "", &["/menu", "/tea"])
            }),
            trial("a_main_that_checks_its_arguments_gets_them", || {
                round_trip("strict", "--its-own-flag", &["/menu", "/tea"])
            }),
            trial("trials_on_threads_run_once_each", || {
                let calls = ["/live", "/live", "/menu", "/tea"];
                round_trip("mimic", "--test-threads=3", &calls)
            }),
            trial("trials_on_the_main_thread_run_once_each", || {
                let calls = ["/live", "/live", "/menu", "/tea"];
                round_trip("mimic", "--test-threads=1", &calls)
            }),
            trial("a_trial_of_any_name_runs_alone", || {
                round_trip("misnamed", "two", &["/tea"])
            }),
            trial("a_trial_that_cant_be_found_fails", misnamed_trials_fail),
        ],
    };
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A package, and a service that answers with each call's path.
struct Rig(TempDir, Upstream);

impl Rig {
    fn new() -> Self {
        let upstream = Upstream::start(|seen| Reply::text(&seen.target));
        Self(tempfile::tempdir().unwrap(), upstream)
    }

    /// Whether it passed, and all that it printed.
    fn run(&self, harness: &str, arguments: &str, mode: &str) -> (bool, String) {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(arguments.split_whitespace());
        command.envs([("HARNESS", harness), ("RECORD", mode)]);
        command.env("UPSTREAM", self.1.url("")).env("NO_PROXY", "*");
        let output = command.env("CASSETTE_DIR", self.0.path()).output().unwrap();
        let log = String::from_utf8([output.stdout, output.stderr].concat());
        (output.status.success(), log.unwrap())
    }
}

/// Records and replays. The service must have had `calls`, in any order.
fn round_trip(harness: &str, arguments: &str, calls: &[&str]) {
    let rig = Rig::new();
    for mode in ["1", ""] {
        let (has_passed, log) = rig.run(harness, arguments, mode);
        assert!(has_passed, "{log}");
    }
    let mut seen = Vec::from_iter(rig.1.seen().iter().map(|seen| seen.target.clone()));
    seen.sort();
    assert_eq!(seen, calls);
}

fn misnamed_trials_fail() {
    let rig = Rig::new();
    let (has_passed, log) = rig.run("misnamed", "", "1");
    assert!(
        !has_passed && log.contains("name its test after it"),
        "{log}"
    );
    assert!(rig.1.seen().is_empty());
}
