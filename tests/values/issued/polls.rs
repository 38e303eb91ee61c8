//! A job that is polled until it is done, at a service that has new ids, times and delays each time.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use replay_runtime::{Client, Error, ErrorKind, Mode, Outcome, Request};
use rstest::rstest;
use serde_json::json;

use crate::support::messages::{get, json_of, ok, pieces, post};
use crate::support::tape::Tape;
use crate::support::values::now_millis;

/// Makes a job, polls it, and fetches it once more. `states` are those before its end.
fn run(
    tape: &Tape,
    mode: Mode,
    states: &'static [&str],
    end: &'static str,
) -> Result<Outcome, Error> {
    let (id, polls) = (fastrand::u32(100_000..), AtomicUsize::new(0));
    let service = Client::new(move |request: &Request| {
        if request.action() == "POST" {
            return Ok(pieces(&ok(json!({"job_id": id, "status": "queued"}))));
        }
        assert!(request.target().ends_with(&id.to_string()));
        Ok(pieces(&ok(match states.get(polls.fetch_add(1, SeqCst)) {
            Some(state) => json!({"id": id, "status": state, "duration": null}),
            None => {
                json!({"id": id, "status": end, "at": now_millis(), "duration": format!("PT0.{id}S")})
            }
        })))
    });
    let broker = tape.broker(mode);
    let service = service.with_broker(broker.clone());
    let job = json_of(&service.send(post("/jobs", "{}")).unwrap());
    let fetch = || {
        json_of(
            &service
                .send(get(&format!("/jobs/{}", job["job_id"])))
                .unwrap(),
        )
    };
    while fetch()["duration"].is_null() {}
    assert_eq!(fetch()["status"], "done");
    broker.finish()
}

#[rstest]
#[case(&[], &["queued", "running", "running"])]
#[case(&["queued", "running"], &[])]
#[case(&["running"], &["queued"])]
#[case(&["baking"], &["baking", "baking", "baking", "baking"])]
fn how_long_it_takes_is_no_change(#[case] first: &'static [&str], #[case] second: &'static [&str]) {
    let tape = Tape::new();
    run(&tape, Mode::Record, first, "done").unwrap();
    let file = tape.text();
    for mode in [Mode::Verify, Mode::Record] {
        std::thread::sleep(std::time::Duration::from_millis(2));
        assert_eq!(run(&tape, mode, second, "done").unwrap().changes(), []);
        assert_eq!(tape.text(), file);
    }
}

#[test]
fn how_it_ends_is() {
    let tape = Tape::new();
    run(&tape, Mode::Record, &["running"], "done").unwrap();
    match run(
        &tape,
        Mode::Verify,
        &["running", "running", "running"],
        "failed",
    ) {
        Ok(outcome) => assert!(
            outcome.to_string().contains(r#""done" → "failed""#),
            "{outcome}"
        ),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Drift),
    }
}
