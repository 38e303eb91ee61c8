//! `#[cassette]` on parameterised tests. Each case makes a call of its own, so none could replay another's file.

use std::time::Duration;

use replay_runtime::cassette;
use rstest::{fixture, rstest};
use serial_test::serial;
use test_case::{test_case, test_matrix};

use crate::{double, double_in_a_task};

#[fixture]
fn two() -> u32 {
    double(1)
}

#[cassette]
#[rstest]
#[case(1, 2)]
#[case::named(2, 4)]
#[should_panic(expected = "left: 6")]
#[case::panics(3, 0)]
fn rstest_above(#[case] number: u32, #[case] expected: u32) {
    assert_eq!(double(number), expected);
}

#[rstest]
#[case(1)]
#[case(2)]
#[tokio::test]
#[serial]
#[cassette("macros/named/rstest_{test}")]
async fn rstest_below(#[case] number: u32) {
    assert_eq!(double_in_a_task(number).await, number * 2);
}

#[rstest]
#[cassette]
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn rstest_values(#[values(1, 2)] number: u32) -> Result<(), String> {
    (double_in_a_task(number).await == number * 2)
        .then_some(())
        .ok_or("wrong".into())
}

#[cassette]
#[rstest]
fn fixtures_run_inside_the_cassette(two: u32) {
    assert_eq!(double(two), 4);
}

/// rstest moves a test with a time limit to another thread.
#[cassette]
#[rstest]
#[timeout(Duration::from_secs(600))]
fn rstest_timeout() {
    assert_eq!(double(1), 2);
}

#[cassette]
#[test_case(1 => 2; "one")]
#[test_case(2 => panics "left: 4"; "two")]
fn test_case_above(number: u32) -> u32 {
    assert_eq!(double(number), 2);
    2
}

#[test_case(1 => 2; "one")]
#[test_case(2 => 4; "two")]
#[tokio::test]
#[cassette]
async fn test_case_below(number: u32) -> u32 {
    double_in_a_task(number).await
}

#[test_case(1_u8; "first")]
#[cassette]
#[test_case(2_u16; "second")]
fn test_case_between_and_generic<T: Into<u32>>(number: T) {
    let number = number.into();
    assert_eq!(double(number), number * 2);
}

#[cassette]
#[test_matrix([1, 2])]
fn matrix(number: u32) {
    assert_eq!(double(number), number * 2);
}
