//! One run of a script against a cassette, with at most one of its values changed.

use std::cell::RefCell;
use std::fmt::Debug;

use replay_runtime::{Broker, Client, Mode, Request, Response};
use serde_json::Value;

use crate::support::messages::{pieces, plain, text_of};

/// A script, with the `cassette.toml` that it was recorded under.
pub struct Case {
    /// Its folder in `tests/frozen/kinds`.
    pub name: &'static str,
    pub settings: &'static str,
    pub script: fn(&Session),
}

pub struct Session {
    pub broker: Broker,
    change: Option<&'static str>,
    pub log: RefCell<Log>,
}

#[derive(Default)]
pub struct Log {
    /// The names of the changes that the script can make.
    pub changes: Vec<&'static str>,
    /// Each request, with the answer that the service gave when it was recorded.
    pub calls: Vec<(Request, Response)>,
    /// Answers that are not the service's own, such as those with placeholders.
    pub notes: Vec<String>,
    pub wrong_answers: Vec<String>,
    /// For a change that affects a whole table, the rows that it made miss.
    pub missed_rows: Vec<String>,
}

impl Session {
    pub fn new(broker: Broker, change: Option<&'static str>) -> Self {
        Self {
            broker,
            change,
            log: RefCell::default(),
        }
    }

    /// Gives `recorded`, except in the one run that makes the change with this name.
    pub fn vary<T>(&self, name: &'static str, recorded: T, changed: T) -> T {
        let changes = &mut self.log.borrow_mut().changes;
        if !changes.contains(&name) {
            changes.push(name);
        }
        match self.change == Some(name) {
            true => changed,
            false => recorded,
        }
    }

    /// Makes a call that must get its own answer, and no other call's.
    pub fn ask(&self, request: Request) {
        let number = self.log.borrow().calls.len() + 1;
        self.call(request, plain(format!("answer {number}")));
    }

    /// Makes a call that must get the service's answer.
    pub fn call(&self, request: Request, answer: Response) {
        let parts = |response: &Response| (response.status(), response.chunks().to_vec());
        let replayed = self.send(request, answer.clone());
        self.expect(parts(&replayed), parts(&answer));
    }

    /// Makes a call whose answer is stored with placeholders. Notes that answer, and gives its JSON.
    pub fn call_and_note(&self, request: Request, answer: Response) -> Value {
        let text = text_of(&self.send(request, answer));
        self.note(&text);
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// A call that fails gets an empty response, and fails the run.
    pub fn send(&self, request: Request, answer: Response) -> Response {
        let call = (request.clone(), answer.clone());
        self.log.borrow_mut().calls.push(call);
        let is_replay = self.broker.mode() == Mode::Replay;
        let client = Client::new(move |_: &Request| {
            assert!(!is_replay, "a replay went live");
            Ok(pieces(&answer))
        });
        let sent = client.with_broker(self.broker.clone()).send(request);
        sent.unwrap_or_else(|_| Response::new())
    }

    pub fn note(&self, answer: impl ToString) {
        self.log.borrow_mut().notes.push(answer.to_string());
    }

    pub fn expect<A: Debug + PartialEq<E>, E: Debug>(&self, answer: A, expected: E) {
        if answer != expected {
            let wrong = format!("{answer:?} in place of {expected:?}");
            self.log.borrow_mut().wrong_answers.push(wrong);
        }
    }
}

/// The text of a JSON string, or nothing after a miss.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
