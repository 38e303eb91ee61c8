//! Reading the log of a run while the test writes it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use replay_runtime::__cli::{Answer, Event, LoggedCall, Panic, Silence, Start};
use tempfile::TempDir;

const FILE_NAME: &str = "log";

/// The events of one run.
#[derive(Default)]
pub(super) struct Log {
    pub(super) start: Option<Start>,
    pub(super) calls: Vec<LoggedCall>,
    pub(super) panics: Vec<Panic>,
    pub(super) panics_before_injection: usize,
    /// A call could get no answer at all. What the run does after that says nothing about the code.
    pub(super) is_stuck: bool,
    pub(super) silence: Option<Silence>,
    /// How often each call has failed, by its identity.
    failures: HashMap<String, usize>,
    /// The position of the call that has failed most often, and how often.
    pub(super) most_failed: Option<(usize, usize)>,
}

impl Log {
    /// The first call that got the injection.
    pub(super) fn injected(&self) -> Option<&LoggedCall> {
        let is_injected = |call: &&LoggedCall| matches!(call.answer, Answer::Injected { .. });
        self.calls.iter().find(is_injected)
    }

    /// A call and all its retries.
    pub(super) fn attempts<'a>(
        &'a self,
        call: &'a LoggedCall,
    ) -> impl Iterator<Item = &'a LoggedCall> {
        let is_same = |other: &&LoggedCall| other.identity == call.identity;
        self.calls.iter().filter(is_same)
    }

    pub(super) fn most_failures(&self) -> usize {
        self.most_failed.map_or(0, |(_, count)| count)
    }

    fn add(&mut self, event: Event) {
        match event {
            _ if self.is_stuck => {}
            Event::Start(start) => self.start = Some(start),
            Event::Panic(panic) => {
                self.panics.push(panic);
                self.panics_before_injection += usize::from(self.injected().is_none());
            }
            Event::Unanswerable => self.is_stuck = true,
            Event::Silence(silence) => self.silence = Some(silence),
            Event::Call(call) => {
                if call.answer != Answer::Recorded {
                    self.count_failure(&call);
                }
                self.calls.push(call);
            }
        }
    }

    fn count_failure(&mut self, call: &LoggedCall) {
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
    /// Linux keeps a test that runs as another user from appending to a file in `/tmp` itself.
    folder: TempDir,
    file: File,
    /// The start of a line that is still being written.
    unfinished: Vec<u8>,
    pub(super) log: Log,
}

impl LogReader {
    pub(super) fn new() -> io::Result<Self> {
        let folder = TempDir::with_prefix("cassette-faults-")?;
        Ok(Self {
            file: File::create_new(folder.path().join(FILE_NAME))?,
            folder,
            unfinished: Vec::new(),
            log: Log::default(),
        })
    }

    pub(super) fn path(&self) -> PathBuf {
        self.folder.path().join(FILE_NAME)
    }

    pub(super) fn read_on(&mut self) -> io::Result<()> {
        self.file.read_to_end(&mut self.unfinished)?;
        let mut rest = &self.unfinished[..];
        while let Some(end) = memchr::memchr(b'\n', rest) {
            let unknown = || io::Error::other("its log can't be read; update cargo-cassette");
            self.log
                .add(Event::parse(&rest[..end]).ok_or_else(unknown)?);
            rest = &rest[end + 1..];
        }
        self.unfinished = rest.to_vec();
        Ok(())
    }
}
