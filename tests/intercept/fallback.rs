//! Where the filter is refused, hooks take its place, and proxy variables for child processes.

use std::process::Command;

use crate::child::{Expect, Log};
use crate::package::{Package, RECORD, REPLAY, refusing_the_filter};
use crate::recording::https_service;
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

const WARNING: &str = "A child process that ignores the proxy variables is neither recorded";

fn without_filter(mut command: Command, expect: fn(&mut Command) -> Log) -> Log {
    refusing_the_filter(|| expect(&mut command)).says(WARNING)
}

#[test]
fn the_cassette_is_the_same_and_replays_either_way() {
    let package = Package::new();
    let (_secure, secure_url) = https_service(&package);
    let plain = Upstream::start(|_| Reply::text("plain"));
    let steps = format!("get {secure_url}, child get {}, own", plain.url("/b"));
    let answers = "get gave secure.\nchild gave plain.\nown gave mine.";

    package.script(RECORD, &steps).passes().says(answers);
    let filtered = package.cassette();
    package.write("tests/cassettes/script.json", "");
    without_filter(package.script(RECORD, &steps), Command::passes).says(answers);
    assert_eq!(package.cassette(), filtered);

    without_filter(package.script(REPLAY, &steps), Command::passes).says(answers);
    assert_eq!(plain.seen().len(), 2);
}

#[test]
fn the_warning_is_given_once_for_many_tests() {
    let package = Package::new();
    let upstream = Upstream::start(|seen| Reply::text(&seen.target));
    let mut run = package.run(RECORD, "behaviour::sharing_a_client");
    run.env("UPSTREAM", upstream.url(""));
    let log = without_filter(run, Command::passes).says("4 passed");
    assert_eq!(log.0.matches(WARNING).count(), 1);
}

#[test]
fn explicit_adapters_record_once() {
    let package = Package::new();
    let upstream = Upstream::counter();
    let url = upstream.url("");
    let steps = format!("client {url}/a, server {url}/b, middleware {url}/c, get {url}/d");
    for mode in [RECORD, REPLAY] {
        without_filter(package.script(mode, &steps), Command::passes).says("get gave 4.");
    }
    assert_eq!(package.recorded(), ["GET /a", "GET /b", "GET /c", "GET /d"]);
}

#[test]
fn a_miss_and_a_distrustful_client_fail_the_test() {
    let package = Package::new();
    let (upstream, url) = https_service(&package);
    let miss = package.script(REPLAY, &format!("get {url}"));
    without_filter(miss, Command::fails).says("GET https://");
    let distrust = package.script(RECORD, &format!("distrust {url}"));
    without_filter(distrust, Command::fails).says("does not trust");
    assert!(upstream.seen().is_empty());
}

#[test]
fn polling_a_closed_port_is_no_fault() {
    let package = Package::new();
    let closed = Upstream::refusing(|_| Reply::nothing());
    let run = package.script(REPLAY, &format!("get {}", closed.url("/health")));
    without_filter(run, Command::passes).says("get failed");
}
