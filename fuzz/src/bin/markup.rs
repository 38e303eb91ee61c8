//! XML and HTML, and the documents inside their values.

#![no_main]

const TYPES: &[&str] = &["text/xml", "text/html", ""];

libfuzzer_sys::fuzz_target!(|input: &[u8]| replay_fuzz::check_body(TYPES, input));
