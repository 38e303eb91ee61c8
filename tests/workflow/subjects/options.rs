//! The script, under other attributes.

use replay_runtime::cassette;

use super::script::take_steps;

#[cassette("script", ignore = "query:option")]
#[tokio::test]
#[ignore = "run in a child process"]
async fn ignoring() {
    take_steps().await.unwrap();
}

#[cassette("script")]
#[tokio::test]
#[should_panic]
#[ignore = "run in a child process"]
async fn any_panic() {
    take_steps().await.unwrap();
}

#[cassette("script")]
#[tokio::test]
#[should_panic(expected = "own panic")]
#[ignore = "run in a child process"]
async fn expected_panic() {
    take_steps().await.unwrap();
}
