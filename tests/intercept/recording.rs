//! Clients that know nothing of the library are recorded and replayed.

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY, round_trip};
use crate::support::authority::Authority;
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

/// An HTTPS service for `localhost`, which the package trusts, and its URL.
pub fn https_service(package: &Package) -> (Upstream, String) {
    let authority = Authority::new();
    package.write("roots.pem", &authority.pem());
    let upstream = Upstream::https(authority.certify("localhost"), |_| Reply::text("secure"));
    let url = format!("https://localhost:{}/a", upstream.address().port());
    (upstream, url)
}

#[cfg(target_os = "linux")]
#[test]
fn https_is_recorded_and_the_real_service_is_verified() {
    let package = Package::new();
    let (upstream, url) = https_service(&package);
    let steps = format!("get {url}, child blocking {url}");
    round_trip(
        &package,
        &upstream,
        &steps,
        "get gave secure.\nchild gave secure.",
    );

    let distrustful = Package::new();
    let log = distrustful.script(RECORD, &format!("get {url}")).passes();
    log.says("get failed").says("add that to `extra_roots`");
    assert_eq!(upstream.seen().len(), 2);
}

#[test]
fn a_swallowed_call_that_was_not_recorded_fails_and_stays_offline() {
    let package = Package::new();
    let upstream = Upstream::counter();
    let steps = format!("get {}", upstream.url("/new"));
    package.script(REPLAY, &steps).fails().says("/new");
    assert!(upstream.seen().is_empty());
}

#[test]
fn an_unchanged_service_records_to_the_same_bytes_and_verifies() {
    let package = Package::new();
    let record = |mode| {
        let upstream = Upstream::start(|_| Reply::text("same"));
        package
            .script(mode, &format!("get {}", upstream.url("/a")))
            .passes();
        assert_eq!(upstream.seen().len(), 1);
        package.cassette()
    };
    assert_eq!(record(RECORD), record(RECORD));
    record("verify");
}

#[test]
fn the_users_own_proxy_is_the_way_to_the_service() {
    let package = Package::new();
    let service = Upstream::counter();
    let proxy = Upstream::start(|seen| Reply::text(format!("proxied {}", seen.target)));
    let url = service.url("/a");
    let mut run = package.script(RECORD, &format!("get {url}"));
    let log = run.env("http_proxy", proxy.url("")).passes();
    log.says(&format!("get gave proxied {url}."));
    assert_eq!(package.recorded(), ["GET /a"]);
}

#[test]
fn without_the_setting_nothing_is_intercepted() {
    let package = Package::new();
    package.set("intercept = false");
    let upstream = Upstream::counter();
    let steps = format!("get {}", upstream.url("/a"));
    package.script(REPLAY, &steps).passes().says("get gave 1.");
}
