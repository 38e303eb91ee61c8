//! The test's own ports are left alone, and other loopback ports are services.

use crate::child::Expect;
use crate::package::{Package, RECORD, REPLAY};
use crate::support::reply::Reply;
use crate::support::upstream::Upstream;

#[test]
fn the_servers_of_a_test_and_of_its_children_run_in_every_mode_unrecorded() {
    let package = Package::new();
    for mode in [RECORD, REPLAY] {
        let log = package.script(mode, "own, own-udp, own-child").passes();
        log.says("own gave mine.\nown-udp gave mine.")
            .says("own-child gave my child's.");
    }
    assert!(package.recorded().is_empty());
}

#[test]
fn a_port_with_no_listener_and_no_recording_refuses_and_is_no_fault() {
    let package = Package::new();
    let closed = Upstream::refusing(|_| Reply::nothing());
    let steps = format!("check {}, get {}", closed.address(), closed.url("/health"));
    for mode in [RECORD, REPLAY] {
        let log = package.script(mode, &steps).passes();
        log.says("refused").says("get failed");
    }
    assert_eq!(package.recorded(), ["connect /"]);
}

#[test]
fn a_port_that_the_test_has_picked_is_not_taken_for_a_recorded_service() {
    let package = Package::new();
    for mode in [RECORD, REPLAY] {
        let service = Upstream::counter();
        let steps = format!("own, get {}, free-port", service.url("/a"));
        let log = package.script(mode, &steps).passes();
        log.says("own gave mine.\nget gave 1.\nfree-port failed");
    }
    assert_eq!(package.recorded(), ["GET /a", "connect /"]);
}

#[test]
fn a_recorded_service_replays_when_it_is_gone() {
    for start in [Upstream::counter, Upstream::on_a_fixed_port] {
        let package = Package::new();
        let service = start();
        let steps = format!("get {}", service.url("/a"));
        package.script(RECORD, &steps).passes().says("get gave");
        drop(service);
        package.script(REPLAY, &steps).passes().says("get gave");
    }
}

#[test]
fn a_service_that_passes_through_is_live_in_every_mode_and_is_not_stored() {
    let package = Package::new();
    let upstream = Upstream::counter();
    package.set(&format!(
        "intercept = true\npass_through = ['{}']",
        upstream.url("")
    ));
    let steps = format!("get {0}, child get {0}", upstream.url("/live"));
    for (mode, answers) in [(RECORD, "1.\nchild gave 2."), (REPLAY, "3.\nchild gave 4.")] {
        let log = package.script(mode, &steps).passes();
        log.says(answers).omits("not routed");
        assert!(package.recorded().is_empty());
    }
}

#[test]
fn a_swallowed_call_to_a_closed_port_fails_unless_it_was_recorded() {
    let package = Package::new();
    let closed = Upstream::refusing(|_| Reply::nothing());
    package.script(RECORD, "own").passes();
    for step in [format!("get {}", closed.url("/audit")), "free-port".into()] {
        let log = package.script(REPLAY, &format!("own, {step}")).fails();
        log.says("which it did not while recording");
    }
}
