//! The two tests that take steps.

use replay_runtime::cassette;

use super::steps::take_steps;

#[cassette("script")]
#[test]
#[ignore = "run in a child process"]
fn in_a_cassette() {
    take_steps();
}

/// The program that the step `child` starts.
#[test]
#[ignore = "run in a child process"]
fn as_a_program() {
    take_steps();
}
