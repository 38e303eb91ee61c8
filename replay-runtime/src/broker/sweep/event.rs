//! The log of one run of a sweep, with an event on each line. The test's process writes it, and
//! `cargo cassette faults` reads it.
//!
//! The two may be of different versions, so the keys stay as they are. The JSON is spelled out
//! because deriving it would add a crate to every user's build.

use std::fmt;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::plan::InjectionPlan;

/// One line of the log. It is displayed as its JSON.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// The test has opened its cassette.
    Start(Start),
    /// A call has been answered.
    Call(LoggedCall),
    /// A thread has panicked, whether or not that is caught.
    Panic(Panic),
    /// A function that can't fail was called, and has no recorded result.
    Unanswerable,
    /// What has become of a call that is left unanswered.
    Silence(Silence),
}

/// How far a client has come with a call that is left unanswered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    /// It is waiting.
    Begun,
    /// It has left.
    GivenUp,
    /// It was still there at the end.
    SatOut,
}

impl Silence {
    fn name(self) -> &'static str {
        match self {
            Self::Begun => "begun",
            Self::GivenUp => "given_up",
            Self::SatOut => "sat_out",
        }
    }
}

/// What is known of a test before its first call.
#[derive(Debug, PartialEq, Eq)]
pub struct Start {
    /// The setting of that name.
    pub accept_findings: Vec<String>,
    /// It takes a lock of `serial_test`, which does not reach other processes.
    pub is_locked: bool,
    /// It has `#[should_panic]`.
    pub expects_panic: bool,
}

/// A call, and how it was answered.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct LoggedCall {
    /// Equal for a call and its retries within one run.
    pub identity: String,
    /// What reports call it. In a run with an injection, only a call that failed has one.
    pub title: String,
    /// The number of its entry, if this is that entry's first use.
    pub number: Option<usize>,
    /// The names of the injections that apply to it.
    pub injections: Vec<String>,
    /// The digests of the idempotency keys of everything that a retry would repeat.
    pub keys: Vec<String>,
    /// What it got.
    pub answer: Answer,
    /// Its answer is a failure even with no injection.
    pub has_failed: bool,
    /// Equal for calls, in any test, that differ only in their ids. Empty if that is not known.
    pub likeness: String,
    /// The port that it went to, if the test has started that server.
    pub server: Option<u16>,
    /// The port of such a server that was answering a call when this one began.
    pub during: Option<u16>,
}

/// What a call got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    /// The cassette's response, or that of the test's own server.
    #[default]
    Recorded,
    /// The planned failure.
    Injected {
        /// The service has done something that must not be done twice.
        has_effect: bool,
        /// Even a caller that reads no body sees it, and the recorded answer was no failure.
        is_evident: bool,
    },
    /// A refusal, since the call was never recorded.
    Unrecorded,
}

/// A panic.
#[derive(Debug, PartialEq, Eq)]
pub struct Panic {
    /// The start of its message.
    pub message: String,
    /// Where it happened, and then the callers.
    pub places: Vec<SourceLine>,
}

/// A line of Rust source.
#[derive(Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// As the compiler names it.
    pub file: PathBuf,
    /// Counts from 1.
    pub line: usize,
}

impl LoggedCall {
    /// A plan for each way in which this call can be failed.
    pub fn plans(&self) -> impl Iterator<Item = InjectionPlan> {
        let names = self.injections.iter();
        names.filter_map(|name| InjectionPlan::new(self.number?, name))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |place: &SourceLine| json!({ "file": place.file, "line": place.line });
        let json = match self {
            Self::Start(start) => json!({ "start": {
                "accept_findings": start.accept_findings,
                "is_locked": start.is_locked,
                "expects_panic": start.expects_panic,
            }}),
            Self::Call(call) => json!({ "call": {
                "identity": call.identity,
                "title": call.title,
                "number": call.number,
                "faults": call.injections,
                "keys": call.keys,
                "has_failed": call.has_failed,
                "likeness": call.likeness,
                "server": call.server,
                "during": call.during,
                "answer": match call.answer {
                    Answer::Recorded => json!("recorded"),
                    Answer::Unrecorded => json!("unrecorded"),
                    Answer::Injected { has_effect, is_evident } => {
                        json!({ "fault": { "has_effect": has_effect, "is_evident": is_evident } })
                    }
                },
            }}),
            Self::Panic(panic) => json!({ "panic": {
                "message": panic.message,
                "places": Value::from_iter(panic.places.iter().map(place)),
            }}),
            Self::Unanswerable => json!({ "unanswerable": {} }),
            Self::Silence(silence) => json!({ "silence": silence.name() }),
        };
        write!(f, "{json}")
    }
}

impl Event {
    /// Reads one line of the log.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let json: Value = serde_json::from_slice(line).ok()?;
        let (kind, event) = json.as_object()?.iter().next()?;
        let place = |place: &Value| {
            let (file, line) = field(place, "file").zip(field(place, "line"))?;
            Some(SourceLine { file, line })
        };
        Some(match kind.as_str() {
            "start" => Self::Start(Start {
                accept_findings: field(event, "accept_findings")?,
                is_locked: field(event, "is_locked")?,
                expects_panic: field(event, "expects_panic")?,
            }),
            "call" => Self::Call(LoggedCall {
                identity: field(event, "identity")?,
                title: field(event, "title")?,
                number: field(event, "number")?,
                injections: field(event, "faults")?,
                keys: field(event, "keys")?,
                has_failed: event["has_failed"] == true,
                likeness: field(event, "likeness").unwrap_or_default(),
                server: field(event, "server"),
                during: field(event, "during"),
                answer: match event["answer"].as_str() {
                    Some("recorded") => Answer::Recorded,
                    Some("unrecorded") => Answer::Unrecorded,
                    _ => Answer::Injected {
                        has_effect: field(&event["answer"]["fault"], "has_effect")?,
                        is_evident: field(&event["answer"]["fault"], "is_evident")?,
                    },
                },
            }),
            "panic" => Self::Panic(Panic {
                message: field(event, "message")?,
                places: event["places"].as_array()?.iter().flat_map(place).collect(),
            }),
            "unanswerable" => Self::Unanswerable,
            "silence" => {
                let mut all = [Silence::Begun, Silence::GivenUp, Silence::SatOut].into_iter();
                Self::Silence(all.find(|own| event == own.name())?)
            }
            _ => return None,
        })
    }
}

fn field<T: DeserializeOwned>(object: &Value, key: &str) -> Option<T> {
    T::deserialize(&object[key]).ok()
}
