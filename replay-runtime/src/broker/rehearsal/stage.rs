//! What a recording asks of whoever can run its test again.

use std::collections::BTreeMap;

use crate::cassette::Cassette;
use crate::exchange::Error;
use crate::values::learned::Span;

/// Runs a test again.
pub(crate) trait Stage: Send + Sync {
    /// Whether the test can be given another time of day.
    fn moves_clock(&self) -> bool;

    /// The variables that hold one of these secrets, or the URL of a server of one of these
    /// protocols. Each comes with what may be stored in its place.
    fn variables(&self, secrets: &[&[u8]], protocols: &[&str]) -> BTreeMap<String, String>;

    /// An error means that the test could not be run at all.
    fn perform(&self, trial: &Trial) -> Result<Result<Lessons, Failure>, Error>;
}

/// One run of a test against a cassette that has not been saved.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) cassette: Cassette,
    /// When the recording ran.
    pub(crate) recorded: Span,
    /// How many milliseconds the clock is moved on, from today's time or from the cassette's.
    pub(crate) clock_shift: i64,
    pub(crate) learns_only_times: bool,
    /// The variables that the cassette names have its values, as where they are unset.
    pub(crate) is_without_secrets: bool,
}

/// What a trial that passed has found.
#[derive(Default)]
pub(crate) struct Lessons {
    /// The cassette with what was learned. If nothing was, the trial was a strict replay.
    pub(crate) cassette: Option<Box<Cassette>>,
    /// The number and the value of each secret that the test brought.
    pub(crate) secrets: Vec<(usize, Vec<u8>)>,
}

/// Why a trial did not pass. Each has a report.
pub(crate) enum Failure {
    /// The test made other calls.
    Calls(String),
    /// Its calls were answered, and it failed by itself.
    Test(String),
}
