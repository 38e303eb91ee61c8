//! Stubs answer before the cassette, and are not stored.

use replay_runtime::{
    ErrorKind, Mode, Request, Response, Stub, TransportError, TransportErrorKind,
};

use crate::support::messages::{get, plain, post};
use crate::support::play::{Run, recorded};
use crate::support::text::assert_omits;

fn on_get(response: Response) -> Stub {
    Stub::new(|request: &Request| request.action() == "GET", response)
}

#[test]
fn a_stub_answers_first_in_every_mode_and_is_not_stored() {
    let calls = [(); 3].map(|()| (get("/"), plain("real")));
    for mode in [Mode::Replay, Mode::Record, Mode::Auto, Mode::Verify] {
        let tape = recorded([(get("/"), plain("real"))]);
        let broker = tape.broker(mode);
        broker.stub(on_get(plain("busy").with_status(429)).times(2));
        let run = Run::of(&broker, calls.clone());
        assert_eq!(run.texts(), ["busy", "busy", "real"], "{mode}");
        assert_eq!(run.answer(0).status(), Some(429));
        assert!(run.sent.len() <= 1);
        assert_omits(tape.text(), &["busy"]);
    }
}

#[test]
fn stubs_answer_in_the_order_they_were_added_and_only_what_they_match() {
    let broker = recorded([(post("/", 1), plain("real"))]).broker(Mode::Replay);
    broker.stub(on_get(plain("first")).times(1));
    broker.stub(on_get(plain("rest")));
    let run = Run::of(
        &broker,
        [get("/"), post("/", 1), get("/"), get("/")].map(|request| (request, plain("live"))),
    );
    assert_eq!(run.texts(), ["first", "real", "rest", "rest"]);
}

#[test]
fn a_stub_can_be_a_timeout() {
    let (broker, timeout) = (
        recorded([]).broker(Mode::Replay),
        TransportError::new(TransportErrorKind::TimedOut, "slow"),
    );
    broker.stub(on_get(Response::new().with_error(timeout.clone())));
    assert_eq!(
        broker.client().send(get("/")).unwrap_err().transport(),
        Some(&timeout)
    );
    broker.finish().unwrap();
}

#[test]
fn guards_run_before_stubs() {
    let broker = recorded([])
        .builder(Mode::Replay)
        .max_calls(0)
        .build()
        .unwrap();
    broker.stub(on_get(plain("stubbed")));
    assert_eq!(
        broker.client().send(get("/")).unwrap_err().kind(),
        ErrorKind::Admission
    );
}
