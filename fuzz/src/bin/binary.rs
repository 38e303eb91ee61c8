//! CBOR, MessagePack, protobuf, the envelopes of gRPC and Connect, and the frames of AWS.

#![no_main]

const TYPES: &[&str] = &[
    "application/cbor",
    "application/msgpack",
    "application/connect+json",
    "application/grpc",
    "application/x-protobuf",
    "application/vnd.amazon.eventstream",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| replay_fuzz::check_body(TYPES, input));
