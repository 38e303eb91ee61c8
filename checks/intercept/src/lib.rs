//! The gRPC service of the `intercept` checks.
//!
//! Doctests are intercepted too, whether rustdoc merges them or not:
//!
//! ```
//! #[replay_runtime::cassette("doctests/first")]
//! fn first() {
//!     assert_eq!(check_intercept::fetch("/first"), "api.test/first");
//! }
//!
//! #[replay_runtime::cassette("doctests/second")]
//! fn second() {
//!     assert_eq!(check_intercept::fetch("/second"), "api.test/second");
//! }
//!
//! first();
//! second();
//! ```
//!
//! ```standalone_crate
//! #[replay_runtime::cassette("doctests/main")]
//! fn main() {
//!     assert_eq!(check_intercept::fetch("/main"), "api.test/main");
//! }
//! ```
//!
//! ```test_harness
//! #[replay_runtime::cassette("doctests/harness")]
//! #[test]
//! fn with_a_harness() {
//!     assert_eq!(check_intercept::fetch("/harness"), "api.test/harness");
//! }
//! ```

/// The body of a page of `api.test`, by a client that knows nothing of cassettes.
pub fn fetch(path: &str) -> String {
    assert!(
        std::env::var_os("ONLY_LOOPBACK").is_some(),
        "run this by .ci/steps/intercept"
    );
    let curl = std::process::Command::new("curl")
        .arg(format!("https://api.test{path}"))
        .output();
    String::from_utf8(curl.unwrap().stdout).unwrap()
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Word {
    #[prost(string, tag = "1")]
    pub text: String,
}

include!(concat!(env!("OUT_DIR"), "/shouter.Shouter.rs"));
