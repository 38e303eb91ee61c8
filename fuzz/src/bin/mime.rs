//! Multipart bodies, batches of HTTP messages, forms, event streams, tables, Socket.IO and STOMP.

#![no_main]

const TYPES: &[&str] = &[
    "multipart/mixed; boundary=B",
    "application/http",
    "application/x-www-form-urlencoded",
    "text/event-stream",
    "text/csv",
    "text/plain",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| replay_fuzz::check_body(TYPES, input));
