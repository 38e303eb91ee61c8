//! The verdict at the end of a test.

use replay_runtime::{Client, ErrorKind, Mode, ResponseChunk};

use crate::support::messages::{get, plain, post};
use crate::support::play::{panic_of, recorded};
use crate::support::tape::Tape;
use crate::support::text::{assert_mentions, assert_omits};

fn order_and_receipt() -> Tape {
    recorded([
        (post("/order", 1), plain("ordered")),
        (post("/receipt", 1), plain("sent")),
    ])
}

#[test]
fn a_swallowed_miss_fails_the_run_with_its_report() {
    let run = recorded([(get("/known"), plain(1))]).replay([get("/unknown"), get("/known")]);
    assert_eq!(run.answer(1).body(), "1");
    assert_eq!(run.answers[0].as_ref().unwrap_err().kind(), ErrorKind::Miss);
    assert_mentions(
        run.failed(ErrorKind::Miss),
        &["GET https://api.test/unknown", "shop::checkout", "RECORD="],
    );
}

#[test]
fn an_unused_entry_fails_the_run_and_is_listed() {
    let report = order_and_receipt()
        .replay([post("/order", 1)])
        .failed(ErrorKind::Unused);
    assert_mentions(&report, &["POST https://api.test/receipt"]);
    assert_omits(report, &["/order", "allow_unused"]);
}

#[test]
fn allow_unused_passes_and_still_lists_the_entry() {
    let run = order_and_receipt()
        .with(|b| b.allow_unused(true))
        .replay([post("/order", 1)]);
    assert_eq!(run.outcome().unused().len(), 1);
    assert_mentions(
        &run.outcome().unused()[0],
        &["POST https://api.test/receipt"],
    );
}

#[test]
fn a_miss_is_reported_rather_than_the_entries_it_left_unused() {
    order_and_receipt()
        .replay([post("/order", 2)])
        .failed(ErrorKind::Miss);
}

#[test]
fn every_distinct_miss_is_named_and_the_report_stays_short() {
    let tape = recorded([]);
    assert_mentions(
        tape.replay([get("/first"), get("/second")])
            .failed(ErrorKind::Miss),
        &["/first", "/second"],
    );
    let report = tape
        .replay((0..500).map(|page| get(&format!("/{page}"))))
        .failed(ErrorKind::Miss);
    assert!(report.len() < 10_000, "{} bytes", report.len());
}

#[test]
fn a_fault_while_recording_keeps_the_old_cassette() {
    let tape = recorded([(get("/v"), plain(1))]);
    let before = tape.text();
    for mode in [Mode::Record, Mode::Auto] {
        let calls = [(get("/w"), plain(2)), (post("/v", 3), plain(3))];
        tape.with(|b| b.read_only(true))
            .play(mode, calls)
            .failed(ErrorKind::Admission);
        assert_eq!(tape.text(), before);
    }
}

#[test]
fn a_broker_that_is_dropped_unfinished_writes_nothing() {
    let tape = Tape::new().with(|b| b.responder(|_| Ok([ResponseChunk::data("1")])));
    tape.broker(Mode::Record).client().send(get("/")).unwrap();
    assert!(tape.is_blank());
}

#[test]
fn finishing_twice_does_not_turn_a_failure_into_a_pass_or_empty_the_cassette() {
    let tape = Tape::new().with(|b| b.responder(|_| Ok([ResponseChunk::data("1")])));
    let broker = tape.broker(Mode::Record);
    broker.client().send(get("/")).unwrap();
    broker.finish().unwrap();
    broker.finish().ok();
    assert_eq!(tape.cassette().entries().len(), 1);

    let broker = tape.broker(Mode::Replay);
    broker.client().send(get("/other")).unwrap_err();
    assert!(broker.finish().is_err() && broker.finish().is_err());
}

#[test]
fn a_responder_that_panics_leaves_the_broker_usable() {
    let broker = Tape::new()
        .builder(Mode::Record)
        .responder(|_| Ok([ResponseChunk::data("1")]))
        .build()
        .unwrap();
    let broken = Client::new(|request| -> Result<[ResponseChunk; 0], _> {
        panic!("no {}", request.action())
    });
    assert_eq!(
        panic_of(|| broken.with_broker(broker.clone()).send(get("/a"))),
        "no GET"
    );
    assert_eq!(broker.client().send(get("/b")).unwrap().body(), "1");
}
