//! The tests that child processes run. Many are meant to fail, so all are ignored.

mod failing;
mod names;
mod options;
mod parallel;
mod script;
mod shared;
mod survivors;

use replay_runtime::http::Middleware;
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};

fn url(path: &str) -> String {
    std::env::var("UPSTREAM").expect("only the workflow tests run this, in a child process") + path
}

/// A client with no listener. It trusts no roots, since loading the system's is slow.
fn in_process_client() -> ClientWithMiddleware {
    ClientBuilder::new(
        reqwest::Client::builder()
            .tls_certs_only([])
            .build()
            .unwrap(),
    )
    .with(Middleware::new())
    .build()
}
