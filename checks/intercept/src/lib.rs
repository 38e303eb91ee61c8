//! The gRPC service of the `intercept` checks.
//!
//! This doctest must fail, with a report that says why:
//!
//! ```
//! #[replay_runtime::cassette("doctest", intercept)]
//! fn main() {}
//! ```

#[derive(Clone, PartialEq, prost::Message)]
pub struct Word {
    #[prost(string, tag = "1")]
    pub text: String,
}

include!(concat!(env!("OUT_DIR"), "/shouter.Shouter.rs"));
