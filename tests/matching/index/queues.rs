//! Each entry is used once, from the queue of its own key.

use replay_runtime::{ErrorKind, Mode};

use crate::support::messages::{get, plain, post};
use crate::support::play::recorded;
use crate::support::tape::Tape;
use crate::support::text::assert_mentions;

fn two_jobs() -> Tape {
    let polls = [
        (1, "queued"),
        (2, "lost"),
        (1, "running"),
        (2, "gone"),
        (1, "done"),
    ];
    recorded(polls.map(|(job, state)| (get(&format!("/job/{job}")), plain(state))))
}

fn polls<const N: usize>(jobs: [u8; N]) -> [replay_runtime::Request; N] {
    jobs.map(|job| get(&format!("/job/{job}")))
}

#[test]
fn each_key_has_its_own_queue() {
    assert_eq!(
        two_jobs().replay(polls([2, 1, 1, 2, 1])).texts(),
        ["lost", "queued", "running", "gone", "done"]
    );
}

#[test]
fn one_call_too_many_says_how_often_it_was_recorded() {
    let report = two_jobs()
        .replay(polls([1, 2, 1, 2, 1, 1]))
        .failed(ErrorKind::Miss);
    assert_mentions(report, &["recorded 3 times, asked for 4"]);
}

#[test]
fn allow_repeats_serves_the_last_answer_again() {
    let tape = two_jobs().with(|b| b.allow_repeats(true));
    assert_eq!(
        tape.replay(polls([2, 2, 2, 1, 1, 1, 1])).texts()[2..],
        ["gone", "queued", "running", "done", "done"]
    );
    tape.replay(polls([1, 1, 1, 2, 2, 3]))
        .failed(ErrorKind::Miss);
}

#[test]
fn ordered_takes_only_the_recorded_order() {
    let tape = two_jobs().with(|b| b.ordered(true));
    tape.replay(polls([1, 2, 1, 2, 1])).passed();
    assert_mentions(
        tape.replay(polls([1, 1, 2, 2, 1]))
            .failed(ErrorKind::OutOfOrder),
        &["/job/1", "/job/2"],
    );
}

#[test]
fn under_ordered_a_recording_in_another_order_replays() {
    let tape = Tape::new().with(|b| b.ordered(true));
    for mode in [Mode::Record, Mode::Auto] {
        tape.record([(get("/a"), plain(1)), (get("/b"), plain(2))]);
        if tape
            .play(mode, [(get("/b"), plain(2)), (get("/a"), plain(1))])
            .verdict
            .is_ok()
            || mode == Mode::Record
        {
            assert_eq!(
                tape.replay([get("/b"), get("/a")]).texts(),
                ["2", "1"],
                "{mode}"
            );
        }
    }
}

#[test]
fn ordered_may_skip_entries_that_are_allowed_to_be_unused() {
    let tape = recorded(["/a", "/b", "/c"].map(|path| (get(path), plain(path))));
    let tape = tape.with(|b| b.ordered(true).allow_unused(true));
    assert_eq!(tape.replay([get("/a"), get("/c")]).texts(), ["/a", "/c"]);
    tape.replay([get("/c"), get("/a")])
        .failed(ErrorKind::OutOfOrder);
}

#[test]
fn an_ignore_joins_queues_in_the_order_of_the_file() {
    let tape = recorded(
        [3, 1, 2].map(|nonce| (post("/", format!(r#"{{"nonce":{nonce}}}"#)), plain(nonce))),
    );
    let run = tape
        .with(|b| b.ignore(["$.nonce"]))
        .replay([7, 8, 9].map(|n| post("/", format!(r#"{{"nonce":{n}}}"#))));
    assert_eq!(run.texts(), ["3", "1", "2"]);
}
