//! Tests that make a call and then fail, each in its own way.

use std::process::ExitCode;

use replay_runtime::{call, cassette};
use rstest::rstest;
use test_case::test_case;

fn one() -> u32 {
    call("one", &(), || 1)
}

#[cassette]
#[test]
#[ignore = "run in a child process"]
fn by_exit_code() -> ExitCode {
    one();
    ExitCode::FAILURE
}

#[test]
#[cassette]
#[ignore = "run in a child process"]
fn by_a_nested_exit_code() -> Result<ExitCode, String> {
    one();
    Ok(ExitCode::from(3))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[cassette]
#[ignore = "run in a child process"]
async fn by_err_below_tokio() -> Result<(), u32> {
    Err(one())
}

#[cassette]
#[test_case(1 => 3; "above")]
#[ignore = "run in a child process"]
fn by_an_added_assertion(more: u32) -> u32 {
    one() + more
}

#[test_case(1 => 3; "below")]
#[cassette]
#[ignore = "run in a child process"]
fn by_an_assertion_added_from_above(more: u32) -> u32 {
    one() + more
}

#[cassette]
#[rstest]
#[case(2)]
#[ignore = "run in a child process"]
fn by_a_case(#[case] expected: u32) {
    assert_eq!(one(), expected);
}
