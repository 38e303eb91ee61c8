//! What a test's broker tells of a run: lines of JSON, which are read while they are written.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::NamedTempFile;

/// One line of the log.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    Start(Start),
    Call(Call),
    Panic(Panic),
    /// A function that can't fail was called, and has no recorded result.
    Unanswerable {},
}

/// What is known of a test before its first call.
#[derive(Default, Deserialize)]
pub(super) struct Start {
    pub(super) accept_findings: Vec<String>,
    /// It takes a lock of `serial_test`, which does not reach other processes.
    pub(super) is_locked: bool,
    pub(super) expects_panic: bool,
}

/// A call, and how it was answered.
#[derive(Deserialize)]
pub(super) struct Call {
    /// Equal for two calls of one run that are the same call.
    pub(super) identity: String,
    pub(super) title: String,
    /// The number of its entry, if this is that entry's first use.
    pub(super) number: Option<usize>,
    /// The faults that it can have.
    pub(super) faults: Vec<String>,
    /// The digests of the idempotency keys of all that it would repeat.
    pub(super) keys: Vec<String>,
    pub(super) answer: Answer,
}

/// What a call got.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    Recorded,
    /// The run's fault.
    Fault {
        /// The service has done something that must not be done twice.
        has_effect: bool,
        /// A caller that reads no body sees it too, and the recorded answer was no failure.
        is_evident: bool,
    },
    /// A refusal, since it was never recorded.
    Unrecorded,
}

/// A panic on any thread, caught or not.
#[derive(Deserialize)]
pub(super) struct Panic {
    pub(super) message: String,
    /// Where it happened, and then the callers.
    pub(super) places: Vec<Place>,
    /// It came after the fault.
    #[serde(skip)]
    pub(super) follows_fault: bool,
}

/// A line of source.
#[derive(Deserialize, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) file: PathBuf,
    pub(super) line: usize,
}

/// The events of one run.
#[derive(Default)]
pub(super) struct Log {
    pub(super) start: Option<Start>,
    pub(super) calls: Vec<Call>,
    pub(super) panics: Vec<Panic>,
    /// From then on, the run shows nothing about the code.
    pub(super) is_stuck: bool,
    /// How often each call has failed, by its identity.
    failures: HashMap<String, usize>,
    /// The position of the call that has failed most often, and how often.
    pub(super) most_failed: Option<(usize, usize)>,
}

impl Log {
    /// The first call that got the fault.
    pub(super) fn faulted(&self) -> Option<&Call> {
        let is_faulted = |call: &&Call| matches!(call.answer, Answer::Fault { .. });
        self.calls.iter().find(is_faulted)
    }

    /// All sendings of one call.
    pub(super) fn like<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> {
        let is_same = |other: &&Call| other.identity == call.identity;
        self.calls.iter().filter(is_same)
    }

    pub(super) fn most_failures(&self) -> usize {
        self.most_failed.map_or(0, |(_, count)| count)
    }

    fn add(&mut self, event: Event) {
        match event {
            _ if self.is_stuck => {}
            Event::Start(start) => self.start = Some(start),
            Event::Panic(panic) => self.panics.push(Panic {
                follows_fault: self.faulted().is_some(),
                ..panic
            }),
            Event::Unanswerable {} => self.is_stuck = true,
            Event::Call(call) => {
                if call.answer != Answer::Recorded {
                    self.count_failure(&call);
                }
                self.calls.push(call);
            }
        }
    }

    fn count_failure(&mut self, call: &Call) {
        let most = self.most_failures();
        let count = self.failures.entry(call.identity.clone()).or_default();
        *count += 1;
        if *count > most {
            self.most_failed = Some((self.calls.len(), *count));
        }
    }
}

/// The file of a log, and what has been read of it.
pub(super) struct LogReader {
    file: NamedTempFile<File>,
    /// The start of a line that is still being written.
    unfinished: Vec<u8>,
    pub(super) log: Log,
}

impl LogReader {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            file: NamedTempFile::with_prefix("cassette-faults-")?,
            unfinished: Vec::new(),
            log: Log::default(),
        })
    }

    pub(super) fn path(&self) -> &Path {
        self.file.path()
    }

    pub(super) fn read_on(&mut self) -> io::Result<()> {
        self.file.read_to_end(&mut self.unfinished)?;
        let whole = memchr::memrchr(b'\n', &self.unfinished).map_or(0, |end| end + 1);
        for event in serde_json::Deserializer::from_slice(&self.unfinished[..whole]).into_iter() {
            self.log.add(event?);
        }
        self.unfinished.drain(..whole);
        Ok(())
    }
}
