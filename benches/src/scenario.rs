//! The rows of the table.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::api::Shape::{self, Distinct, Large, OneKey, Upload};
use crate::tool::Tool;
use Work::{Miss, Misses, Record, Replay, Reversed, Tests};

/// What is timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// Load the cassette and replay all of it in order.
    Replay,
    /// Load the cassette and replay it from its last entry to its first.
    Reversed,
    /// Record from a loopback server, and save.
    Record,
    /// Load the cassette, make a call that it lacks, and get the report.
    Miss,
    /// The same, with as many such calls as the cassette has entries.
    Misses,
    /// Replay the cassette as each of `TESTS` tests would, after a first test that is not timed.
    Tests,
}

pub const TESTS: u32 = 100;

/// One row: the work, its size, and the tools that do it.
#[derive(Clone, Copy)]
pub struct Scenario {
    pub name: &'static str,
    pub work: Work,
    pub shape: Shape,
    pub calls: usize,
    pub tools: &'static [Tool],
}

pub const EVERY_TOOL: &[Tool] = &[
    Tool::Floor,
    Tool::Ours,
    Tool::ReqwestVcr,
    Tool::Cassetter,
    Tool::Httpmock,
];
// cassetter rewrites its file after each recorded call, and httpmock tries every entry for each
// call.
const QUICK_TOOLS: &[Tool] = &[Tool::Floor, Tool::Ours, Tool::ReqwestVcr];
const OURS_AND_FLOOR: &[Tool] = &[Tool::Floor, Tool::Ours];
pub const OUR_ADAPTERS: &[Tool] = &[Tool::Ours, Tool::ClientHttp, Tool::ClientHttps];

pub const fn row(
    name: &'static str,
    work: Work,
    shape: Shape,
    calls: usize,
    tools: &'static [Tool],
) -> Scenario {
    Scenario {
        name,
        work,
        shape,
        calls,
        tools,
    }
}

const SCENARIOS: &[Scenario] = &[
    row("replay-10", Replay, Distinct, 10, EVERY_TOOL),
    row("replay-1k", Replay, Distinct, 1_000, EVERY_TOOL),
    row("reversed-1k", Reversed, Distinct, 1_000, EVERY_TOOL),
    row("replay-10k", Replay, Distinct, 10_000, QUICK_TOOLS),
    row("replay-100k", Replay, Distinct, 100_000, OURS_AND_FLOOR),
    row("one-key-1k", Replay, OneKey, 1_000, QUICK_TOOLS),
    row("one-key-10k", Replay, OneKey, 10_000, QUICK_TOOLS),
    row("one-key-100k", Replay, OneKey, 100_000, OURS_AND_FLOOR),
    row("record-10", Record, Distinct, 10, EVERY_TOOL),
    row(
        "record-1k",
        Record,
        Distinct,
        1_000,
        &[Tool::Floor, Tool::Ours, Tool::ReqwestVcr, Tool::Httpmock],
    ),
    row("record-10k", Record, Distinct, 10_000, QUICK_TOOLS),
    row("record-100k", Record, Distinct, 100_000, OURS_AND_FLOOR),
    row("record-one-key-1k", Record, OneKey, 1_000, QUICK_TOOLS),
    row("record-one-key-10k", Record, OneKey, 10_000, QUICK_TOOLS),
    row(
        "record-one-key-100k",
        Record,
        OneKey,
        100_000,
        OURS_AND_FLOOR,
    ),
    row("body-20mib", Replay, Large, 1, QUICK_TOOLS),
    row("miss-10k", Miss, Distinct, 10_000, &[Tool::Ours]),
    row("misses-100", Misses, Upload, 100, &[Tool::Ours]),
    row("misses-1k", Misses, Upload, 1_000, &[Tool::Ours]),
    row("adapter-first-test", Replay, Distinct, 1, OUR_ADAPTERS),
    row("adapter-100-tests", Tests, Distinct, 1, OUR_ADAPTERS),
    row("adapter-1k", Replay, Distinct, 1_000, OUR_ADAPTERS),
];

impl ValueEnum for Scenario {
    fn value_variants<'a>() -> &'a [Self] {
        SCENARIOS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name))
    }
}
