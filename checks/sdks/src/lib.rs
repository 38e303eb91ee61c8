//! The gRPC service of the SDK checks, and the addresses at which `.ci/steps/sdks` starts their
//! servers.

pub const WEB_URL: &str = "https://127.0.0.1:8443";
pub const S3_URL: &str = "https://127.0.0.1:8334";
pub const GRPC_URL: &str = "http://127.0.0.1:5005";

#[derive(Clone, Copy, PartialEq, prost::Message)]
pub struct Number {
    #[prost(int64, tag = "1")]
    pub value: i64,
}

include!(concat!(env!("OUT_DIR"), "/calculator.Calculator.rs"));
