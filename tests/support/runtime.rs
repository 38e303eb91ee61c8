//! A runtime for a test that is not itself async.

use std::env;
use std::time::Duration;

/// Runs a test on tokio's default test flavour, and turns a deadlock into a failure.
pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    // A test that replays hundreds of times needs longer.
    let minutes = if env::var_os("REPLAYS").is_some() {
        10
    } else {
        1
    };
    runtime.block_on(async {
        tokio::time::timeout(Duration::from_secs(60 * minutes), test)
            .await
            .expect("the test hung")
    })
}
