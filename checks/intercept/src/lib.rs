//! The gRPC service of the `intercept` checks.

#[derive(Clone, PartialEq, prost::Message)]
pub struct Word {
    #[prost(string, tag = "1")]
    pub text: String,
}

include!(concat!(env!("OUT_DIR"), "/shouter.Shouter.rs"));
