//! CBOR, MessagePack, and the envelopes of gRPC and Connect.

#![no_main]

const TYPES: &[&str] = &[
    "application/cbor",
    "application/msgpack",
    "application/connect+json",
    "application/grpc",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| replay_fuzz::check_body(TYPES, input));
