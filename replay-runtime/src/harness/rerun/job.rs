//! What a test's process is asked to do, and what it answers. Both may hold secrets, so they pass
//! only through pipes.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;

use bytes::{Buf, Bytes};

use crate::broker::rehearsal::{Failure, Lessons, Trial};
use crate::cassette::Cassette;
use crate::exchange::Error;
use crate::harness::environment::is_rerun_of;

/// What to do with a test.
pub(crate) enum Job {
    Replay,
    /// With the shared set-ups that have been recorded and not yet saved.
    Rehearse(Box<Trial>, BTreeMap<PathBuf, Cassette>),
}

/// How a job has ended.
pub(super) enum Ending {
    Passed(Lessons),
    /// A replayed test has panicked, which it may be meant to.
    Panicked(String),
    Failed(Failure),
}

/// This process's job, if it is for the test with this id.
pub(super) fn receive(test: &str) -> Option<Job> {
    if !is_rerun_of(test) {
        return None;
    }
    let mut length = [0; 8];
    io::stdin().read_exact(&mut length).ok()?;
    let mut message = Vec::new();
    let mut rest = io::stdin().take(u64::from_be_bytes(length));
    rest.read_to_end(&mut message).ok()?;
    Job::read(Pieces(message.into()))
}

impl Job {
    /// What [`receive`] reads.
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut pieces = Vec::new();
        if let Self::Rehearse(trial, set_ups) = self {
            let flags = [trial.learns_only_times, trial.is_without_secrets].map(i64::from);
            let times = [
                *trial.recorded.start(),
                *trial.recorded.end(),
                trial.clock_shift,
            ];
            let numbers = times.into_iter().chain(flags);
            pieces.push(numbers.flat_map(i64::to_be_bytes).collect());
            pieces.push(join(trial.cassette.pack()?));
            for (path, cassette) in set_ups {
                pieces.extend([path.display().to_string().into(), join(cassette.pack()?)]);
            }
        }
        Ok(join(vec![join(pieces)]))
    }

    fn read(mut pieces: Pieces) -> Option<Self> {
        let Some(mut numbers) = pieces.next() else {
            return Some(Self::Replay);
        };
        let mut number = || (numbers.len() >= 8).then(|| numbers.get_i64());
        let trial = Trial {
            recorded: number()?..=number()?,
            clock_shift: number()?,
            learns_only_times: number()? == 1,
            is_without_secrets: number()? == 1,
            cassette: unpack(pieces.next()?)?,
        };
        let mut set_ups = BTreeMap::new();
        while let Some(path) = pieces.next() {
            set_ups.insert(text(&path).into(), unpack(pieces.next()?)?);
        }
        Some(Self::Rehearse(Box::new(trial), set_ups))
    }
}

impl Ending {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (kind, report) = match self {
            Self::Panicked(message) => ("panicked", message),
            Self::Failed(Failure::Calls(report)) => ("calls", report),
            Self::Failed(Failure::Test(report)) => ("test", report),
            Self::Passed(lessons) => {
                let cassette = lessons
                    .cassette
                    .as_deref()
                    .map(Cassette::pack)
                    .transpose()?;
                let mut pieces = vec!["passed".into(), join(cassette.unwrap_or_default())];
                for (number, value) in &lessons.secrets {
                    pieces.extend([number.to_string().into(), value.clone()]);
                }
                return Ok(join(pieces));
            }
        };
        Ok(join(vec![kind.into(), report.clone().into()]))
    }

    pub(super) fn read(message: Vec<u8>) -> Option<Self> {
        let mut pieces = Pieces(message.into());
        let (kind, content) = (pieces.next()?, pieces.next()?);
        Some(match &kind[..] {
            b"panicked" => Self::Panicked(text(&content)),
            b"calls" => Self::Failed(Failure::Calls(text(&content))),
            b"test" => Self::Failed(Failure::Test(text(&content))),
            _ => {
                let mut lessons = Lessons::default();
                if !content.is_empty() {
                    lessons.cassette = Some(Box::new(unpack(content)?));
                }
                while let Some(number) = pieces.next() {
                    let secret = (text(&number).parse().ok()?, pieces.next()?.into());
                    lessons.secrets.push(secret);
                }
                Self::Passed(lessons)
            }
        })
    }
}

/// Each piece after its length.
fn join(pieces: Vec<Vec<u8>>) -> Vec<u8> {
    let mut joined = Vec::new();
    for piece in pieces {
        joined.extend((piece.len() as u64).to_be_bytes());
        joined.extend(piece);
    }
    joined
}

/// Reads what [`join`] writes.
struct Pieces(Bytes);

impl Iterator for Pieces {
    type Item = Bytes;

    fn next(&mut self) -> Option<Bytes> {
        let length = (self.0.len() >= 8).then(|| self.0.get_u64())?;
        let length = usize::try_from(length).ok()?;
        (length <= self.0.len()).then(|| self.0.split_to(length))
    }
}

fn unpack(joined: Bytes) -> Option<Cassette> {
    Cassette::unpack(&Pieces(joined).collect::<Vec<_>>())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
