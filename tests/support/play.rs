//! Runs a list of calls against a cassette, and keeps all that happened.

use std::sync::{Arc, Mutex};

use replay_runtime::{Broker, Client, Error, ErrorKind, Mode, Outcome, Request, Response};

use crate::support::messages::{pieces, plain, text_of};
use crate::support::tape::Tape;

/// A request, and what the service would answer to it today.
pub type Call = (Request, Response);

pub struct Run {
    pub answers: Vec<Result<Response, Error>>,
    /// The requests that went live.
    pub sent: Vec<Request>,
    pub verdict: Result<Outcome, Error>,
}

impl Run {
    pub fn of(broker: &Broker, calls: impl IntoIterator<Item = Call>) -> Self {
        let sent = Arc::new(Mutex::new(Vec::new()));
        let send = |(request, response): Call| {
            let sent = sent.clone();
            let client = Client::new(move |request: &Request| {
                sent.lock().unwrap().push(request.clone());
                Ok(pieces(&response))
            });
            client.with_broker(broker.clone()).send(request)
        };
        let answers = calls.into_iter().map(send).collect();
        Self {
            answers,
            sent: sent.lock().unwrap().clone(),
            verdict: broker.finish(),
        }
    }

    #[track_caller]
    pub fn passed(self) -> Self {
        self.outcome();
        self
    }

    #[track_caller]
    pub fn outcome(&self) -> &Outcome {
        self.verdict.as_ref().expect("the run failed")
    }

    /// The report of a run that must have failed in this way.
    #[track_caller]
    pub fn failed(&self, kind: ErrorKind) -> String {
        let error = self.verdict.as_ref().expect_err("the run passed");
        assert_eq!(error.kind(), kind, "{error}");
        error.to_string()
    }

    #[track_caller]
    pub fn answer(&self, index: usize) -> &Response {
        self.answers[index].as_ref().unwrap()
    }

    /// The bodies of a run that must have passed.
    #[track_caller]
    pub fn texts(&self) -> Vec<String> {
        self.outcome();
        self.answers
            .iter()
            .map(|answer| text_of(answer.as_ref().unwrap()))
            .collect()
    }
}

impl Tape {
    pub fn play(&self, mode: Mode, calls: impl IntoIterator<Item = Call>) -> Run {
        Run::of(&self.broker(mode), calls)
    }

    /// A recording that must pass, and whose file must pass `check`.
    #[track_caller]
    pub fn record(&self, calls: impl IntoIterator<Item = Call>) -> Run {
        let run = self.play(Mode::Record, calls).passed();
        assert_eq!(self.cassette().check(&Default::default()), []);
        run
    }

    /// A replay that may fail, but must not go live.
    #[track_caller]
    pub fn replay(&self, requests: impl IntoIterator<Item = Request>) -> Run {
        let run = self.play(
            Mode::Replay,
            requests.into_iter().map(|request| (request, plain("live"))),
        );
        assert_eq!(run.sent, [], "a replay went live");
        run
    }

    /// Records one call, and gives its answer in replay.
    #[track_caller]
    pub fn round_trip(&self, request: Request, response: Response) -> Response {
        self.record([(request.clone(), response)]);
        self.replay([request]).passed().answer(0).clone()
    }

    /// Whether, under these settings, a recording of one request answers the other.
    #[track_caller]
    pub fn matches(&self, recorded: Request, replayed: Request) -> bool {
        let tape = self.blank();
        tape.record([(recorded, plain("recorded"))]);
        let run = tape.replay([replayed]);
        if run.verdict.is_err() {
            run.failed(ErrorKind::Miss);
        }
        run.verdict.is_ok()
    }

    /// Runs code that finds its broker by itself.
    pub fn within<T>(&self, mode: Mode, test: impl FnOnce() -> T) -> (T, Result<Outcome, Error>) {
        let broker = self.broker(mode);
        let _entered = broker.enter();
        (test(), broker.finish())
    }

    /// Like [`Tape::within`], for a run that must pass.
    #[track_caller]
    pub fn passing<T>(&self, mode: Mode, test: impl FnOnce() -> T) -> T {
        let (seen, verdict) = self.within(mode, test);
        verdict.expect("the run failed");
        seen
    }
}

/// A cassette that holds these calls, under default settings.
#[track_caller]
pub fn recorded(calls: impl IntoIterator<Item = Call>) -> Tape {
    let tape = Tape::new();
    tape.record(calls);
    tape
}

/// The message of a panic that must happen.
#[track_caller]
pub fn panic_of<T>(code: impl FnOnce() -> T) -> String {
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(code))
        .err()
        .expect("no panic");
    payload
        .downcast::<String>()
        .map(|message| *message)
        .expect("the panic has no report")
}
